#include "core/eval/tune.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/cascade/exact_runner.h"
#include "core/eval/classify.h"
#include "core/eval/scoring.h"
#include "core/knn/search.h"

namespace warpkin::core {
namespace {

constexpr int kWidest = 100;

// The percentages, ascending, that can give another radius than the one before.
std::vector<int> DistinctWindows(const Settings& settings) {
  std::vector<int> percents = {0};
  for (int percent = 1; percent <= kWidest; ++percent) {
    if (settings.lengths == Lengths::kNative ||
        Window::Percent(percent).RadiusFor(settings.length) !=
            Window::Percent(percent - 1).RadiusFor(settings.length)) {
      percents.push_back(percent);
    }
  }
  return percents;
}

Filter LabelledExcept(const std::string& label) { return Filter::LabelNotIn({"", label}); }

// Finds leave-one-out outcomes at every window. A `window` here is an index into percents().
//
// Narrowing a window never lowers a distance. So if the nearest series of the query's own label
// beats the nearest of any other label, or the reverse, the winner decides every narrower window at
// which it still beats the loser's distance here. Few windows need a search.
class Tuner {
 public:
  Tuner(const Snapshot& snapshot, const Comparison& comparison)
      : snapshot_(snapshot),
        comparison_(comparison),
        percents_(DistinctWindows(snapshot.settings())) {}

  const std::vector<int>& percents() const { return percents_; }

  // How the query fares by its nearest labelled series, at each window.
  absl::StatusOr<std::vector<Outcome>> Outcomes(const Series& query, Job& job) const {
    std::vector<Outcome> outcomes(percents_.size());
    size_t end = percents_.size();  // The windows from here on have their outcome.
    while (end > 0) {
      WK_ASSIGN_OR_RETURN(const Answer own,
                          Nearest(query, end - 1, {Filter::LabelIn{{query.label}}}, job));
      WK_ASSIGN_OR_RETURN(const Answer other,
                          Nearest(query, end - 1, LabelledExcept(query.label), job));
      if (own.hits.empty() && other.hits.empty()) {
        return absl::FailedPreconditionError("tuning needs at least two labelled series");
      }
      if (own.hits.empty() || other.hits.empty()) {
        return std::vector(percents_.size(), Outcome::Decided(own.hits.empty()));
      }
      const auto [winner, loser] = std::minmax(own.hits[0], other.hits[0], HitLess);
      if (winner.distance == loser.distance) {
        WK_ASSIGN_OR_RETURN(end,
                            FollowTie(query, winner.distance, std::span(outcomes).first(end), job));
        continue;
      }
      const double nearer = std::nextafter(loser.distance, 0.0);
      WK_ASSIGN_OR_RETURN(const size_t first,
                          NarrowestWithin(query, *winner.series, nearer, end - 1, job));
      const Outcome outcome = Outcome::Decided(winner.series->label != query.label);
      std::ranges::fill(std::span(outcomes).subspan(first, end - first), outcome);
      end = first;
    }
    return outcomes;
  }

  // The work of searching at a window. A search for every query would cost far more than the
  // outcomes do, so a few queries stand in.
  absl::StatusOr<SearchStats> SampleWork(std::span<const SeriesPtr> queries, size_t window,
                                         Job& job) const {
    const size_t wanted = std::clamp<size_t>(queries.size() / 64, 2, 32);
    const size_t sample = std::min(queries.size(), wanted);
    SearchStats work;
    for (size_t i = 0; i < sample; ++i) {
      const Series& query = *queries[(2 * i + 1) * queries.size() / (2 * sample)];
      WK_ASSIGN_OR_RETURN(const Answer answer, Nearest(query, window, {}, job));
      work += answer.stats;
    }
    return work;
  }

 private:
  absl::StatusOr<Answer> Nearest(const Series& query, size_t window, const Filter& filter,
                                 Job& job) const {
    return SearchFor(query, {.comparison = At(window), .filter = filter}, job);
  }

  absl::StatusOr<Answer> SearchFor(const Series& query, const SearchOptions& options,
                                   Job& job) const {
    const Query stored = Query::Stored(query);
    WK_ASSIGN_OR_RETURN(std::vector<Answer> answers, Search(snapshot_, {&stored, 1}, options, job));
    return std::move(answers[0]);
  }

  absl::StatusOr<Answer> LabelledWithin(const Series& query, double threshold, size_t window,
                                        Job& job) const {
    const SearchOptions options{.comparison = At(window),
                                .k = SearchOptions::kEverything,
                                .max_distance = threshold,
                                .filter = Labelled()};
    return SearchFor(query, options, job);
  }

  // Several series are nearest, at `distance`, under the last window of `outcomes`. Sets the
  // outcome of each window that keeps any of them there, and returns the narrowest such window.
  absl::StatusOr<size_t> FollowTie(const Series& query, double distance,
                                   std::span<Outcome> outcomes, Job& job) const {
    const size_t widest = outcomes.size() - 1;
    WK_ASSIGN_OR_RETURN(const Answer tied, LabelledWithin(query, distance, widest, job));
    // Where nothing matches, all series tie at every window. One search shows that.
    WK_ASSIGN_OR_RETURN(const Answer unwarped, LabelledWithin(query, distance, 0, job));
    absl::flat_hash_set<const Series*> always_tied;
    for (const Hit& hit : unwarped.hits) always_tied.insert(hit.series);

    std::vector<std::vector<Hit>> joining(outcomes.size());
    for (const Hit& hit : tied.hits) {
      WK_RETURN_IF_ERROR(job.Poll());
      size_t window = 0;
      if (!always_tied.contains(hit.series)) {
        WK_ASSIGN_OR_RETURN(window, NarrowestWithin(query, *hit.series, distance, widest, job));
      }
      joining[window].push_back(hit);
    }
    size_t narrowest = 0;
    while (joining[narrowest].empty()) ++narrowest;
    Hit winner = joining[narrowest].front();
    size_t own = 0;
    size_t others = 0;
    for (size_t window = narrowest; window <= widest; ++window) {
      for (const Hit& hit : joining[window]) {
        winner = std::min(winner, hit, HitLess);
        if (hit.series->label == query.label) {
          ++own;
        } else {
          ++others;
        }
      }
      outcomes[window] = Outcome::OfNearest(winner.series->label != query.label, own, others);
    }
    return narrowest;
  }

  Comparison At(size_t window) const {
    Comparison comparison = comparison_;
    comparison.window = Window::Percent(percents_[window]);
    return comparison;
  }

  Values Prepared(const Series& series) const {
    const Settings& settings = snapshot_.settings();
    return Prepare(series.values.view(), settings.ComparedLength(series.values.length()),
                   settings.normalize);
  }

  // The narrowest window at which `other` is within `threshold`, given that it is at `won`. Each
  // lane tries another window.
  absl::StatusOr<size_t> NarrowestWithin(const Series& query, const Series& other, double threshold,
                                         size_t won, Job& job) const {
    const Values columns = Prepared(query);
    Values rows = Prepared(other);
    const int length = rows.length();
    rows.data.resize(rows.data.size() + kVectorBytes / sizeof(double));
    ExactRunner runner;
    runner.Start(comparison_, columns.view());
    size_t open = 0;  // It is beyond the threshold at every window before this one.
    while (open < won) {
      const size_t count = std::min<size_t>(LaneCount<double>(), won - open);
      std::vector<Lane<double>> lanes(count, runner.LaneFor(rows.data.data(), length, threshold));
      const auto window_of = [open, won, count](size_t lane) {
        return open + lane * (won - open) / count;
      };
      for (size_t i = 0; i < lanes.size(); ++i) {
        lanes[i].band = BandFor(At(window_of(i)), length, columns.length());
      }
      uint64_t cells = 0;
      WK_RETURN_IF_ERROR(runner.Run(lanes, cells, job));
      const size_t losses = std::ranges::count_if(
          lanes, [&](const Lane<double>& lane) { return runner.DistanceOf(lane) > threshold; });
      won = window_of(losses);
      open = losses > 0 ? window_of(losses - 1) + 1 : won;
    }
    return won;
  }

  const Snapshot& snapshot_;
  const Comparison& comparison_;
  std::vector<int> percents_;
};

}  // namespace

absl::StatusOr<Tuning> TuneWindow(const Snapshot& snapshot, const Comparison& comparison,
                                  std::span<const SeriesPtr> queries, const Progress& progress,
                                  Job& job) {
  if (!comparison.measure.takes_window()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the measure ", comparison.measure.name(), " has no window to tune"));
  }
  if (queries.empty()) return absl::FailedPreconditionError("tuning needs labelled series");
  const Tuner tuner(snapshot, comparison);
  const size_t windows = tuner.percents().size();
  const size_t steps = queries.size() + windows;
  std::vector<ErrorTally> tallies(windows);
  std::vector<SearchStats> work(windows);
  StepRecorder recorder(progress, steps);

  // There is a step for each query's outcomes, and then one for each window's work.
  WK_RETURN_IF_ERROR(job.ParallelFor(steps, [&](size_t step, Job& worker) -> absl::Status {
    if (step < queries.size()) {
      WK_ASSIGN_OR_RETURN(const std::vector<Outcome> outcomes,
                          tuner.Outcomes(*queries[step], worker));
      recorder.Finish([&] {
        for (size_t window = 0; window < windows; ++window) tallies[window].Add(outcomes[window]);
      });
    } else {
      const size_t window = step - queries.size();
      WK_ASSIGN_OR_RETURN(const SearchStats stats, tuner.SampleWork(queries, window, worker));
      recorder.Finish([&] { work[window] = stats; });
    }
    return absl::OkStatus();
  }));

  Tuning tuning;
  for (int percent = 0; percent <= kWidest; ++percent) {
    const auto wider = std::ranges::upper_bound(tuner.percents(), percent);
    const size_t window = wider - tuner.percents().begin() - 1;
    const double cell_share = static_cast<double>(work[window].cells_computed) /
                              static_cast<double>(work[window].cells_full);
    tuning.curve.push_back(
        {.percent = percent, .leave_one_out = tallies[window], .cell_share = cell_share});
  }
  return tuning;
}

absl::StatusOr<int> Tuning::BestPercent(const Comparison& comparison) const {
  const WindowScore* best = nullptr;
  for (const WindowScore& score : curve) {
    if (!score.leave_one_out.Check(comparison).ok()) continue;
    if (best == nullptr || score.leave_one_out.errors() < best->leave_one_out.errors()) {
      best = &score;
    }
  }
  if (best == nullptr) return curve.back().leave_one_out.Check(comparison);
  return best->percent;
}

}  // namespace warpkin::core
