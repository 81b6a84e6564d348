#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/series/channel_names.h"
#include "core/series/recording.h"

namespace warpkin::server::db {

// Consecutive points of one recording, or equally many of each of several, as an append sends them.
// The metadata and ids are valid, and there is at least one point. It borrows the values and times.
struct Piece {
  bool NamesChannels() const { return values.channels > 1 && !channel_names.empty(); }

  size_t size() const { return std::max<size_t>(ids.size(), 1); }  // Recordings.
  size_t length() const { return values.data.size() / values.channels / size(); }

  // Of the recording at an index.
  const std::string& id(size_t index) const { return ids.empty() ? metadata.id : ids[index]; }
  core::ValuesView values_of(size_t index) const {
    const size_t count = values.data.size() / size();
    return {values.data.subspan(index * count, count), values.channels};
  }
  std::span<const double> times_of(size_t index) const {
    const size_t count = length();
    return times.size() > count ? times.subspan(index * count, count) : times;
  }

  core::Metadata metadata;       // The label and the tags may be left out.
  std::vector<std::string> ids;  // If not empty, they take the place of the metadata's id.
  std::optional<int64_t> start;
  bool after_expiry = false;      // Whether a new recording begins at `start`.
  core::ValuesView values;        // One recording's after the other's.
  std::span<const double> times;  // None, one for each point of all, or each recording's in turn.
  core::Clock clock = core::Clock::kNone;  // kNone leaves it to the recording or to the times.
  core::ChannelNames channel_names;
};

}  // namespace warpkin::server::db
