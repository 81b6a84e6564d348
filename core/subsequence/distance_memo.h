#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/cascade/result_collector.h"
#include "core/cascade/search_stats.h"
#include "core/subsequence/shape_table.h"

namespace warpkin::core {

// Remembers what the cascade has found out about each shape of subsequence (see ShapeTable), since
// no bound can tell masses of tied subsequences apart. It stands between the cascade and the
// collector. One thread uses it, run after run:
//
//   if Begin { until Next gives nothing { put those through the cascade to its end; Learn } }
class DistanceMemo final : public ResultCollector {
 public:
  // Borrows the collector and the stats.
  DistanceMemo(ValuesView pattern, Normalize normalize, ResultCollector& collector,
               SearchStats& stats);

  // Takes over the candidates of a run, as ShapeTable describes them, if their shapes seem to
  // repeat. The run's first position has the key `first_key`.
  bool Begin(ValuesView values, int first, std::span<const Candidate> candidates, Key first_key);

  // Settles the candidates that it can, and sets `unknown` to some that need the cascade: first one
  // of each shape, and then the rest.
  void Next(std::vector<Candidate>& unknown);

  // Notes what became of those.
  void Learn();

  // Counts a candidate whose distance is known, and gives it to the collector unless it is out.
  void Settle(Key key, double distance);

  double threshold() const override { return collector_.threshold(); }
  bool has_own_thresholds() const override { return collector_.has_own_thresholds(); }
  double ThresholdFor(Key key) const override { return collector_.ThresholdFor(key); }
  // A lost tie would say nothing about the candidate's shape.
  bool LosesTie(Key key, double distance) const override {
    return learning_.empty() && collector_.LosesTie(key, distance);
  }
  void Prepare(Key key, int length, std::span<double> out) const override {
    collector_.Prepare(key, length, out);
  }
  void Accept(Key key, double distance) override;

 private:
  // About one shape.
  struct Knowledge {
    double least = 0;  // Its distance is at least this.
    bool exact = false;
    bool learning = false;
  };

  bool IsOut(Key key, double least, double threshold) const;
  bool TrySettle(Key key, const Knowledge& known, double threshold);

  ResultCollector& collector_;
  SearchStats& stats_;
  ShapeTable table_;
  std::vector<Knowledge> knowledge_;  // By shape.

  // The present run.
  Key first_key_ = 0;
  bool first_round_ = false;
  std::vector<Candidate> open_;
  std::vector<uint32_t> shapes_;                 // Of the open candidates.
  absl::flat_hash_map<Key, uint32_t> learning_;  // The shapes of those in the cascade.
};

}  // namespace warpkin::core
