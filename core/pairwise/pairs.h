#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/index/settings.h"

// Distances between given series. Values are as the user sent them and must have passed
// ValidateValues; `settings` says how to prepare them. Each distance has the very bits that a
// search returns for the pair, either way round.
namespace warpkin::core {

absl::StatusOr<double> Distance(const Settings& settings, const Comparison& comparison,
                                ValuesView a, ValuesView b, Job& job);

// Series laid out once, so that many others can be measured against them. Takes 8 bytes a point
// and borrows nothing. Thread-safe.
class DistanceColumns {
 public:
  static absl::StatusOr<DistanceColumns> Create(const Settings& settings,
                                                const Comparison& comparison,
                                                std::span<const ValuesView> columns, Job& job);

  // Sets out[i] to the distance from `row` to column `first` + i, on the calling thread.
  absl::Status Measure(ValuesView row, size_t first, std::span<double> out, Job& job) const;

  // The distances from each of `rows` to every column, as [row][column], on all threads.
  absl::StatusOr<std::vector<double>> Matrix(std::span<const ValuesView> rows, Job& job) const;

 private:
  struct Layout;
  explicit DistanceColumns(std::shared_ptr<const Layout> layout) : layout_(std::move(layout)) {}

  std::shared_ptr<const Layout> layout_;
};

}  // namespace warpkin::core
