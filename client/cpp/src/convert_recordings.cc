#include "client/cpp/src/convert_recordings.h"

#include "client/cpp/src/convert.h"

namespace warpkin {

void EncodeTimes(const TimeRange& times, v1::TimeRange& wire) {
  if (times.from) wire.set_from_time(*times.from);
  if (times.to) wire.set_to_time(*times.to);
  wire.set_clock(EncodeEnum(times.clock));
}

void EncodePattern(const Pattern& pattern, v1::Pattern& wire) {
  EncodeValues(pattern.values, wire);
  wire.set_id(pattern.id);
  wire.set_start(pattern.start);
  wire.set_length(pattern.length);
  if (pattern.times.from || pattern.times.to) EncodeTimes(pattern.times, *wire.mutable_times());
}

Match Decode(const v1::Match& wire) {
  Match match{wire.id(),  wire.label(),    wire.start(),
              wire.end(), wire.distance(), DecodeClock(wire.clock())};
  if (wire.has_start_time()) match.start_time = wire.start_time();
  if (wire.has_end_time()) match.end_time = wire.end_time();
  return match;
}

}  // namespace warpkin
