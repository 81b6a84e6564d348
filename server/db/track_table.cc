#include "server/db/track_table.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/series/validate.h"

namespace warpkin::server::db {
namespace {

absl::Status AheadOfRecording(const RecordingState& state, int64_t passed) {
  return absl::FailedPreconditionError(absl::StrCat(
      "the cursor is at position ", passed, " of recording ", core::Quoted(state.id),
      ", which has only ", state.length,
      " points, as after a restore of an older backup; begin again without the cursor"));
}

}  // namespace

void TrackTable::Count(const Row& row, int sign) {
  const auto& [id, entry] = row;
  const size_t bytes = sizeof(Row) + 4 * sizeof(Row*) + id.size() +
                       entry.track.held.capacity() * sizeof(core::WatchMatch);
  bytes_ += sign * static_cast<int64_t>(bytes);
  backlog_ += sign * (entry.length - entry.track.passed);
}

TrackTable::Row& TrackTable::Add(const std::string& id) {
  const auto [row, is_new] = rows_.try_emplace(id);
  if (is_new) Count(*row, 1);
  return *row;
}

void TrackTable::MarkUnsent(Row& row) {
  if (!std::exchange(row.second.unsent, true)) unsent_.push_back(&row);
}

void TrackTable::Restore(const std::string& id, SavedTrack saved) {
  Row& row = Add(id);
  Count(row, -1);
  row.second.length = saved.track.passed;
  static_cast<SavedTrack&>(row.second) = std::move(saved);
  Count(row, 1);
}

absl::Status TrackTable::SkipExpired(Row& row, int64_t first,
                                     std::vector<SkippedStarts>& skipped) const {
  auto& [id, entry] = row;
  core::Track& track = entry.track;
  const int64_t next_start = std::max(track.first, track.passed - longest_ + 1);
  if (first <= next_start) return absl::OkStatus();
  if (first > track.passed && !skip_expired_ && !entry.catching_up) {
    return absl::OutOfRangeError(absl::StrCat(
        "positions ", track.passed, " to ", first - 1, " of recording ", core::Quoted(id),
        " expired before the watch reached them, so matches may be lost; to go on from the "
        "cursor all the same, set skip_expired (--skip-expired)"));
  }
  const bool has_begun = !entry.catching_up || track.passed > track.first;
  if (has_begun) skipped.push_back({id, {.start = next_start, .end = first}});
  track.first = first;
  track.passed = std::max(track.passed, first);
  return absl::OkStatus();
}

absl::Status TrackTable::Update(const RecordingState& state, Origin origin,
                                std::vector<SkippedStarts>& skipped) {
  Row& row = Add(state.id);
  Entry& entry = row.second;
  const bool is_new = entry.incarnation != state.incarnation;
  const bool same = entry.length == state.length && entry.outside != state.selected;
  if (!is_new && same && !entry.queued) return absl::OkStatus();
  if (!is_new && state.length < entry.track.passed) {
    return AheadOfRecording(state, entry.track.passed);
  }

  Count(row, -1);
  if (!state.selected || (is_new && origin == Origin::kPresentEnd)) {
    entry.track = {.first = state.first, .passed = state.length};
    entry.catching_up = false;
  } else if (is_new) {
    entry.track = {};
    entry.catching_up = origin == Origin::kFirstHeldPoint;
    if (origin == Origin::kArrival && state.first > 0) {
      skipped.push_back({state.id, {.start = 0, .end = state.first}});
      entry.track = {.first = state.first, .passed = state.first};
    }
  } else if (entry.outside) {
    entry.catching_up = entry.track.passed < state.length;
  }
  const bool has_work = entry.track.passed < state.length;
  if (is_new || !has_work || entry.outside) MarkUnsent(row);
  entry.incarnation = state.incarnation;
  entry.outside = !state.selected;
  entry.length = state.length;
  if (has_work) {
    WK_RETURN_IF_ERROR(SkipExpired(row, state.first, skipped));
    if (!std::exchange(entry.queued, true)) queue_.push_back(&row);
  }
  Count(row, 1);
  return absl::OkStatus();
}

std::vector<std::string> TrackTable::KeepOnly(std::span<const RecordingState> all) {
  for (auto& [id, entry] : rows_) entry.listed = false;
  for (const RecordingState& state : all) rows_.at(state.id).listed = true;
  const auto is_gone = [](const Row* row) { return !row->second.listed; };
  std::erase_if(queue_, is_gone);
  std::erase_if(unsent_, is_gone);
  std::vector<std::string> gone;
  for (const Row& row : rows_) {
    if (!is_gone(&row)) continue;
    gone.push_back(row.first);
    Count(row, -1);
  }
  for (const std::string& id : gone) rows_.erase(id);
  return gone;
}

std::vector<WatchLeg> TrackTable::BeginLegs(size_t most_legs, int64_t most_points) {
  std::vector<WatchLeg> legs;
  for (Row* row : queue_) {
    auto& [id, entry] = *row;
    const int64_t left = entry.length - entry.track.passed;
    if (legs.size() == most_legs || (left > most_points && !legs.empty())) break;
    const int64_t points = std::min(left, most_points);
    most_points -= points;
    legs.push_back({.id = id, .track = &entry.track, .until = entry.track.passed + points});
    Count(*row, -1);
  }
  return legs;
}

// A recording with points left goes to the back, so that a long history delays no other's reports.
void TrackTable::FinishLegs(std::span<const WatchLeg> legs) {
  for (const WatchLeg& leg : legs) {
    Row& row = *queue_.front();
    queue_.pop_front();
    Entry& entry = row.second;
    entry.queued = leg.until < entry.length;
    entry.catching_up = entry.catching_up && entry.queued;
    if (entry.queued) queue_.push_back(&row);
    MarkUnsent(row);
    Count(row, 1);
  }
}

const TrackTable::Row& TrackTable::TakeUnsent() {
  Row& row = *unsent_.front();
  unsent_.pop_front();
  row.second.unsent = false;
  return row;
}

const TrackTable::Entry* TrackTable::Find(const std::string& id) const {
  const auto row = rows_.find(id);
  return row == rows_.end() ? nullptr : &row->second;
}

}  // namespace warpkin::server::db
