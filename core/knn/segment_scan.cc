#include "core/knn/segment_scan.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "common/status_macros.h"

namespace warpkin::core {
namespace {

// The scan pauses to probe at growing intervals, so that the threshold is tight before most blocks
// are read. Both counts of rows grow by two for each result that is asked for.
constexpr size_t kRowsBeforeFirstProbe = 1022;
constexpr size_t kProbeIntervalGrowth = 2;
constexpr size_t kSeedRows = 14;  // Refined ahead of the others, to set a first threshold.
constexpr size_t kMostRowsAtOnce = 8192;

// Threads that share a segment take few rows at once, so that they end at about the same time. The
// first take is larger, to hold good seeds.
size_t RowsAtOnce(const Partition& partition, bool first) {
  if (!partition.shared) return kMostRowsAtOnce;
  const int share = partition.segment->size() / (first ? 4 : 32);
  return std::clamp<size_t>(share, 1, kMostRowsAtOnce / 8);
}

uint32_t CandidatesIn(const Partition& partition, int block) {
  uint32_t rows = partition.selected->block(block);
  if (partition.left_out >= 0 && partition.left_out / kBlockSize == block) {
    rows &= ~(1U << (partition.left_out % kBlockSize));
  }
  return rows;
}

}  // namespace

// Sets `blocks` to those whose bounding box is within the threshold, the most promising first.
void SegmentScan::RankBlocks(const Partition& partition, float threshold,
                             std::vector<Candidate>& blocks) {
  const int count = partition.segment->blocks();
  masks_.clear();
  for (int first = partition.index * kBlockSize; first < count;
       first += partition.count * kBlockSize) {
    uint32_t wanted = 0;
    for (int i = 0; i < std::min(kBlockSize, count - first); ++i) {
      const uint32_t has_rows = partition.selected->block(first + i) != 0 ? 1 : 0;
      wanted |= has_rows << i;
    }
    masks_.push_back({.block = first / kBlockSize, .entries = wanted});
  }
  blocks.resize(masks_.size() * kBlockSize);
  const Paa boxes = partition.segment->boxes().view();
  const size_t kept = PruneByPaa(paa_query_.view(), boxes, masks_, threshold, blocks.data());
  blocks.resize(kept);
  sort_(blocks);
}

// Sets the masks to the next blocks within the threshold that hold about `rows` candidates, and
// returns how many they hold.
size_t SegmentScan::TakeBlocks(const Partition& partition, size_t rows, float threshold) {
  masks_.clear();
  size_t taken = 0;
  while (taken < rows && !partition.blocks->spent()) {
    const size_t blocks_wanted = (rows - taken - 1) / kBlockSize + 1;
    for (const Candidate block : partition.blocks->Take(blocks_wanted)) {
      if (block.bound > threshold) continue;
      masks_.push_back({.block = block.index,
                        .entries = CandidatesIn(partition, block.index),
                        .bound = block.bound});
      taken += std::popcount(masks_.back().entries);
    }
  }
  return taken;
}

// Returns how many of the rows reached the cascade. Until there is a threshold, the most promising
// go ahead to set one, which spares most of the others their LB_Keogh.
absl::StatusOr<size_t> SegmentScan::Feed(std::span<Candidate> rows, size_t k, Cascade& cascade,
                                         Job& job) {
  size_t seeds = 0;
  if (std::isinf(cascade.BoundThreshold()) && paa_query_.gives_bounds() &&
      rows.size() > kSeedRows + 2 * k) {
    seeds = kSeedRows + 2 * k;
    sort_(rows);
    WK_RETURN_IF_ERROR(cascade.Add(rows.first(seeds), job));
    WK_RETURN_IF_ERROR(cascade.Probe(job));
    rows = rows.subspan(seeds);
    const float threshold = cascade.BoundThreshold();
    const auto is_out = [threshold](Candidate row) { return row.bound > threshold; };
    const size_t discarded = std::ranges::remove_if(rows, is_out).size();
    rows = rows.first(rows.size() - discarded);
  }
  WK_RETURN_IF_ERROR(cascade.Add(rows, job));
  return seeds + rows.size();
}

absl::StatusOr<size_t> SegmentScan::Run(const Partition& partition, const SearchOptions& options,
                                        Cascade& cascade, SearchStats& stats, Job& job) {
  if (partition.blocks->spent()) return 0;
  const Segment& segment = *partition.segment;
  cascade.Enter(segment.rows(), partition.first_key);
  paa_query_.Start(cascade.quantized_query(), segment.paa_layout(),
                   cascade.pruning() == Pruning::kCascade);
  const auto threshold = [&] { return paa_query_.Threshold(cascade.BoundThreshold()); };
  partition.blocks->FillOnce([&](auto& blocks) { RankBlocks(partition, threshold(), blocks); });

  const size_t k = std::min<size_t>(options.k, segment.size());
  size_t visited = 0;
  size_t next_probe = kRowsBeforeFirstProbe + 2 * k;
  while (!partition.blocks->spent()) {
    const size_t wanted = std::min(next_probe - visited, RowsAtOnce(partition, visited == 0));
    const size_t taken = TakeBlocks(partition, wanted, threshold());
    visited += taken;
    if (rows_.size() < taken) rows_.resize(taken);
    const size_t kept = PruneByPaa(paa_query_.view(), segment.paa_table().view(), masks_,
                                   threshold(), rows_.data());
    WK_ASSIGN_OR_RETURN(const size_t fed, Feed(std::span(rows_).first(kept), k, cascade, job));
    stats.PrunedAt(Stage::kPaa) += taken - fed;
    if (visited >= next_probe && !partition.blocks->spent()) {
      WK_RETURN_IF_ERROR(cascade.Probe(job));
      next_probe = visited * kProbeIntervalGrowth;
    }
  }
  WK_RETURN_IF_ERROR(cascade.Drain(job));
  return visited;
}

}  // namespace warpkin::core
