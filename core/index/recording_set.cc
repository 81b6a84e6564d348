#include "core/index/recording_set.h"

#include "absl/container/flat_hash_set.h"
#include "common/status_macros.h"
#include "core/series/validate.h"

namespace warpkin::core {

absl::StatusOr<RecordingSet> RecordingSet::With(std::vector<RecordingPtr> recordings) const {
  RecordingSet next(settings_);
  std::vector<RecordingTree::Edit> edits;
  edits.reserve(recordings.size());
  for (RecordingPtr& recording : recordings) {
    const std::string_view id = recording->metadata().id;
    if (next.settings_.channels == 0) next.settings_.channels = recording->channels();
    if (recording->channels() != next.settings_.channels) {
      WK_RETURN_IF_ERROR(ValidateShape(next.settings_, {.channels = recording->channels()},
                                       "recording " + Quoted(id)));
    }
    edits.push_back({id, std::move(recording)});
  }
  next.recordings_ = recordings_.Edited(std::move(edits));
  return next;
}

RecordingSet RecordingSet::Without(std::span<const std::string> ids) const {
  const absl::flat_hash_set<std::string> distinct(ids.begin(), ids.end());
  std::vector<RecordingTree::Edit> edits;
  edits.reserve(distinct.size());
  for (const std::string& id : distinct) edits.push_back({.id = id});
  RecordingSet next(settings_);
  next.recordings_ = recordings_.Edited(std::move(edits));
  return next;
}

RecordingSet RecordingSet::WithChannelNames(const ChannelNames& names) const {
  RecordingSet next = *this;
  next.settings_.NameChannels(names);
  return next;
}

RecordingSet RecordingSet::WithSettings(Settings settings) const {
  RecordingSet next(std::move(settings));
  next.recordings_ = recordings_;
  return next;
}

}  // namespace warpkin::core
