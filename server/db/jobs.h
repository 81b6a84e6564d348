#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/eval/choose.h"
#include "core/eval/evaluate.h"
#include "server/db/shard.h"
#include "server/db/view.h"

// The long jobs over a whole collection of series. A score that rests on ties is never given: the
// job is FAILED_PRECONDITION, or its curve has a NaN at that point.
namespace warpkin::server::db {

// What a job covered.
struct Coverage {
  size_t labelled = 0;
  size_t classes = 0;
  size_t queries = 0;  // The labelled series that were asked about.
};

struct Evaluation {
  Coverage coverage;
  core::Evaluation scores;
};

struct WindowScore {
  int percent = 0;
  size_t errors = 0;  // Every query, where the error rate is NaN.
  double error_rate = 0;
  double cell_share = 0;
};

struct Tuning {
  Coverage coverage;
  std::vector<WindowScore> curve;  // Every whole percentage from 0 to 100.
  int best_percent = 0;
  core::Comparison best;  // The tuned comparison at that window.
};

struct Choice {
  Coverage coverage;
  std::vector<core::ScoredSettings> candidates;  // The first is the chosen one.
};

struct Sweep {
  Coverage coverage;
  core::Sweep scores;
};

struct SnnScores {
  core::Sweep sweep;
  size_t s = 0;
  absl::StatusOr<core::Evaluation> evaluation;  // At `s`. It may be refused while the sweep stands.
};

absl::StatusOr<ReadyGraph> BuildGraph(const View& view, const core::Comparison& comparison,
                                      size_t s, const ProgressWriter& progress);

// Frees the graph of `choice`, or without one all graphs, and cancels their builds. Returns how
// many there were.
absl::StatusOr<size_t> DropGraphs(const Context& context, const std::string& name,
                                  const std::optional<core::ComparisonChoice>& choice);

// Leave-one-out error and mean ROC AUC.
absl::StatusOr<Evaluation> Evaluate(const View& view, const DistanceSpec& distance,
                                    const core::Sample& sample, const ProgressWriter& progress);

// Leave-one-out error at every window. The window of `comparison` is ignored. The
// normalisation is by default the collection's.
absl::StatusOr<Tuning> Tune(const View& view, const core::Comparison& comparison,
                            const core::Sample& sample, const ProgressWriter& progress,
                            std::optional<core::Normalize> normalize = std::nullopt);

// The settings that classify best. It has the limits of Tune.
absl::StatusOr<Choice> Choose(const View& view, const core::ChooseOptions& options,
                              const core::Sample& sample, const ProgressWriter& progress);

// Mean ROC AUC under SNN at every s up to `max_s`, which is by default 200 or the collection's
// size.
absl::StatusOr<Sweep> SweepSnn(const View& view, const core::Comparison& comparison,
                               std::optional<size_t> max_s, const core::Sample& sample,
                               const ProgressWriter& progress);

// SweepSnn up to its default, and then Evaluate at `s` or else at the best. Cheaper than the two
// jobs where distances tie, since one control graph judges both.
absl::StatusOr<SnnScores> SweepAndEvaluateSnn(const View& view, const core::Comparison& comparison,
                                              std::optional<size_t> s, const core::Sample& sample,
                                              const ProgressWriter& progress);

}  // namespace warpkin::server::db
