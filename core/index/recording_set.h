#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/index/recording_tree.h"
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
  const RecordingTree& recordings() const { return recordings_; }

  // Null if there is no such recording.
  RecordingPtr Find(std::string_view id) const { return recordings_.Find(id); }

  // Adds recordings with distinct ids, replacing any stored under the same id. The first settles
  // the channels; one with other channels is refused.
  absl::StatusOr<RecordingSet> With(std::vector<RecordingPtr> recordings) const;

  // Removes recordings; ids that are not there are ignored.
  RecordingSet Without(std::span<const std::string> ids) const;

  // The same recordings with a name for each channel. That settles the channels.
  RecordingSet WithChannelNames(const ChannelNames& names) const;

  // The same recordings under settings with the same channels. It applies no retention.
  RecordingSet WithSettings(Settings settings) const;

  size_t MemoryBytes() const { return recordings_.totals().memory_bytes; }

 private:
  Settings settings_;
  RecordingTree recordings_;
};

}  // namespace warpkin::core
