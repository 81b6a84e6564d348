#pragma once

#include <array>
#include <deque>
#include <span>
#include <vector>

#include "core/knn/product_filter.h"
#include "core/knn/query_context.h"
#include "core/knn/top_k_collector.h"

namespace warpkin::core {

// One query of a BatchScan, with what has been found for it so far.
struct BatchQuery {
  BatchQuery(const Snapshot& snapshot, const SearchOptions& options, double max_distance,
             RowLimits limits)
      : collector(snapshot, options, max_distance, limits) {}

  QueryContext context;
  TopKCollector collector;
  SearchStats stats;
  // The superblocks of one segment that have been scanned already.
  const Segment* begun = nullptr;
  std::vector<int> scanned;
};

// SegmentScan for many queries at once. A lone query spends most of its time waiting for memory, so
// this reads each block once, for all the queries whose bounds reach it. One thread uses it.
//
// What LB_Keogh will read is fetched while later blocks are bounded. So a superblock's rows meet
// the forward bound at its end, and the reverse at the end of the next. Those that pass are pooled,
// and go through the rest of the cascade query by query.
//
// Under a lock-step measure, the queries for which the PAA prunes little take a matrix product in
// its place. The rows that this discards count for LB_Keogh, whose cost it computes.
class BatchScan {
 public:
  // Scans the selected rows of a large segment, and counts as SegmentScan does. The queries should
  // have a threshold. `cascade` serves them in turn.
  absl::Status Run(const Segment& segment, std::deque<BatchQuery>& queries,
                   const SearchOptions& options, Cascade& cascade, Job& job);

 private:
  // A query's state in the segment.
  struct Member {
    alignas(kVectorBytes) std::array<float, kBlockSize> bounds;
    BatchQuery* query;
    const Partition* partition;
    float threshold;       // In the units of bounds.
    int lane;              // Its place in the product, or -1.
    uint32_t superblocks;  // Those of the current kBlockSize that it has to scan.
    size_t visited;        // The rows of the current superblock that have passed their boxes.
    // The rows that have passed the PAA or the product, the forward LB_Keogh, and the reverse.
    std::vector<Candidate> fresh;
    std::vector<Candidate> forward;
    std::vector<Candidate> pooled;
    QuantizedQuery quantized;
    PaaQuery paa;
  };

  void Start(Member& member, BatchQuery& query);
  BlockTest TestOf(int member, uint32_t entries);
  std::span<BlockTest> Prune(const PaaTable& table, int block);
  void WantBlock(const PaaTable& table, int block);
  void WantRows(const Code* rows, size_t row_size, int block, uint32_t entries);
  void ChooseProduct();
  void SelectSuperblocks(int first);
  void ScanByPaa(int superblock);
  void ScanBlockByPaa(int block, int next_block);
  absl::Status ScanByProduct(int superblock, Job& job);
  void BoundForward(Member& member);
  static void BoundReverse(Member& member);
  absl::Status Advance(Member& member, bool last, Job& job);
  absl::Status Refine(Member& member, Job& job);

  const Segment* segment_ = nullptr;
  const SearchOptions* options_ = nullptr;
  Cascade* cascade_ = nullptr;
  std::vector<Member> members_;
  std::vector<BlockTest> tests_;
  std::array<std::vector<int>, kBlockSize> visitors_;  // For each block of the current superblock.
  std::vector<CodeRun> wanted_;                        // What to fetch during the next Prune.
  // For each block of the superblock before, the rows whose envelopes will be read.
  std::array<uint32_t, kBlockSize> awaiting_reverse_ = {};
  std::vector<Member*> lanes_;
  ProductFilter product_;
};

}  // namespace warpkin::core
