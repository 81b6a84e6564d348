#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace warpkin::core {

// Where a candidate can be discarded, in the order in which it meets them.
enum class Stage : uint8_t { kBlock, kPaa, kKeogh, kKeoghReverse, kAbandoned };
// The stages' names in the API.
inline constexpr std::array kStageNames = {"block", "summary", "lb_keogh", "lb_keogh_reverse",
                                           "early_abandon"};

// What a search did. Each candidate is pruned at one stage or completed.
struct SearchStats {
  uint64_t candidates = 0;
  std::array<uint64_t, kStageNames.size()> pruned = {};  // Indexed like kStageNames.
  uint64_t completed = 0;
  uint64_t cells_computed = 0;
  uint64_t cells_full = 0;  // The cells of every candidate's whole matrix, without a band.

  uint64_t& PrunedAt(Stage stage) { return pruned[static_cast<size_t>(stage)]; }

  SearchStats& operator+=(const SearchStats& other) {
    candidates += other.candidates;
    for (size_t i = 0; i < pruned.size(); ++i) pruned[i] += other.pruned[i];
    completed += other.completed;
    cells_computed += other.cells_computed;
    cells_full += other.cells_full;
    return *this;
  }
};

}  // namespace warpkin::core
