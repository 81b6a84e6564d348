#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/cascade/cascade.h"
#include "core/mining/free_items.h"
#include "core/mining/pair_pool.h"

namespace warpkin::core {

// What the threads of one join share. Borrows everything.
struct JoinContext {
  const TubeIndex& index;
  const FreeItems& free;
  const Comparison& comparison;
  Normalize normalize;
  PairPool& pool;

  // How many pairs of free items two blocks make, those that clash included.
  uint64_t PairsOf(int a, int b) const {
    const uint64_t count = free.CountIn(a);
    return a == b ? count * (count - 1) / 2 : count * free.CountIn(b);
  }
};

// A block that the tubes could not tell from the query's, and the least cost of their cores.
struct NearBlock {
  int block;
  double core_cost;
};

// Takes the pairs of items from near blocks through the cascade, and into the pool. The query's
// members are its queries, and the other blocks' its rows. One thread uses it.
class PairRefiner final : private ResultCollector {
 public:
  // Borrows both.
  PairRefiner(const JoinContext& context, SearchStats& stats);

  static size_t MemoryBytes(int length, int channels);

  absl::Status Refine(int query, std::span<const NearBlock> blocks, Job& job);

 private:
  absl::Status AddRows(int query, NearBlock near, Job& job);
  void QuantizeRows();
  absl::Status Flush(int query, Job& job);
  std::span<double> Row(size_t row) {
    return std::span(prepared_).subspan(row * query_.size(), query_.size());
  }

  // The cascade's keys are the numbers of rows.
  double threshold() const override { return context_.pool.threshold(); }
  bool LosesTie(Key key, double distance) const override;
  void Prepare(Key key, int length, std::span<double> out) const override;
  void Accept(Key key, double distance) override;

  const JoinContext& context_;
  SearchStats& stats_;
  SearchOptions options_;
  Cascade cascade_;
  AlignedArray<double> end_costs_;

  Key query_key_ = 0;
  std::vector<double> query_;                       // Prepared.
  std::vector<std::vector<Candidate>> candidates_;  // For each member of the query's block.

  size_t capacity_;
  std::vector<Key> keys_;  // Of the rows.
  std::vector<double> prepared_;
  QuantizedRows rows_;
  AlignedArray<Code> codes_;
  AlignedArray<Code> scratch_;
};

}  // namespace warpkin::core
