#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "server/db/recordings.h"
#include "warpkin/v1/recordings.pb.h"

// From the messages that calls on recordings share to the database's types.
namespace warpkin::server {

absl::StatusOr<core::TimeRange> DecodeTimes(const v1::TimeRange& wire);

// The result borrows from `wire`. `subject` starts any message.
absl::StatusOr<db::Pattern> DecodePattern(const v1::Pattern& wire, const db::View& view,
                                          const std::string& subject);

}  // namespace warpkin::server
