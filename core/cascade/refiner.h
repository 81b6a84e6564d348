#pragma once

#include <cstddef>
#include <vector>

#include "core/cascade/exact_runner.h"
#include "core/cascade/result_collector.h"
#include "core/cascade/search_stats.h"

namespace warpkin::core {

// The cascade's last stage: exact distances for the candidates that no bound could discard.
class Refiner {
 public:
  struct Finalist {
    Key key;
    int length;
    double floor;  // Its distance is at least this.
  };

  // Borrows the prepared query, the target and the report. Unless `abandons`, every distance is
  // computed to its end. `group` is how many distances are worth computing before a new look at
  // the limit.
  void Start(const Comparison& comparison, ValuesView query, bool abandons, size_t group,
             ResultCollector& target, SearchStats& report);

  void Add(const Finalist& finalist) { finalists_.push_back(finalist); }
  bool HasGroup() const { return finalists_.size() >= group_; }

  // Gives the target the distance of each finalist within its own limit, the most promising first.
  // Unless `all`, less than a group may be left waiting.
  absl::Status Flush(bool all, Job& job);

 private:
  double LimitFor(Key key) const { return abandons_ ? collector_->LimitFor(key) : kNoLimit; }
  bool IsOut(const Finalist& finalist) const;
  absl::Status Finish(std::span<const Finalist> group, Job& job);

  size_t group_ = 1;
  int channels_ = 1;
  bool abandons_ = true;
  ResultCollector* collector_ = nullptr;
  SearchStats* report_ = nullptr;
  std::vector<Finalist> finalists_;
  AlignedArray<double> prepared_;
  ExactRunner runner_;
};

}  // namespace warpkin::core
