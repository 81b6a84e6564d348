#include "core/knn/segment_scan.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "common/status_macros.h"

namespace warpkin::core {
namespace {

// The scan pauses to probe at growing intervals, so that the threshold is tight before most blocks
// are read. Both counts of rows grow by two for each result that is asked for.
constexpr size_t kRowsBeforeFirstProbe = 1022;
constexpr size_t kProbeIntervalGrowth = 2;
constexpr size_t kSeedRows = 14;  // Refined ahead of the others, to set a first threshold.
constexpr size_t kMostRowsAtOnce = 8192;

// How many rows ScanNearest takes at least, and from what size on a lone query starts with it.
constexpr size_t kNearestRows = 768;
constexpr size_t kNearestRowsPerResult = 8;
constexpr int kRowsWorthAHeadStart = 32768;

// Threads that share a segment take few rows at once, so that they end at about the same time. The
// first take is larger, to hold good seeds.
size_t RowsAtOnce(const Partition& partition, bool first) {
  if (!partition.shared) return kMostRowsAtOnce;
  const int share = partition.segment->size() / (first ? 4 : 32);
  return std::clamp<size_t>(share, 1, kMostRowsAtOnce / 8);
}

}  // namespace

size_t Partition::CountCandidatesIn(int superblock) const {
  const int end = std::min(segment->blocks(), (superblock + 1) * kBlockSize);
  size_t rows = 0;
  for (int block = superblock * kBlockSize; block < end; ++block) {
    rows += std::popcount(CandidatesIn(block));
  }
  return rows;
}

void SegmentScan::Enter(const Partition& partition, Cascade& cascade) {
  cascade.Enter(partition.segment->rows(), partition.first_key);
  paa_query_.Start(cascade.quantized_query(), partition.segment->paa_layout(),
                   cascade.pruning() == Pruning::kCascade, /*stored=*/true);
}

// Sets the superblocks to those of the partition whose entry in `table` is within the threshold.
void SegmentScan::ListSuperblocks(const Partition& partition, const PaaTable& table,
                                  float threshold) {
  const int count = partition.segment->superblocks();
  superblocks_.clear();
  if (partition.segment->is_large()) {
    masks_.clear();
    for (int i = 0; i * kBlockSize < count; ++i) masks_.push_back({.block = i, .entries = ~0U});
    superblocks_.resize(masks_.size() * kBlockSize);
    superblocks_.resize(
        PruneByPaa(paa_query_.view(), table.view(), masks_, threshold, superblocks_.data()));
  } else {
    for (int i = 0; i < count; ++i) superblocks_.push_back({.bound = 0, .index = i});
  }
  std::erase_if(superblocks_, [&](Candidate one) {
    return one.index >= count || one.index % partition.count != partition.index;
  });
}

// Sets `blocks` to those of the listed superblocks whose bounding box is within the threshold, the
// most promising first.
void SegmentScan::RankBlocks(const Partition& partition, float threshold,
                             std::vector<Candidate>& blocks) {
  const int count = partition.segment->blocks();
  masks_.clear();
  for (const Candidate superblock : superblocks_) {
    const int first = superblock.index * kBlockSize;
    uint32_t wanted = 0;
    for (int i = 0; i < std::min(kBlockSize, count - first); ++i) {
      const uint32_t has_rows = partition.selected->block(first + i) != 0 ? 1 : 0;
      wanted |= has_rows << i;
    }
    masks_.push_back({.block = superblock.index, .entries = wanted});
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
                        .entries = partition.CandidatesIn(block.index),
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

absl::Status SegmentScan::ScanNearest(const Partition& partition, size_t k, Cascade& cascade,
                                      SearchStats& stats, Job& job) {
  Enter(partition, cascade);
  ListSuperblocks(partition, partition.segment->centres(), std::numeric_limits<float>::infinity());
  sort_(superblocks_);
  const size_t wanted =
      kNearestRows + kNearestRowsPerResult * std::min<size_t>(k, partition.segment->size());
  nearest_.clear();
  for (size_t rows = 0; rows < wanted && nearest_.size() < superblocks_.size();) {
    nearest_.push_back(superblocks_[nearest_.size()].index);
    rows += partition.CountCandidatesIn(nearest_.back());
  }
  superblocks_.resize(nearest_.size());
  std::ranges::sort(nearest_);

  Partition share = partition;
  share.blocks = &nearest_blocks_;
  const float threshold = paa_query_.Threshold(cascade.BoundThreshold());
  nearest_blocks_.Reset();
  nearest_blocks_.FillOnce([&](auto& blocks) { RankBlocks(share, threshold, blocks); });
  return ScanBlocks(share, k, cascade, stats, job);
}

absl::Status SegmentScan::Run(const Partition& partition, size_t k, Cascade& cascade,
                              SearchStats& stats, Job& job) {
  if (partition.blocks->spent()) return absl::OkStatus();
  const Segment& segment = *partition.segment;
  Enter(partition, cascade);
  nearest_.clear();
  // Without a threshold every block would have to be ranked.
  if (segment.size() >= kRowsWorthAHeadStart && !partition.shared && paa_query_.gives_bounds() &&
      std::isinf(cascade.BoundThreshold())) {
    WK_RETURN_IF_ERROR(ScanNearest(partition, k, cascade, stats, job));
  }
  partition.blocks->FillOnce([&](auto& blocks) {
    const float threshold = paa_query_.Threshold(cascade.BoundThreshold());
    ListSuperblocks(partition, segment.superboxes(), threshold);
    std::erase_if(superblocks_,
                  [&](Candidate one) { return std::ranges::binary_search(nearest_, one.index); });
    RankBlocks(partition, threshold, blocks);
  });
  return ScanBlocks(partition, k, cascade, stats, job);
}

absl::Status SegmentScan::ScanBlocks(const Partition& partition, size_t k, Cascade& cascade,
                                     SearchStats& stats, Job& job) {
  const Segment& segment = *partition.segment;
  const auto threshold = [&] { return paa_query_.Threshold(cascade.BoundThreshold()); };
  k = std::min<size_t>(k, segment.size());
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
  stats.candidates += visited;
  return cascade.Drain(job);
}

}  // namespace warpkin::core
