#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "common/status_macros.h"
#include "server/api/decode.h"
#include "server/db/recordings.h"
#include "warpkin/v1/recordings.pb.h"

// From the messages that calls on recordings share to the database's types.
namespace warpkin::server {

absl::StatusOr<core::TimeRange> DecodeTimes(const v1::TimeRange& wire);

// From any message with `id`, `start`, `length` and `times`. The result borrows from it.
template <class Message>
absl::StatusOr<db::RecordingRange> DecodeRange(const Message& request) {
  WK_RETURN_IF_ERROR(RequireAtLeast("start", request.start(), 0));
  WK_RETURN_IF_ERROR(RequireAtLeast("length", request.length(), 0));
  db::RecordingRange range{request.id(), request.start()};
  if (request.has_length()) range.length = request.length();
  if (request.times().has_from_time() || request.times().has_to_time()) {
    WK_ASSIGN_OR_RETURN(range.times, DecodeTimes(request.times()));
  }
  return range;
}

// From any message with `times`, `from_position` and `to_position`.
template <class Message>
absl::StatusOr<core::SearchRange> SearchRangeOf(const Message& wire) {
  core::SearchRange range;
  WK_ASSIGN_OR_RETURN(range.times, DecodeTimes(wire.times()));
  if (wire.has_from_position()) range.from_position = wire.from_position();
  if (wire.has_to_position()) range.to_position = wire.to_position();
  WK_RETURN_IF_ERROR(core::ValidateRange(range));
  return range;
}

absl::StatusOr<core::FindOptions> DecodeFindOptions(const v1::FindRequest& request);

// The result borrows from `wire`. `subject` starts any message.
absl::StatusOr<db::Pattern> DecodePattern(const v1::Pattern& wire, const db::View& view,
                                          const std::string& subject);

}  // namespace warpkin::server
