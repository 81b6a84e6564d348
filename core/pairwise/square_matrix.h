#pragma once

#include <atomic>
#include <cstddef>
#include <span>
#include <vector>

#include "core/pairwise/pairs.h"

namespace warpkin::core {

// The distances among some series, row by row. If the rows are asked for once each and in about
// ascending order, a pair is computed once for both its ends. Thread-safe.
class SquareMatrix {
 public:
  // The most that it holds for so many series. Above a few thousand it holds nothing, and computes
  // each pair twice.
  static size_t MemoryBytes(size_t count);

  // Borrows both; `columns` is made of `series`.
  SquareMatrix(const DistanceColumns& columns, std::span<const ValuesView> series);

  // Sets `out` to a whole row, on the calling thread.
  absl::Status Row(size_t index, std::span<double> out, Job& job);

  // `count` rows from `first` on, as [row][column], on all threads.
  absl::StatusOr<std::vector<double>> Rows(size_t first, size_t count, Job& job);

 private:
  // A row from the diagonal on.
  struct Tail {
    std::vector<double> distances;
    std::atomic<bool> ready = false;
  };

  const DistanceColumns& columns_;
  std::span<const ValuesView> series_;
  std::vector<Tail> tails_;
};

}  // namespace warpkin::core
