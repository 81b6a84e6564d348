#pragma once

#include "warpkin/recording.h"
#include "warpkin/v1/recordings.pb.h"

// Between the client's structs and the messages that calls on recordings share.
namespace warpkin {

void EncodeTimes(const TimeRange& times, v1::TimeRange& wire);
void EncodePattern(const Pattern& pattern, v1::Pattern& wire);

// Into any message with `times`, `from_position` and `to_position`.
template <class Message>
void EncodeRange(const TimeRange& times, const PositionRange& positions, Message& wire) {
  EncodeTimes(times, *wire.mutable_times());
  if (positions.from) wire.set_from_position(*positions.from);
  if (positions.to) wire.set_to_position(*positions.to);
}

Match Decode(const v1::Match& wire);

}  // namespace warpkin
