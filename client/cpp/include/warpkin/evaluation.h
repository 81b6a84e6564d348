#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "warpkin/series.h"
#include "warpkin/settings.h"

namespace warpkin {

// How much each neighbour's vote counts.
enum class Weights : uint8_t {
  kUniform,
  kDistance,  // 1 / distance. If any neighbour is at distance 0, only those count, all the same.
};

struct ClassifyOptions {
  int64_t k = 1;  // The labelled neighbours that vote; up to 10,000.
  Comparison comparison;
  Filter filter;
  std::optional<Snn> snn;
  Pruning pruning = Pruning::kCascade;
  Weights weights = Weights::kUniform;
};

struct Vote {
  std::string label;
  int count = 0;
  double nearest_distance = 0;  // Of the label's nearest voter.
  double share = 0;             // Of the weight of all votes. The greatest wins.
};

struct Classification {
  size_t query = 0;         // The query's position in its batch.
  std::string label;        // Empty if nobody voted.
  std::vector<Vote> votes;  // The winner first.
  Report report;
  bool resampled = false;
  Settings settings;
  std::optional<Snn> snn;
};

// A sample of the labelled series to ask about. It depends only on the seed and the ids.
struct Sample {
  int64_t size = 0;  // 0 takes them all.
  uint64_t seed = 0;
};

// What an evaluation covered.
struct Trial {
  int64_t labelled_count = 0;
  int64_t class_count = 0;
  int64_t query_count = 0;
  bool sampled = false;
  uint64_t seed = 0;
};

// Distances from the queries to other series of their own class and of other classes. Bin i covers
// [i, i + 1) x bin_width. Under SNN there is one bin for each value of 1 - c/s.
struct Histogram {
  double bin_width = 0;
  std::vector<uint64_t> within;
  std::vector<uint64_t> between;
};

struct EvaluateOptions {
  Comparison comparison;
  std::optional<Snn> snn;
  Sample sample;
};

struct Evaluation {
  int64_t errors = 0;
  double loo_error = 0;
  double mean_roc_auc = 0;
  Histogram histogram;
  Trial trial;
  double seconds = 0;
  Settings settings;
  std::optional<Snn> snn;
  // The gap between the mean distances between and within classes, in pooled standard deviations.
  // Absent if either side has no pair, or nothing varies.
  std::optional<double> contrast;
};

struct TuneOptions {
  Comparison comparison;  // Without a window. With `all`, what it sets is held fixed.
  Sample sample;
  bool apply = false;  // Make the tuned settings the collection's.
  bool all = false;    // Choose the measure, its parameters and the normalisation too.
  std::optional<Normalize> normalize;  // With `all`: the only one to try.
};

// Settings that were tried. The scores cover `query_count` queries, which are fewer than the
// trial's if it fell too far behind to go on.
struct Candidate {
  Comparison comparison;
  Normalize normalize = Normalize::kZ;
  int64_t query_count = 0;
  int64_t errors = 0;
  double loo_error = 0;       // Both are NaN if they would rest on ties.
  double smoothed_error = 0;  // Counts each query by how narrowly it is right or wrong.
};

struct WindowScore {
  int percent = 0;
  int64_t errors = 0;     // Every query, at a window without a score.
  double loo_error = 0;   // NaN at a window without a score: its error would rest on ties.
  double cell_share = 0;  // Of all matrix cells, those that a search at this window computes.
};

struct Tuning {
  std::vector<WindowScore> curve;  // Every whole percentage from 0 to 100, if there is a choice.
  int best_window_percent = 0;     // The smallest with the fewest errors, or what `all` chose.
  bool applied = false;
  Trial trial;
  double seconds = 0;
  Settings settings;  // With the best window.
  // With `all`: the chosen one, then the others that went to the end, best first, then the rest.
  std::vector<Candidate> candidates;
};

struct SweepOptions {
  Comparison comparison;
  std::optional<int> max_s;  // Default: the number of series, up to 200.
  Sample sample;
};

struct SnnScore {
  int s = 0;
  double mean_roc_auc = 0;  // NaN at an s without a score: it would rest on ties.
};

struct Sweep {
  std::vector<SnnScore> curve;  // Every s from 1 to `max_s`.
  int best_s = 0;               // The smallest with the highest score.
  Trial trial;
  double seconds = 0;
  Settings settings;
};

struct CompareOptions {
  Comparison parameters;  // Without a measure. Each measure takes those that it has.
  Sample sample;
  std::vector<std::string> measures;  // Default: all, the lock-step ones first.
  std::optional<int> s;               // Where SNN is evaluated. Default: each measure's best.
  bool skip_tuning = false;
};

// One measure, alone and under SNN. A score that would rest on ties is absent.
struct MeasureScores {
  Evaluation alone;
  std::optional<Sweep> sweep;
  std::optional<Evaluation> snn;
};

// A score that is left out.
struct Omission {
  std::string measure;
  std::string score;  // In words, such as "edr under SNN".
  std::string reason;
  bool ties = false;  // Whether it would rest on ties; else the collection does not allow it.
};

struct Recommendation {
  Comparison comparison;
  std::optional<Snn> snn;
  double loo_error = 0;
  std::optional<double> mean_roc_auc;  // Only for ranking.
  std::string reason;
};

struct MeasureComparison {
  std::vector<MeasureScores> measures;  // Those that have a score; at least one.
  std::vector<Tuning> tunings;          // Of the default measure, and of the one for classifying.
  std::vector<Omission> omissions;
  Recommendation for_classifying;  // The best candidate under the collection's normalisation.
  Recommendation for_ranking;      // The highest mean ROC AUC.
  Trial trial;
  double seconds = 0;                 // Of the whole call. Its parts give none.
  std::vector<Candidate> candidates;  // As in Tuning. Empty with `skip_tuning`.
};

}  // namespace warpkin
