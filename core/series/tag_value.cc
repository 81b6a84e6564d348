#include "core/series/tag_value.h"

#include "core/base/overloaded.h"

namespace warpkin::core {
namespace {

using Order = std::partial_ordering;

Order CompareExactly(int64_t integer, double real) {
  // Rounding keeps the order, so only a tie needs a closer look.
  const auto rounded = static_cast<double>(integer);
  if (rounded != real) return rounded <=> real;
  if (real == 0x1p63) return Order::less;
  return integer <=> static_cast<int64_t>(real);
}

}  // namespace

TagValue TagValue::Whole(int64_t number) {
  constexpr int64_t kExactInDouble = int64_t{1} << 53;
  if (number < -kExactInDouble || number > kExactInDouble) return number;
  return static_cast<double>(number);
}

Order operator<=>(const TagValue& a, const TagValue& b) {
  using Text = const std::string&;
  return std::visit(
      Overloaded{[](double x, double y) -> Order { return x <=> y; },
                 [](int64_t x, int64_t y) -> Order { return x <=> y; },
                 [](int64_t x, double y) { return CompareExactly(x, y); },
                 [](double x, int64_t y) { return 0 <=> CompareExactly(y, x); },
                 [](Text x, Text y) -> Order { return x <=> y; },
                 [](Text, auto) { return Order::greater; }, [](auto, Text) { return Order::less; }},
      a, b);
}

bool operator==(const TagValue& a, const TagValue& b) { return std::is_eq(a <=> b); }

}  // namespace warpkin::core
