#pragma once

#include <cstdint>

#include "absl/time/time.h"
#include "core/series/recording.h"

namespace warpkin::core {

// Where a window lies in its recording.
struct WindowPlace {
  int64_t position = 0;  // Of its start, with the rows that are missing before it counted in.
  double time = 0;       // Of its start, if the recording has a clock.
  double duration = 0;   // Of a regular window, likewise.
};

// The id, the label and the tags of a window of `source`.
Metadata NameWindow(const Metadata& source, Clock clock, absl::TimeZone zone,
                    const WindowPlace& place);

}  // namespace warpkin::core
