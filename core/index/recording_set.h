#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/index/settings.h"
#include "core/series/recording.h"

namespace warpkin::core {

// One version of a collection of recordings. Immutable and safe to share between threads.
// The settings' `lengths` and `length` do not apply.
class RecordingSet {
 public:
  explicit RecordingSet(Settings settings) : settings_(std::move(settings)) {}

  const Settings& settings() const { return settings_; }

  // In id order.
  std::span<const RecordingPtr> recordings() const { return recordings_; }

  // Null if there is no such recording.
  RecordingPtr Find(std::string_view id) const;

  // Adds recordings with distinct ids, replacing any stored under the same id. The first settles
  // the channels; one with other channels is refused.
  absl::StatusOr<RecordingSet> With(std::vector<RecordingPtr> recordings) const;

  // Removes recordings; ids that are not there are ignored.
  RecordingSet Without(std::span<const std::string> ids) const;

  // The same recordings with a name for each channel. That settles the channels.
  RecordingSet WithChannelNames(const ChannelNames& names) const;

  size_t MemoryBytes() const;

 private:
  Settings settings_;
  std::vector<RecordingPtr> recordings_;
};

}  // namespace warpkin::core
