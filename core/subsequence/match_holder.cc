#include "core/subsequence/match_holder.h"

#include <algorithm>
#include <cstdlib>
#include <tuple>
#include <utility>

#include "common/status_macros.h"

namespace warpkin::core {
namespace {

constexpr Key kOffsetBits = 0xFFFFFFFFU;

}  // namespace

PositionRange StartsOf(const Leg& leg, int length) {
  const int64_t earliest = std::max(leg.track->first, leg.recording->first());
  return {.start = std::max(earliest, leg.track->passed - length + 1),
          .end = leg.until - length + 1};
}

MatchHolder::MatchHolder(std::span<const Leg> legs, const PreparedPattern& pattern,
                         const SearchOptions& options, Normalize normalize,
                         std::span<const LegMatch> held)
    : legs_(legs),
      pattern_(pattern),
      options_(options),
      normalize_(normalize),
      threshold_(options.max_distance) {
  held_.reserve(held.size());
  for (const auto& [leg, match] : held) held_[leg] = match;
}

Key MatchHolder::KeyOf(int leg, int64_t start) const {
  return (static_cast<Key>(leg) << 32U) + (start - StartAt(static_cast<Key>(leg) << 32U));
}

int64_t MatchHolder::StartAt(Key key) const {
  const int64_t first = StartsOf(legs_[LegOf(key)], pattern_.values.length()).start;
  return first + static_cast<int64_t>(key & kOffsetBits);
}

Key MatchHolder::GroupOf(Key key) const {
  return key - (key & kOffsetBits) % static_cast<Key>(pattern_.spacing);
}

const WatchMatch* MatchHolder::Rival(int leg, int64_t start) const {
  const auto held = held_.find(leg);
  const bool clashes = held != held_.end() && start - held->second.start < pattern_.spacing;
  return clashes ? &held->second : nullptr;
}

bool MatchHolder::IsSource(int leg, int64_t start) const {
  return legs_[leg].recording->incarnation() == pattern_.source_incarnation &&
         std::abs(start - pattern_.source_start) < pattern_.spacing;
}

double MatchHolder::ThresholdFor(Key key) const {
  const auto best = bests_.find(GroupOf(key));
  const double in_group = best == bests_.end() ? threshold_ : best->second.distance;
  const WatchMatch* rival = Rival(LegOf(key), StartAt(key));
  return rival == nullptr ? in_group : std::min(in_group, rival->distance);
}

bool MatchHolder::LosesTie(Key key, double distance) const {
  const WatchMatch* rival = Rival(LegOf(key), StartAt(key));
  if (rival != nullptr && distance >= rival->distance) return true;
  const auto best = bests_.find(GroupOf(key));
  return best != bests_.end() &&
         std::tie(distance, key) > std::tie(best->second.distance, best->second.key);
}

void MatchHolder::Prepare(Key key, int length, std::span<double> out) const {
  const Values values = legs_[LegOf(key)].recording->Read(StartAt(key), length);
  core::Prepare(values.view(), length, normalize_, out);
}

void MatchHolder::Accept(Key key, double distance) {
  if (distance > threshold_ || LosesTie(key, distance) || IsSource(LegOf(key), StartAt(key))) {
    return;
  }
  bests_[GroupOf(key)] = {.key = key, .distance = distance};
}

void MatchHolder::Offer(int leg, int64_t start, double distance) {
  const WatchMatch* rival = Rival(leg, start);
  if ((rival != nullptr && distance >= rival->distance) || IsSource(leg, start)) return;
  WatchMatch match{.pattern = pattern_.index, .start = start, .distance = distance};
  const Recording& recording = *legs_[leg].recording;
  if (recording.clock() != Clock::kNone) {
    match.start_time = recording.TimeAt(start);
    match.end_time = recording.TimeAt(start + pattern_.values.length() - 1);
  }
  const bool displaces = rival != nullptr;
  const auto [held, is_first] = held_.try_emplace(leg);
  if (!is_first && !displaces) outcome_.reported.push_back({.leg = leg, .match = held->second});
  held->second = match;
}

absl::Status MatchHolder::ScanRange(int leg, PositionRange starts, SubsequenceScan& scan,
                                    Job& job) const {
  const auto most = static_cast<int64_t>(ShortRangeSize(pattern_.values.view()));
  for (int64_t from = starts.start; from < starts.end; from += most) {
    const auto count = static_cast<int>(std::min(most, starts.end - from));
    WK_RETURN_IF_ERROR(scan.Scan(*legs_[leg].recording, from, count, KeyOf(leg, from), job));
  }
  return absl::OkStatus();
}

// Offers the best subsequence within `threshold` among some starts of one group, if there is one.
absl::Status MatchHolder::OfferBestOf(int leg, PositionRange starts, double threshold,
                                      SubsequenceScan& scan, Job& job) {
  if (starts.start >= starts.end) return absl::OkStatus();
  threshold_ = threshold;
  WK_RETURN_IF_ERROR(ScanRange(leg, starts, scan, job));
  WK_RETURN_IF_ERROR(scan.Finish(job));
  for (const auto& [group, best] : bests_) Offer(leg, StartAt(best.key), best.distance);
  bests_.clear();
  return absl::OkStatus();
}

// Has the effect of offering every subsequence in the group of `best`.
absl::Status MatchHolder::OfferGroup(Best best, SubsequenceScan& scan, Job& job) {
  const int leg = LegOf(best.key);
  const int64_t start = StartAt(best.key);
  const int64_t group_start = StartAt(GroupOf(best.key));
  if (const WatchMatch* rival = Rival(leg, group_start)) {
    const int64_t reach = rival->start + pattern_.spacing;
    const bool nearer = best.distance < rival->distance;
    if (start < reach && !nearer) {
      // The rival beats the whole group, and what lies beyond its reach is free again.
      const int64_t leg_end = StartsOf(legs_[leg], pattern_.values.length()).end;
      const int64_t group_end = std::min(group_start + pattern_.spacing, leg_end);
      return OfferBestOf(leg, {.start = reach, .end = group_end}, options_.max_distance, scan, job);
    }
    if (start >= reach && nearer) {
      // The rival is reported, unless a subsequence on the way to the best displaces it.
      WK_RETURN_IF_ERROR(
          OfferBestOf(leg, {.start = group_start, .end = reach}, rival->distance, scan, job));
    }
  }
  Offer(leg, start, best.distance);
  return absl::OkStatus();
}

absl::Status MatchHolder::Scan(std::span<const int> legs,
                               std::unique_ptr<SubsequenceScan>& last_scan, SearchStats& stats,
                               Job& job) {
  const int length = pattern_.values.length();
  SearchStats counted;
  ResultCollector& collector = *this;
  last_scan = std::make_unique<SubsequenceScan>(options_, normalize_, pattern_.values.view(),
                                                collector, counted, last_scan.get());
  SubsequenceScan& scan = *last_scan;
  for (const int leg : legs) {
    WK_RETURN_IF_ERROR(ScanRange(leg, StartsOf(legs_[leg], length), scan, job));
  }
  WK_RETURN_IF_ERROR(scan.Finish(job));
  counted.cells_full = counted.candidates * length * length;
  stats += std::exchange(counted, {});

  std::vector<Best> bests;
  bests.reserve(bests_.size());
  for (const auto& [group, best] : bests_) bests.push_back(best);
  bests_.clear();
  std::ranges::sort(bests, {}, &Best::key);
  for (const Best best : bests) WK_RETURN_IF_ERROR(OfferGroup(best, scan, job));
  // The candidates of a second scan were counted in the first.
  stats.cells_computed += counted.cells_computed;
  return absl::OkStatus();
}

MatchHolder::Outcome MatchHolder::Finish() && {
  for (const auto& [leg, match] : held_) {
    const bool due = pattern_.DueAt(match.start) <= legs_[leg].until;
    (due ? outcome_.reported : outcome_.held).push_back({.leg = leg, .match = match});
  }
  return std::move(outcome_);
}

}  // namespace warpkin::core
