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
  const Segment* segment = nullptr;
  Key first_key = 0;
  const RowSet* selected = nullptr;
  int left_out = -1;  // A selected row that is no candidate.
  // The segment's runs of 32 blocks are dealt in turn to `count` partitions. This is the
  // `index`-th.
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
  // Counts what it discards by PAA, and returns how many rows lay in the blocks that it
  // visited.
  absl::StatusOr<size_t> Run(const Partition& partition, const SearchOptions& options,
                             Cascade& cascade, SearchStats& stats, Job& job);

 private:
  void RankBlocks(const Partition& partition, float threshold, std::vector<Candidate>& blocks);
  size_t TakeBlocks(const Partition& partition, size_t rows, float threshold);
  absl::StatusOr<size_t> Feed(std::span<Candidate> rows, size_t k, Cascade& cascade, Job& job);

  PaaQuery paa_query_;
  std::vector<BlockMask> masks_;
  std::vector<Candidate> rows_;
  ApproximateSort sort_;
};

}  // namespace warpkin::core
