#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "core/measure/comparison.h"

// The rule that withholds a score which comes from ids breaking ties, and not from the measure.
// Each check is FAILED_PRECONDITION, with advice, for such a score.
namespace warpkin::core {

// How one query of a known class fares.
struct Outcome {
  static Outcome Decided(bool error) {
    return {.error = error, .undecided = false, .error_chance = error ? 1.0 : 0.0};
  }
  // For a query whose nearest series are `own` of its class and `others`, all equally near.
  static Outcome OfNearest(bool error, size_t own, size_t others);

  bool error = false;       // With ties broken by id.
  bool undecided = false;   // Whether it is right under one order of ties and wrong under another.
  double error_chance = 0;  // With ties broken at random.
};

// A sum of outcomes that is the same in whatever order they are added.
class ErrorTally {
 public:
  void Add(const Outcome& outcome);

  size_t queries() const { return queries_; }
  size_t errors() const { return errors_; }
  double error_rate() const;

  // Refuses if over a third of the queries are undecided, or as CheckErrorRate does.
  absl::Status Check(const Comparison& comparison) const;

  bool operator==(const ErrorTally&) const = default;

 private:
  size_t queries_ = 0;
  size_t errors_ = 0;
  size_t undecided_ = 0;
  uint64_t error_chances_ = 0;  // In units of 2^-20.
};

// A score over some queries, with ties broken by id and with ties broken at random.
struct ScorePair {
  double by_id = 0;
  double at_random = 0;
  size_t queries = 0;
};

// Both refuse a pair that differs by more than sampling noise would explain.
absl::Status CheckErrorRate(const Comparison& comparison, const ScorePair& rates);
absl::Status CheckAuc(const Comparison& comparison, const ScorePair& aucs);

}  // namespace warpkin::core
