#include "core/index/recording_set.h"

#include <algorithm>
#include <iterator>

#include "absl/container/flat_hash_set.h"
#include "common/status_macros.h"
#include "core/series/validate.h"

namespace warpkin::core {
namespace {

std::string_view IdOf(const RecordingPtr& recording) { return recording->metadata().id; }

}  // namespace

RecordingPtr RecordingSet::Find(std::string_view id) const {
  const auto found = std::ranges::lower_bound(recordings_, id, IdLess, IdOf);
  return found != recordings_.end() && IdOf(*found) == id ? *found : nullptr;
}

absl::StatusOr<RecordingSet> RecordingSet::With(std::vector<RecordingPtr> recordings) const {
  RecordingSet next(settings_);
  for (const RecordingPtr& recording : recordings) {
    if (next.settings_.channels == 0) next.settings_.channels = recording->channels();
    WK_RETURN_IF_ERROR(ValidateShape(next.settings_, {.channels = recording->channels()},
                                     "recording " + Quoted(IdOf(recording))));
  }
  std::ranges::sort(recordings, IdLess, IdOf);
  // Of two with the same id, a union keeps the one from the first range.
  std::ranges::set_union(recordings, recordings_, std::back_inserter(next.recordings_), IdLess,
                         IdOf, IdOf);
  return next;
}

RecordingSet RecordingSet::Without(std::span<const std::string> ids) const {
  const absl::flat_hash_set<std::string> removed(ids.begin(), ids.end());
  RecordingSet next = *this;
  std::erase_if(next.recordings_, [&](const RecordingPtr& recording) {
    return removed.contains(recording->metadata().id);
  });
  return next;
}

RecordingSet RecordingSet::WithChannelNames(const ChannelNames& names) const {
  RecordingSet next = *this;
  next.settings_.NameChannels(names);
  return next;
}

size_t RecordingSet::MemoryBytes() const {
  size_t bytes = 0;
  for (const RecordingPtr& recording : recordings_) bytes += recording->MemoryBytes();
  return bytes;
}

}  // namespace warpkin::core
