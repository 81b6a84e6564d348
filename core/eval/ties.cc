#include "core/eval/ties.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/str_format.h"

namespace warpkin::core {
namespace {

constexpr double kUnitsPerChance = 0x1p20;
constexpr double kLeastErrorMargin = 0.04;

// The largest standard error that an error rate over so many queries can have.
double ErrorMargin(size_t queries) {
  return std::max(kLeastErrorMargin, 0.5 / std::sqrt(static_cast<double>(queries)));
}

absl::Status CannotTellApart(const Comparison& comparison, const std::string& evidence) {
  std::string advice = "another measure";
  if (const Parameter* tolerance = comparison.measure.FindParameter(ParameterRole::kTolerance)) {
    advice = absl::StrFormat("a larger %s (a smaller one if the distances are 0) or %s",
                             std::string(tolerance->name), advice);
  }
  return absl::FailedPreconditionError(
      absl::StrFormat("the measure cannot tell the series apart, so there is no score. Under %s, "
                      "%s. Try %s, and look for flat or duplicated series",
                      comparison.measure.name(), evidence, advice));
}

absl::Status CheckShift(const Comparison& comparison, const char* score, const ScorePair& pair,
                        double margin) {
  if (std::abs(pair.by_id - pair.at_random) <= margin) return absl::OkStatus();
  return CannotTellApart(
      comparison,
      absl::StrFormat("so many distances tie that the order of the ids moves the %s by over %.2g",
                      score, margin));
}

}  // namespace

Outcome Outcome::OfNearest(bool error, size_t own, size_t others) {
  return {.error = error,
          .undecided = own > 0 && others > 0,
          .error_chance = static_cast<double>(others) / static_cast<double>(own + others)};
}

void ErrorTally::Add(const Outcome& outcome) {
  ++queries_;
  if (outcome.error) ++errors_;
  if (outcome.undecided) ++undecided_;
  error_chances_ += static_cast<uint64_t>(outcome.error_chance * kUnitsPerChance);
}

double ErrorTally::error_rate() const {
  return static_cast<double>(errors_) / static_cast<double>(queries_);
}

absl::Status ErrorTally::Check(const Comparison& comparison) const {
  if (queries_ == 0) return absl::OkStatus();
  if (3 * undecided_ > queries_) {
    return CannotTellApart(
        comparison,
        absl::StrFormat("tied distances leave it to the ids whether %d of %d queries are right",
                        undecided_, queries_));
  }
  const double expected_errors = static_cast<double>(error_chances_) / kUnitsPerChance;
  return CheckErrorRate(comparison, {.by_id = error_rate(),
                                     .at_random = expected_errors / static_cast<double>(queries_),
                                     .queries = queries_});
}

absl::Status CheckErrorRate(const Comparison& comparison, const ScorePair& rates) {
  return CheckShift(comparison, "error rate", rates, ErrorMargin(rates.queries));
}

// An AUC rests on a whole ranking for each query, so it is the steadier score.
absl::Status CheckAuc(const Comparison& comparison, const ScorePair& aucs) {
  return CheckShift(comparison, "AUC", aucs, ErrorMargin(aucs.queries) / 2);
}

}  // namespace warpkin::core
