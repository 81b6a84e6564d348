#include "server/db/watch.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/db/catalog.h"
#include "server/db/shard.h"

namespace warpkin::server::db {
namespace {

constexpr size_t kLegsAStep = 4'096;
constexpr int64_t kFirstStepPoints = 128;

// What a point costs depends on the patterns and the data, so steps grow while they are quick and
// shrink while they are slow. The upper limit bounds the matches that wait for a consumer.
int64_t NextStepPoints(int64_t points, double seconds, size_t patterns) {
  constexpr double kWantedSeconds = 0.02;
  constexpr int64_t kMostPairs = int64_t{1} << 20;  // Of a pattern and a start.
  constexpr int64_t kFewestPoints = 32;
  if (seconds < kWantedSeconds / 2) points *= 2;
  if (seconds > kWantedSeconds * 2) points /= 2;
  return std::min(std::max(points, kFewestPoints), kMostPairs / static_cast<int64_t>(patterns));
}

int LongestPattern(const WatchSpec& spec) {
  int longest = 0;
  for (const auto& pattern : spec.patterns) longest = std::max(longest, pattern.values.length());
  return longest;
}

}  // namespace

Watch::Watch(const View& view, WatchSpec spec, std::function<void()> wake)
    : context_(view.context()),
      spec_(std::move(spec)),
      incarnation_(view.settings().incarnation),
      wake_(std::move(wake)),
      member_(context_.catalog().watches(), spec_.collection, wake_),
      share_(context_.catalog().budget(), MemoryBudget::Use::kScratch),
      tracks_(LongestPattern(spec_), spec_.skip_expired),
      step_points_(NextStepPoints(kFirstStepPoints, /*seconds=*/0, spec_.patterns.size())) {}

absl::StatusOr<std::unique_ptr<Watch>> Watch::Open(const View& view, WatchSpec spec,
                                                   std::optional<WatchCursor> cursor,
                                                   std::function<void()> wake) {
  using enum TrackTable::Origin;
  const TrackTable::Origin first_origin = spec.from_start ? kFirstHeldPoint : kPresentEnd;
  std::unique_ptr<Watch> watch(new Watch(view, std::move(spec), std::move(wake)));
  WK_RETURN_IF_ERROR(watch->PreparePatterns(view.settings()));
  if (cursor) {
    for (auto& [id, saved] : cursor->tracks) watch->tracks_.Restore(id, std::move(saved));
    // An entry without an incarnation has a deleted recording's mark erased with the rest.
    for (const auto& [id, mark] : cursor->marks) {
      if (!cursor->tracks.contains(id)) watch->tracks_.Restore(id, {});
    }
    watch->marks_ = std::move(cursor->marks);
  }
  WK_RETURN_IF_ERROR(watch->CatchUp(view, cursor ? kCreation : first_origin));
  WK_RETURN_IF_ERROR(watch->CountMemory());
  return watch;
}

// The first write to a collection may settle its channels after the watch has begun.
absl::Status Watch::PreparePatterns(const core::Settings& settings) {
  if (watcher_ && settings.channels == settings_.channels &&
      settings.channel_names == settings_.channel_names) {
    return absl::OkStatus();
  }
  std::vector<core::WatchPattern> patterns;
  for (const WatchSpec::Pattern& given : spec_.patterns) {
    const std::string subject = absl::StrCat("pattern ", patterns.size());
    WK_ASSIGN_OR_RETURN(const core::ArrangedValues arranged,
                        core::ArrangeChannels(given.values.view(), given.channel_names,
                                              settings.channel_names, subject));
    WK_RETURN_IF_ERROR(core::ValidateShape(settings, arranged.view, subject));
    core::WatchPattern& pattern = patterns.emplace_back(given);
    std::ranges::copy(arranged.view.data, pattern.values.data.begin());
  }
  watcher_.emplace(std::move(patterns), spec_.options, spec_.spacing, spec_.normalize);
  settings_ = settings;
  return absl::OkStatus();
}

absl::Status Watch::CatchUp(const View& view, TrackTable::Origin origin) {
  if (view.sequence() == sequence_) return absl::OkStatus();
  const auto update = [&](int64_t since) -> absl::StatusOr<std::vector<RecordingState>> {
    WK_ASSIGN_OR_RETURN(auto states, view.shard().ListChanged(spec_.options.filter, since));
    for (const RecordingState& state : states) {
      WK_RETURN_IF_ERROR(tracks_.Update(state, origin, news_.skipped));
    }
    return states;
  };
  WK_RETURN_IF_ERROR(update(view.sequence() > sequence_ ? sequence_ : -1).status());
  sequence_ = view.sequence();
  // The table now has every recording, so any more were deleted.
  if (tracks_.size() == view.size()) return absl::OkStatus();
  WK_ASSIGN_OR_RETURN(const std::vector<RecordingState> all, update(-1));
  for (std::string& id : tracks_.KeepOnly(all)) {
    marks_.erase(id);
    news_.deleted.push_back(std::move(id));
  }
  return absl::OkStatus();
}

Mark Watch::MarkOf(int64_t incarnation, const core::WatchMatch& match) const {
  return {.incarnation = incarnation, .due = watcher_->DueAt(match), .pattern = match.pattern};
}

absl::Status Watch::Advance(const View& view) {
  const Stopwatch stopwatch;
  const std::vector<WatchLeg> legs = tracks_.BeginLegs(kLegsAStep, step_points_);
  WK_ASSIGN_OR_RETURN(WatchReports reports, view.shard().Advance(*watcher_, legs));
  tracks_.FinishLegs(legs);
  const double seconds = stopwatch.Seconds();
  view.Count({.stats = reports.stats, .seconds = seconds});
  if (tracks_.has_work()) {
    step_points_ = NextStepPoints(step_points_, seconds, spec_.patterns.size());
  }

  for (WatchReports::OfLeg& of_leg : reports.legs) {
    std::string id(legs[of_leg.leg].id);
    const int64_t incarnation = tracks_.Find(id)->incarnation;
    const auto mark = marks_.find(id);
    if (mark != marks_.end() && mark->second.incarnation == incarnation) {
      std::erase_if(of_leg.matches, [&](const core::WatchMatch& match) {
        return MarkOf(incarnation, match) <= mark->second;
      });
    }
    if (of_leg.matches.empty()) continue;
    news_.matched.push_back({std::move(of_leg), std::move(id), incarnation});
  }
  return absl::OkStatus();
}

absl::Status Watch::CountMemory() {
  size_t bytes = tracks_.MemoryBytes() + marks_.capacity() * sizeof(*marks_.begin());
  // They are held as given, as arranged and as prepared.
  for (const auto& pattern : spec_.patterns) {
    bytes += 3 * pattern.values.data.size() * sizeof(double);
  }
  for (const auto& one : news_.matched) {
    bytes += sizeof one + one.matches.capacity() * sizeof(core::WatchMatch);
  }
  // A margin spares most steps the budget's lock.
  if (bytes <= shared_bytes_ && 2 * bytes >= shared_bytes_) return absl::OkStatus();
  shared_bytes_ = bytes + bytes / 8;
  return share_.Resize(shared_bytes_);
}

absl::StatusOr<WatchNews> Watch::Step() {
  WK_ASSIGN_OR_RETURN(const View view, View::Open(context_, spec_.collection));
  // A collection from format 1 has the same incarnation as one of series.
  if (view.kind() != CollectionKind::kRecordings || view.settings().incarnation != incarnation_) {
    return absl::NotFoundError(absl::StrCat("the collection ", core::Quoted(spec_.collection),
                                            " was dropped while it was watched"));
  }
  WK_RETURN_IF_ERROR(PreparePatterns(view.settings()));
  // After a deletion the id may return at any commit, so its news must go out first.
  if (news_.deleted.empty()) WK_RETURN_IF_ERROR(CatchUp(view, TrackTable::Origin::kArrival));
  const bool current = view.sequence() == sequence_;
  if (current && tracks_.has_work()) WK_RETURN_IF_ERROR(Advance(view));
  WK_RETURN_IF_ERROR(CountMemory());
  if (!current || tracks_.has_work()) wake_();

  uint64_t matches = 0;
  uint64_t skipped = 0;
  for (const auto& one : news_.matched) matches += one.matches.size();
  for (const auto& [id, starts] : news_.skipped) skipped += starts.end - starts.start;
  member_.Count(tracks_.backlog(), matches, skipped);
  return std::exchange(news_, {});
}

void Watch::TakeTracks(bool urgent,
                       absl::FunctionRef<bool(const std::string&, const SavedTrack&)> take) {
  const double earned = std::exchange(since_allowance_, {}).Seconds() * kTracksASecond;
  allowance_ = std::min(allowance_ + earned, kTracksASecond);
  // Waiting for this many keeps replies few while the allowance is spent.
  constexpr double kFewestTracks = 100;
  bool has_room = urgent || allowance_ >= kFewestTracks;
  while (has_room && tracks_.has_unsent() && (urgent || allowance_ >= 1)) {
    const auto& [id, entry] = tracks_.TakeUnsent();
    has_room = take(id, entry);
    if (!urgent) --allowance_;
  }
  if (tracks_.has_unsent()) member_.WantReminder();
}

}  // namespace warpkin::server::db
