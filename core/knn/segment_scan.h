#pragma once

#include <vector>

#include "core/cascade/cascade.h"
#include "core/index/segment.h"
#include "core/knn/block_queue.h"
#include "core/knn/query_summary.h"

namespace warpkin::core {

// What a query searches of one segment.
struct SegmentPart {
  const Segment* segment = nullptr;
  Key first_key = 0;
  const RowSet* selected = nullptr;
  int left_out = -1;  // A selected row that is no candidate.
  // It has every `stripes`-th run of 32 blocks, from the `stripe`-th on.
  int stripe = 0;
  int stripes = 1;
  BlockQueue* blocks = nullptr;
  bool shared = false;  // Whether other threads take blocks too.
};

// The cascade's first stages, for collections: it skips blocks by their boxes and rows by their
// summaries, and feeds the rest to the cascade, the most promising blocks first.
class SegmentScan {
 public:
  // Counts what it discards by summary, and returns how many rows lay in the blocks that it
  // visited.
  absl::StatusOr<size_t> Run(const SegmentPart& part, const SearchOptions& options,
                             Cascade& cascade, SearchStats& report, Job& job);

 private:
  void RankBlocks(const SegmentPart& part, float limit, std::vector<Candidate>& blocks);
  size_t TakeBlocks(const SegmentPart& part, size_t rows, float limit);
  absl::StatusOr<size_t> Feed(std::span<Candidate> rows, size_t k, Cascade& cascade, Job& job);

  QuerySummary summary_;
  std::vector<BlockMask> masks_;
  std::vector<Candidate> rows_;
  RoughSort sort_;
};

}  // namespace warpkin::core
