#include "server/api/decode_filter.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "server/api/decode.h"
#include "server/db/filter_size.h"
#include "server/db/filter_text.h"

namespace warpkin::server {
namespace {

absl::StatusOr<core::Filter> DecodeTagIn(const v1::Filter::TagIn& wire) {
  core::Filter::TagIn in{wire.key()};
  for (const v1::TagValue& value : wire.values()) {
    WK_ASSIGN_OR_RETURN(core::TagValue decoded, DecodeTagValue(wire.key(), value));
    in.values.insert(std::move(decoded));
  }
  return core::Filter{std::move(in)};
}

absl::StatusOr<core::Filter> DecodeRange(const v1::Filter::TagRange& wire) {
  if (std::isnan(wire.min()) || std::isnan(wire.max())) {
    return absl::InvalidArgumentError(
        absl::StrCat("the filter's range for the tag ", core::Quoted(wire.key()), " holds NaN"));
  }
  if ((wire.has_min() && wire.has_min_integer()) || (wire.has_max() && wire.has_max_integer())) {
    return absl::InvalidArgumentError(
        absl::StrCat("the filter's range for the tag ", core::Quoted(wire.key()),
                     " gives an end both as a number and as an integer; give one"));
  }
  core::Filter filter;
  auto& range = filter.condition.emplace<core::Filter::TagRange>();
  range.key = wire.key();
  if (wire.has_min()) range.min = wire.min();
  if (wire.has_max()) range.max = wire.max();
  if (wire.has_min_integer()) range.min = wire.min_integer();
  if (wire.has_max_integer()) range.max = wire.max_integer();
  range.min_exclusive = wire.min_exclusive();
  range.max_exclusive = wire.max_exclusive();
  return filter;
}

absl::StatusOr<core::Filter> Decode(const v1::Filter& wire, int depth, db::FilterSize& size);

template <class Group>
absl::StatusOr<core::Filter> DecodeGroup(const v1::Filter::Parts& wire, int depth,
                                         db::FilterSize& size) {
  Group group;
  for (const v1::Filter& part : wire.filters()) {
    WK_ASSIGN_OR_RETURN(core::Filter decoded, Decode(part, depth + 1, size));
    group.parts.push_back(std::move(decoded));
  }
  return core::Filter{std::move(group)};
}

absl::StatusOr<core::Filter> Decode(const v1::Filter& wire, int depth, db::FilterSize& size) {
  if (wire.has_text()) {
    WK_ASSIGN_OR_RETURN(core::Filter parsed, db::ParseFilter(wire.text()));
    WK_RETURN_IF_ERROR(size.AddWhole(parsed, depth));
    return parsed;
  }
  WK_RETURN_IF_ERROR(
      size.AddPart(depth, wire.label_in().values_size() + wire.tag_in().values_size()));
  switch (wire.condition_case()) {
    case v1::Filter::kLabelIn: {
      const auto& labels = wire.label_in().values();
      return core::Filter{core::Filter::LabelIn{{labels.begin(), labels.end()}}};
    }
    case v1::Filter::kTagIn:
      return DecodeTagIn(wire.tag_in());
    case v1::Filter::kTagRange:
      return DecodeRange(wire.tag_range());
    case v1::Filter::kAllOf:
      return DecodeGroup<core::Filter::All>(wire.all_of(), depth, size);
    case v1::Filter::kAnyOf:
      return DecodeGroup<core::Filter::Any>(wire.any_of(), depth, size);
    case v1::Filter::kNoneOf:
      return DecodeGroup<core::Filter::None>(wire.none_of(), depth, size);
    case v1::Filter::kText:
    case v1::Filter::CONDITION_NOT_SET:
      break;
  }
  return absl::InvalidArgumentError("a filter, and each part of one, needs a condition");
}

}  // namespace

absl::StatusOr<core::Filter> DecodeFilter(const v1::Filter& wire) {
  db::FilterSize size;
  return Decode(wire, 1, size);
}

}  // namespace warpkin::server
