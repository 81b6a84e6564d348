#pragma once

#include <vector>

#include "core/cascade/cascade.h"
#include "core/cascade/paa_query.h"
#include "core/index/segment.h"
#include "core/knn/block_queue.h"

namespace warpkin::core {

// The blocks of one segment that a query searches, or an interleaved share of them. Borrows all
// that it points to.
struct Partition {
  // A bit for each row of the block that is a candidate.
  uint32_t CandidatesIn(int block) const {
    const bool has_left_out = left_out >= 0 && left_out / kBlockSize == block;
    return selected->block(block) & ~(has_left_out ? 1U << (left_out % kBlockSize) : 0);
  }
  size_t CountCandidatesIn(int superblock) const;

  const Segment* segment = nullptr;
  Key first_key = 0;
  const RowSet* selected = nullptr;
  int left_out = -1;  // A selected row that is no candidate.
  // The segment's superblocks are dealt in turn to `count` partitions. This is the `index`-th.
  int index = 0;
  int count = 1;
  BlockQueue* blocks = nullptr;
  bool shared = false;  // Whether other threads take blocks too.
};

// The cascade's first stages, for collections: it skips blocks by their bounding boxes and rows by
// their PAA, and feeds the rest to the cascade, the most promising blocks first. One thread uses
// it.
class SegmentScan {
 public:
  // Scans the partition. Like ScanNearest, it counts as candidates the rows of the blocks that it
  // visits, and counts those that it discards by PAA.
  absl::Status Run(const Partition& partition, size_t k, Cascade& cascade, SearchStats& stats,
                   Job& job);

  // Scans only the few superblocks whose centres are nearest to the query, which sets a good first
  // threshold. The partition must be the whole of a large segment.
  absl::Status ScanNearest(const Partition& partition, size_t k, Cascade& cascade,
                           SearchStats& stats, Job& job);

  // The superblocks that ScanNearest scanned, in ascending order.
  const std::vector<int>& nearest() const { return nearest_; }

 private:
  void Enter(const Partition& partition, Cascade& cascade);
  void ListSuperblocks(const Partition& partition, const PaaTable& table, float threshold);
  void RankBlocks(const Partition& partition, float threshold, std::vector<Candidate>& blocks);
  absl::Status ScanBlocks(const Partition& partition, size_t k, Cascade& cascade,
                          SearchStats& stats, Job& job);
  size_t TakeBlocks(const Partition& partition, size_t rows, float threshold);
  absl::StatusOr<size_t> Feed(std::span<Candidate> rows, size_t k, Cascade& cascade, Job& job);

  PaaQuery paa_query_;
  std::vector<Candidate> superblocks_;
  std::vector<int> nearest_;
  BlockQueue nearest_blocks_;
  std::vector<BlockMask> masks_;
  std::vector<Candidate> rows_;
  ApproximateSort sort_;
};

}  // namespace warpkin::core
