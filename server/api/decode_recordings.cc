#include "server/api/decode_recordings.h"

#include <utility>

#include "server/api/decode.h"

namespace warpkin::server {
namespace {

absl::StatusOr<db::Pattern> DecodeTimedPattern(const v1::Pattern& wire, const db::View& view,
                                               const std::string& subject) {
  db::RecordingRange range{wire.id(), wire.start()};
  WK_ASSIGN_OR_RETURN(range.times, DecodeTimes(wire.times()));
  if (wire.times().has_from_time() && wire.start() != 0) {
    return absl::InvalidArgumentError(subject + " has both a start and a start time; give one");
  }
  if (!wire.times().has_to_time()) {
    WK_RETURN_IF_ERROR(RequireAtLeast("the length of a stored range", wire.length(), 1));
    range.length = wire.length();
  } else if (wire.length() != 0) {
    return absl::InvalidArgumentError(subject + " has both a length and an end time; give one");
  }
  return db::TimedPattern(view, range, subject);
}

}  // namespace

absl::StatusOr<core::TimeRange> DecodeTimes(const v1::TimeRange& wire) {
  WK_ASSIGN_OR_RETURN(const auto clock, DecodeEnum<core::Clock>(wire.clock(), "clock"));
  core::TimeRange times{.dates = clock == core::Clock::kUtc};
  if (wire.has_from_time()) times.from = wire.from_time();
  if (wire.has_to_time()) times.to = wire.to_time();
  if (times.from <= times.to) return times;
  return absl::InvalidArgumentError(
      "a time range needs numbers, and must not end before it starts");
}

absl::StatusOr<core::FindOptions> DecodeFindOptions(const v1::FindRequest& request) {
  core::FindOptions options{.lists_crowded_out = request.has_max_distance()};
  WK_ASSIGN_OR_RETURN(options.range, SearchRangeOf(request));
  WK_ASSIGN_OR_RETURN(options.spacing, core::Spacing::Parse(request.spacing()));
  return options;
}

absl::StatusOr<db::Pattern> DecodePattern(const v1::Pattern& wire, const db::View& view,
                                          const std::string& subject) {
  const bool timed = wire.times().has_from_time() || wire.times().has_to_time();
  if (wire.id().empty()) {
    if (wire.start() != 0 || wire.length() != 0 || timed) {
      return absl::InvalidArgumentError(subject +
                                        " has a start, a length or times, which need an id");
    }
    WK_ASSIGN_OR_RETURN(auto values, DecodeValues(wire, view.settings(), subject));
    return db::Pattern{std::move(values)};
  }
  if (!wire.values().empty()) {
    return absl::InvalidArgumentError(subject + " has both an id and values; give one");
  }
  WK_RETURN_IF_ERROR(RequireAtLeast("start", wire.start(), 0));
  if (timed) return DecodeTimedPattern(wire, view, subject);
  WK_RETURN_IF_ERROR(RequireAtLeast("the length of a stored range", wire.length(), 1));
  return db::StoredPattern(view, wire.id(), wire.start(), wire.length(), subject);
}

}  // namespace warpkin::server
