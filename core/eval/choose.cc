#include "core/eval/choose.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <limits>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>

#include "common/status_macros.h"
#include "core/base/draw.h"
#include "core/eval/margins.h"
#include "core/eval/scoring.h"
#include "core/eval/search_space.h"

namespace warpkin::core {
namespace {

constexpr std::array kWindowPercents = {0, 1, 2, 5, 10, 20, 50, 100};
// Parameters are tried at this window. It allows most warping, in a third of the matrix.
constexpr int kStartPercent = 20;
// From about this many queries on, a mean is normal enough to be tested.
constexpr size_t kFirstRound = 32;

struct Entrant : ScoredSettings {
  size_t number = 0;            // In the order of trying.
  std::vector<Margin> margins;  // In the order of the queries. Freed once it is out.

  bool has_score() const { return !std::isnan(smoothed_error); }
};

// The better entrant has the lesser rank.
auto Rank(const Entrant& entrant) {
  return std::tuple(!entrant.has_score(), -static_cast<ptrdiff_t>(entrant.leave_one_out.queries()),
                    entrant.has_score() ? entrant.smoothed_error : 0, entrant.number);
}

double Mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

class Chooser {
 public:
  Chooser(const Settings& settings, const EvaluationPlan& plan, const ChooseOptions& options,
          const Progress& progress)
      : settings_(settings),
        plan_(plan),
        options_(options),
        progress_(progress),
        queries_(InRandomOrder(plan.queries)) {}

  absl::StatusOr<std::vector<ScoredSettings>> Run(Job& job) && {
    WK_ASSIGN_OR_RETURN(scale_, Scale::Of(plan_.labelled, job));
    WK_ASSIGN_OR_RETURN(const std::vector<Measure> measures, Measures());
    const std::vector<Normalize> normalizations = options_.normalize
                                                      ? std::vector{*options_.normalize}
                                                      : scale_.Normalizations(settings_.normalize);
    size_t stages = 0;
    for (const Measure measure : measures)
      stages = std::max(stages, measure.parameters().size() + 1);
    races_ = normalizations.size() * stages;

    for (const Normalize normalize : normalizations) {
      WK_ASSIGN_OR_RETURN(const Snapshot index, IndexLabelled(settings_, normalize, plan_, job));
      for (size_t stage = 0; stage < stages; ++stage) {
        std::vector<Entrant*> field;
        for (const Measure measure : measures) {
          WK_RETURN_IF_ERROR(Enter(measure, normalize, stage, field));
        }
        WK_RETURN_IF_ERROR(Race(index, std::move(field), job));
        ++races_done_;
      }
    }
    std::ranges::sort(entrants_, {}, Rank);
    const Entrant& best = entrants_.front();
    if (!best.has_score()) return best.leave_one_out.Check(best.comparison);
    return std::vector<ScoredSettings>(entrants_.begin(), entrants_.end());
  }

 private:
  // Those of the options that can take the series' lengths.
  absl::StatusOr<std::vector<Measure>> Measures() const {
    std::vector<Measure> measures = options_.measures.empty() ? LockStepFirst() : options_.measures;
    if (options_.fixed.measure) measures = {*options_.fixed.measure};
    const auto length = [this](const SeriesPtr& series) {
      return settings_.ComparedLength(series->values.length());
    };
    const auto [shortest, longest] = std::ranges::minmax(plan_.labelled, {}, length);
    absl::Status refusal;
    std::erase_if(measures, [&, a = length(shortest), b = length(longest)](Measure measure) {
      refusal = ValidateLengths(measure, a, b);
      return !refusal.ok();
    });
    if (measures.empty()) return refusal;
    return measures;
  }

  // Null if none that `matches` has been tried.
  template <class Predicate>
  Entrant* Best(Predicate matches) {
    Entrant* best = nullptr;
    for (Entrant& entrant : entrants_) {
      if (matches(entrant) && (best == nullptr || Rank(entrant) < Rank(*best))) best = &entrant;
    }
    return best;
  }

  // What is fixed, and for the rest the starting values.
  absl::StatusOr<Comparison> Start(Measure measure, Normalize normalize) const {
    ComparisonChoice choice =
        options_.fixed.measure ? options_.fixed : ChoiceFor(measure, options_.fixed);
    for (const Parameter& parameter : measure.parameters()) {
      if (choice.parameters.Get(parameter.name)) continue;
      choice.parameters.Set(parameter.name, scale_.StartFor(measure, parameter, normalize));
    }
    return Resolve({.comparison = {.window = Window::Percent(kStartPercent)}}, choice);
  }

  // `from` with each value of what varies in a stage: the parameter of its number, or after the
  // last parameter the window.
  std::vector<Comparison> Variants(const Comparison& from, Normalize normalize,
                                   size_t stage) const {
    const std::span<const Parameter> parameters = from.measure.parameters();
    std::vector<Comparison> variants;
    if (stage < parameters.size() && !options_.fixed.parameters.Get(parameters[stage].name)) {
      for (const double value : scale_.ValuesFor(from.measure, parameters[stage], normalize)) {
        variants.emplace_back(from).parameters.Set(parameters[stage].name, value);
      }
    }
    if (stage == parameters.size() && from.measure.takes_window() && !options_.fixed.window) {
      for (const int percent : kWindowPercents) {
        variants.emplace_back(from).window = Window::Percent(percent);
      }
    }
    variants.push_back(from);
    return variants;
  }

  bool GiveTheSameDistances(Comparison a, const Comparison& b) const {
    const int length = settings_.length;
    if (length > 0 && a.window.RadiusFor(length) == b.window.RadiusFor(length)) a.window = b.window;
    return Equivalent(a, b);
  }

  // Adds a measure's new candidates for a stage.
  absl::Status Enter(Measure measure, Normalize normalize, size_t stage,
                     std::vector<Entrant*>& field) {
    WK_ASSIGN_OR_RETURN(Comparison from, Start(measure, normalize));
    const Entrant* best = Best([&](const Entrant& entrant) {
      return entrant.normalize == normalize && entrant.comparison.measure == measure;
    });
    if (best != nullptr) from = best->comparison;
    for (const Comparison& comparison : Variants(from, normalize, stage)) {
      const auto is_same = [&](const Entrant& tried) {
        return tried.normalize == normalize && GiveTheSameDistances(tried.comparison, comparison);
      };
      if (std::ranges::any_of(entrants_, is_same)) continue;
      entrants_.push_back({{.comparison = comparison, .normalize = normalize}, entrants_.size()});
      field.push_back(&entrants_.back());
    }
    return absl::OkStatus();
  }

  absl::Status Race(const Snapshot& index, std::vector<Entrant*> field, Job& job) {
    const Normalize normalize = index.settings().normalize;
    for (size_t asked = 0; asked < queries_.size() && !field.empty();) {
      const size_t until = std::min(queries_.size(), std::max(kFirstRound, asked + asked / 2));
      WK_RETURN_IF_ERROR(RunRound(index, field, asked, until, job));
      asked = until;
      const auto rests_on_ties = [](Entrant* entrant) {
        if (!entrant->has_score()) entrant->margins = std::vector<Margin>();
        return !entrant->has_score();
      };
      std::erase_if(field, rests_on_ties);
      if (asked < queries_.size()) WK_RETURN_IF_ERROR(Thin(field, normalize, asked, job));
    }
    // Of those that have finished, later races need only each normalisation's best.
    const Entrant* best =
        Best([&](const Entrant& entrant) { return entrant.normalize == normalize; });
    for (Entrant& entrant : entrants_) {
      if (entrant.normalize == normalize && &entrant != best)
        entrant.margins = std::vector<Margin>();
    }
    return absl::OkStatus();
  }

  // Asks the queries from `first` to `end`, and brings the scores up to date.
  absl::Status RunRound(const Snapshot& index, std::span<Entrant* const> field, size_t first,
                        size_t end, Job& job) const {
    for (Entrant* entrant : field) entrant->margins.resize(end);
    const Progress progress = [&](size_t steps, size_t /*of*/) {
      const size_t done = races_done_ * queries_.size() + first + steps / field.size();
      if (progress_) progress_(done, races_ * queries_.size());
    };
    const size_t steps = field.size() * (end - first);
    StepRecorder recorder(progress, steps);
    WK_RETURN_IF_ERROR(job.ParallelFor(steps, [&](size_t step, Job& worker) -> absl::Status {
      Entrant& entrant = *field[step % field.size()];
      const size_t query = first + step / field.size();
      WK_ASSIGN_OR_RETURN(const Margin margin,
                          MarginOf(index, entrant.comparison, *queries_[query], worker));
      entrant.margins[query] = margin;
      recorder.Finish([&] { entrant.leave_one_out.Add(margin.outcome); });
      return absl::OkStatus();
    }));
    for (Entrant* entrant : field) {
      WK_RETURN_IF_ERROR(job.Poll());
      entrant->smoothed_error = entrant->leave_one_out.Check(entrant->comparison).ok()
                                    ? Mean(SmoothedErrors(entrant->margins))
                                    : std::numeric_limits<double>::quiet_NaN();
    }
    return absl::OkStatus();
  }

  // Stops those of the field that are clearly worse than the leader over the first `asked` queries,
  // except for the best of their normalisation. The leader may be of an earlier race.
  absl::Status Thin(std::vector<Entrant*>& field, Normalize normalize, size_t asked, Job& job) {
    std::vector<double> of_leader;
    const Entrant* spared = nullptr;
    double least_spared = std::numeric_limits<double>::infinity();
    for (const Entrant& entrant : entrants_) {
      if (entrant.margins.empty()) continue;
      WK_RETURN_IF_ERROR(job.Poll());
      std::vector<double> errors = SmoothedErrors(std::span(entrant.margins).first(asked));
      const double mean = Mean(errors);
      if (entrant.normalize == normalize && mean < least_spared) {
        spared = &entrant;
        least_spared = mean;
      }
      if (of_leader.empty() || mean < Mean(of_leader)) of_leader = std::move(errors);
    }
    std::vector<Entrant*> going_on;
    for (Entrant* entrant : field) {
      WK_RETURN_IF_ERROR(job.Poll());
      if (entrant != spared && IsClearlyWorse(SmoothedErrors(entrant->margins), of_leader)) {
        entrant->margins = std::vector<Margin>();
      } else {
        going_on.push_back(entrant);
      }
    }
    field = std::move(going_on);
    return absl::OkStatus();
  }

  const Settings& settings_;
  const EvaluationPlan& plan_;
  const ChooseOptions& options_;
  const Progress& progress_;
  // Shuffled, since ids often follow the classes, and each round must be a fair sample.
  const std::vector<SeriesPtr> queries_;
  Scale scale_;
  std::deque<Entrant> entrants_;
  size_t races_ = 0;  // One for each stage under each normalisation.
  size_t races_done_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<ScoredSettings>> ChooseSettings(const Settings& settings,
                                                           const EvaluationPlan& plan,
                                                           const ChooseOptions& options,
                                                           const Progress& progress, Job& job) {
  return Chooser(settings, plan, options, progress).Run(job);
}

size_t MemoryBytesToChoose(const EvaluationPlan& plan) {
  const size_t largest_field = Measure::All().size() * kWindowPercents.size();
  return largest_field * plan.queries.size() * sizeof(Margin);
}

absl::StatusOr<Snapshot> IndexLabelled(Settings settings, Normalize normalize,
                                       const EvaluationPlan& plan, Job& job) {
  settings.normalize = normalize;
  settings.comparison = {.window = Window::Percent(kStartPercent)};
  return Snapshot(std::move(settings)).With(plan.labelled, job);
}

}  // namespace warpkin::core
