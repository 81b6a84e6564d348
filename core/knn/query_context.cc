#include "core/knn/query_context.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include "core/knn/top_k_collector.h"

namespace warpkin::core {

void QueryContext::Start(const Snapshot& snapshot, const Selection& selection, const Query& query,
                         int threads) {
  const Settings& settings = snapshot.settings();
  const int length = settings.ComparedLength(query.values.length());
  prepared_.channels = query.values.channels;
  prepared_.data.resize(static_cast<size_t>(length) * query.values.channels);
  Prepare(query.values, length, settings.normalize, prepared_.data);

  leaves_one_out_ = false;
  partitions_.clear();
  queues_.resize(selection.rows.size());
  for (size_t i = 0; i < selection.rows.size(); ++i) {
    if (selection.rows[i] == nullptr) continue;
    queues_[i].Reset();
    partitions_.push_back({.segment = snapshot.segments()[i].segment.get(),
                           .first_key = TopKCollector::FirstKeyOf(i),
                           .selected = selection.rows[i].get(),
                           .blocks = &queues_[i],
                           .shared = threads > 1});
  }
  if (query.left_out != nullptr) LeaveOut(*query.left_out);
  starts_ = 1;
  if (partitions_.size() > 1) Order();
  if (starts_ == 1 && threads > 1) SplitFirst(threads);
}

void QueryContext::LeaveOut(const Series& series) {
  for (Partition& partition : partitions_) {
    const std::optional<int> row = partition.segment->metadata().Find(series.id);
    if (!row || !partition.selected->Contains(*row)) continue;
    partition.left_out = *row;
    leaves_one_out_ = true;
    return;
  }
}

// Makes several partitions of a large first one, for threads to start in.
void QueryContext::SplitFirst(int threads) {
  constexpr int kLeastBlocks = 512;
  const int count = std::clamp(partitions_[0].segment->blocks() / kLeastBlocks, 1, threads);
  partitions_[0].count = count;
  for (int index = 1; index < count; ++index) {
    Partition partition = partitions_[0];
    partition.index = index;
    partition.blocks = &queues_.emplace_back();
    partitions_.insert(partitions_.begin() + index, partition);
  }
  starts_ = count;
}

// The first partition sets the threshold for the rest, so it is the one most like the query in
// magnitude and length, and of those the largest. Threads start in different partitions where they
// can, so that none waits while another ranks the blocks.
void QueryContext::Order() {
  const int magnitude = MagnitudeClass(ExtentOf(prepared_.data));
  const int length = prepared_.length();
  const auto misfit = [&](const Partition& partition) {
    const QuantizedRows& rows = partition.segment->rows();
    const int in_magnitude = partition.segment->scale_class().magnitude_class - magnitude;
    const int in_length = length - std::clamp(length, rows.shortest, rows.longest);
    return std::pair(std::abs(in_magnitude), std::abs(in_length));
  };
  std::ranges::sort(partitions_, {}, [&](const Partition& partition) {
    return std::pair(misfit(partition), partition.first_key);
  });
  starts_ = std::ranges::count_if(partitions_, [&](const Partition& partition) {
    return misfit(partition) == misfit(partitions_[0]) &&
           2 * partition.segment->size() > partitions_[0].segment->size();
  });
}

}  // namespace warpkin::core
