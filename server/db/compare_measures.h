#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/eval/recommend.h"
#include "server/db/jobs.h"

namespace warpkin::server::db {

struct CompareOptions {
  std::vector<core::Measure> measures;  // Empty for all, the lock-step ones first.
  core::ComparisonChoice parameters;    // Each measure takes those that it has.
  core::Sample sample;
  std::optional<size_t> s;  // Default: each measure's best.
  bool tune = true;
};

// A score that is left out, and why.
struct Omission {
  core::Measure measure;
  std::string score;     // Such as "edr under SNN".
  absl::Status refusal;  // FAILED_PRECONDITION for ties; else the collection does not allow it.
};

struct MeasureComparison {
  Coverage coverage;
  std::vector<core::MeasureScores> measures;  // At least one.
  std::vector<Tuning> tunings;  // Of the default measure, and of the one for classifying.
  std::vector<Omission> omissions;
  core::Recommendation for_classifying;
  core::Recommendation for_ranking;
  std::vector<core::ScoredSettings> candidates;  // As in Choice. Empty without tuning.
};

// Scores the measures alone and under SNN, and recommends settings. If no measure has a score,
// fails as the default measure does, or as the first if that is not among them.
absl::StatusOr<MeasureComparison> CompareMeasures(const View& view, const CompareOptions& options,
                                                  const ProgressWriter& progress);

}  // namespace warpkin::server::db
