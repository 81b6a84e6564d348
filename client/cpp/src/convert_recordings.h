#pragma once

#include "warpkin/recording.h"
#include "warpkin/v1/recordings.pb.h"

// Between the client's structs and the messages that calls on recordings share.
namespace warpkin {

void EncodeTimes(const TimeRange& times, v1::TimeRange& wire);
void EncodePattern(const Pattern& pattern, v1::Pattern& wire);

Match Decode(const v1::Match& wire);

}  // namespace warpkin
