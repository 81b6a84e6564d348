#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/series/channel_names.h"
#include "core/series/recording.h"

namespace warpkin::server::db {

// Consecutive points of one recording, as an append sends them. The metadata is valid, there is at
// least one point, and there are no times or one for each point. It borrows the values and times.
struct Piece {
  bool NamesChannels() const { return values.channels > 1 && !channel_names.empty(); }

  core::Metadata metadata;  // The label and the tags may be left out.
  std::optional<int64_t> start;
  core::ValuesView values;
  std::span<const double> times;
  core::Clock clock = core::Clock::kNone;  // kNone leaves it to the recording or to the times.
  core::ChannelNames channel_names;
};

}  // namespace warpkin::server::db
