#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <vector>

#include "core/index/selection.h"
#include "core/knn/search.h"
#include "core/knn/segment_scan.h"

namespace warpkin::core {

// What the threads on one query share. One object serves query after query.
class QueryContext {
 public:
  // Borrows the snapshot and the selection. Up to `threads` take part.
  void Start(const Snapshot& snapshot, const Selection& selection, const Query& query, int threads);

  ValuesView prepared() const { return prepared_.view(); }
  // Whether the query is itself among the selected series.
  bool leaves_one_out() const { return leaves_one_out_; }

  // The partitions with selected rows, in the order in which a thread searches them.
  size_t partition_count() const { return partitions_.size(); }
  const Partition& partition(size_t thread, size_t index) const {
    return partitions_[(index + thread % starts_) % partitions_.size()];
  }

  // The first partition of a segment with selected rows.
  const Partition& PartitionOf(const Segment& segment) const {
    return *std::ranges::find(partitions_, &segment, &Partition::segment);
  }

 private:
  void LeaveOut(const Series& series);
  void Order();
  void SplitFirst(int threads);

  Values prepared_;
  bool leaves_one_out_ = false;
  std::vector<Partition> partitions_;
  std::deque<BlockQueue> queues_;
  size_t starts_ = 1;  // So many of the first partitions are about equally good to start with.
};

}  // namespace warpkin::core
