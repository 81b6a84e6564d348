#include "server/db/filter_size.h"

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/base/overloaded.h"

namespace warpkin::server::db {

using core::Filter;

absl::Status FilterSize::AddPart(int depth, size_t values) {
  ++parts_;
  values_ += values;
  const bool fits =
      parts_ <= kMaxFilterParts && values_ <= kMaxFilterValues && depth <= kMaxFilterDepth;
  return fits ? absl::OkStatus() : FilterTooLarge();
}

absl::Status FilterSize::AddWhole(const Filter& filter, int depth) {
  const auto add_group = [&](const auto& group) {
    WK_RETURN_IF_ERROR(AddPart(depth, 0));
    for (const Filter& part : group.parts) WK_RETURN_IF_ERROR(AddWhole(part, depth + 1));
    return absl::OkStatus();
  };
  return std::visit(
      core::Overloaded{[&](const Filter::LabelIn& in) { return AddPart(depth, in.labels.size()); },
                       [&](const Filter::TagIn& in) { return AddPart(depth, in.values.size()); },
                       [&](const Filter::TagRange&) { return AddPart(depth, 0); }, add_group},
      filter.condition);
}

absl::Status FilterTooLarge() {
  return absl::InvalidArgumentError(absl::StrCat("the filter is too large; the limits are ",
                                                 kMaxFilterParts, " parts, ", kMaxFilterValues,
                                                 " values and a depth of ", kMaxFilterDepth));
}

}  // namespace warpkin::server::db
