#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/kernel/adjacent.h"
#include "core/mining/anomalies.h"
#include "core/mining/items.h"
#include "core/subsequence/subsequence_scan.h"

// Upper bounds on the distances from subsequences to their j-th neighbours.
//
// Any j items so far apart that no item clashes with two give such a bound, since each is a
// neighbour or clashes with a nearer one. A scan finds them for one item. Shifted, they serve the
// items beside it nearly as well, and such a diagonal costs far less than a scan. A scan stops as
// soon as the bound is low enough, so it starts where success is likeliest.
namespace warpkin::core {

// An item and its bound. The lesser comes first among the anomalies.
struct Ranked {
  double bound = 0;
  Key key = 0;

  bool operator==(const Ranked&) const = default;
  bool operator<(const Ranked& other) const {
    return bound != other.bound ? bound > other.bound : key < other.key;
  }
};

// What to add to an item's key for those of j items that bound it, and the bound that they gave.
struct Diagonals {
  std::vector<Key> shifts;
  double bound = kNoThreshold;
};

// Up to kAdjacentCount items at consecutive starts.
struct BoundedBlock {
  static constexpr double kOut = -1;  // The bound of an item that can be no anomaly.
  static constexpr uint32_t kExact = std::numeric_limits<uint32_t>::max();
  static constexpr Key kNoKey = std::numeric_limits<Key>::max();

  explicit BoundedBlock(const ItemRun& items);

  // The item with the highest bound, unless all are out.
  std::optional<Ranked> Highest() const;
  bool IsExact(Key key) const { return scanned[key - run.first] == kExact; }

  ItemRun run;
  std::array<double, kAdjacentCount> bounds;
  std::array<Key, kAdjacentCount> neighbors;          // At its bound, if a scan has met one.
  std::array<uint32_t, kAdjacentCount> scanned = {};  // The steps of its scan so far, or kExact.
  std::array<Key, kAdjacentCount> shifts = {};        // Of a diagonal that gave its bound, or 0.
  std::array<Diagonals, 2> edges;  // The best so far for its first item, and for its last.
  std::array<Key, 2> tried = {};  // Sums up the latest diagonals from before it, and from after it.
};

// The blocks before and after one. Either may be null.
using Beside = std::array<const BoundedBlock*, 2>;

enum class Effort : uint8_t {
  kLockStep,  // One short scan at most, with a radius of 0. No window gives greater distances.
  kShort,     // One short scan at most.
  kFull,
};

// What the threads of one search share. Borrows the items and the options.
struct NeighborContext {
  NeighborContext(const Items& neighbor_items, const AnomalyOptions& anomaly_options);

  const Items& neighbors;
  const AnomalyOptions& options;
  Key spacing;
  bool own;                        // Whether the neighbours are from the items' own collection.
  std::vector<ItemRun> parts;      // The neighbours, cut up for scans.
  std::vector<uint32_t> shuffled;  // Indices of the parts.
  bool crowded = false;            // Whether the spacing may leave an item too few neighbours.
  std::atomic<bool> done = false;
};

// Lowers the bounds of blocks. One thread uses it.
class BoundRefiner final : private ResultCollector {
 public:
  // Borrows the context.
  explicit BoundRefiner(const NeighborContext& context);

  static size_t MemoryBytes(int length, int channels);

  const SearchStats& stats() const { return stats_; }

  // Works on the block's highest item for as long as that is inexact and comes before `level`.
  absl::Status Refine(BoundedBlock& block, Beside beside, Ranked level, Effort effort, Job& job);

 private:
  absl::Status Follow(BoundedBlock& block, std::span<const Key> shifts, Job& job);
  absl::Status RaiseToDiagonal(const BoundedBlock& block, Key shift,
                               std::span<double, kAdjacentCount> bounds, Job& job);
  void Load(const ItemRun& run, int lane, AdjacentSubsequences& out);
  absl::Status Scan(BoundedBlock& block, Beside beside, Ranked level, Job& job);
  void SetHints(const BoundedBlock& block, Beside beside);
  bool Note(BoundedBlock& block, Ranked level) const;
  absl::Status ScanHubs(BoundedBlock& block, Ranked level, Job& job);
  absl::Status ScanParts(BoundedBlock& block, Ranked level, Job& job);
  absl::Status ScanKeys(KeyRange range, Job& job);
  absl::Status Settle(BoundedBlock& block, Job& job);
  std::vector<KeyRange> Candidates() const;
  bool HasRoom() const;

  double threshold() const override { return worst_.distance; }
  bool LosesTie(Key key, double distance) const override {
    return ScoredKey{distance, key} > worst_;
  }
  void Prepare(Key key, int length, std::span<double> out) const override;
  void Accept(Key key, double distance) override;

  const NeighborContext& context_;
  Effort effort_ = Effort::kFull;
  SearchOptions search_;
  SearchStats stats_;

  Key loaded_ = BoundedBlock::kNoKey;  // The first item that `own_` holds.
  AdjacentSubsequences own_;
  AdjacentSubsequences others_;
  std::vector<double> points_;
  AlignedArray<double> scratch_;

  // The neighbours that hints did not lead to, the latest first. A few items are near to many.
  std::vector<Key> hubs_;

  // The scan of one item.
  Key key_ = 0;
  Values pattern_;
  std::unique_ptr<SubsequenceScan> scan_;
  std::vector<KeyRange> hints_;
  std::vector<ScoredKey> held_;  // Up to j, far apart.
  ScoredKey worst_ = {};         // The item's bound, and the neighbour that gave it.
};

}  // namespace warpkin::core
