#include "core/index/filter.h"

#include <algorithm>
#include <utility>

#include "core/base/overloaded.h"

namespace warpkin::core {

Filter Filter::LabelNotIn(std::set<std::string> labels) {
  const Filter in{.condition = LabelIn{.labels = std::move(labels)}};
  return {.condition = None{.parts = {in}}};
}

bool Filter::Matches(const Metadata& metadata) const {
  const auto matches = [&](const Filter& part) { return part.Matches(metadata); };
  return std::visit(
      Overloaded{[&](const All& all) { return std::ranges::all_of(all.parts, matches); },
                 [&](const Any& any) { return std::ranges::any_of(any.parts, matches); },
                 [&](const None& none) { return std::ranges::none_of(none.parts, matches); },
                 [&](const LabelIn& in) { return in.labels.contains(metadata.label); },
                 [&](const TagIn& in) {
                   const TagValue* value = metadata.FindTag(in.key);
                   return value != nullptr && in.values.contains(*value);
                 },
                 [&](const TagRange& range) {
                   const TagValue* value = metadata.FindTag(range.key);
                   return value != nullptr && !range.StartsAfter(*value) &&
                          !range.EndsBefore(*value);
                 }},
      condition);
}

bool Filter::MatchesEverything() const {
  const All* all = std::get_if<All>(&condition);
  return all != nullptr && all->parts.empty();
}

}  // namespace warpkin::core
