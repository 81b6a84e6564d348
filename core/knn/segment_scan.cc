#include "core/knn/segment_scan.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "common/status_macros.h"

namespace warpkin::core {
namespace {

// Blocks are visited in growing rounds, so that the limit is tight before most are read.
constexpr size_t kFirstRoundRows = 1022;
constexpr size_t kRoundGrowth = 2;
constexpr size_t kSeedRows = 14;
constexpr size_t kMostRowsAtOnce = 8192;

// Threads that share a segment take small parts, so that they end at about the same time. The first
// is larger, to hold good seeds.
size_t RowsAtOnce(const SegmentPart& part, bool first) {
  if (!part.shared) return kMostRowsAtOnce;
  return std::clamp<size_t>(part.segment->size() / (first ? 4 : 32), 1, kMostRowsAtOnce / 8);
}

uint32_t CandidatesIn(const SegmentPart& part, int block) {
  uint32_t rows = part.selected->block(block);
  if (part.left_out >= 0 && part.left_out / kSummaryBlock == block) {
    rows &= ~(1U << (part.left_out % kSummaryBlock));
  }
  return rows;
}

}  // namespace

void SegmentScan::RankBlocks(const SegmentPart& part, float limit, std::vector<Candidate>& blocks) {
  const int count = part.segment->blocks();
  masks_.clear();
  for (int first = part.stripe * kSummaryBlock; first < count;
       first += part.stripes * kSummaryBlock) {
    uint32_t wanted = 0;
    for (int i = 0; i < std::min(kSummaryBlock, count - first); ++i) {
      wanted |= (part.selected->block(first + i) != 0 ? 1U : 0U) << i;
    }
    masks_.push_back({first / kSummaryBlock, wanted});
  }
  blocks.resize(masks_.size() * kSummaryBlock);
  blocks.resize(
      SiftSummaries(summary_.query(), part.segment->boxes().view(), masks_, limit, blocks.data()));
  sort_(blocks);
}

// Sets the masks to the next blocks within the limit that hold about `rows` candidates, and returns
// how many they hold.
size_t SegmentScan::TakeBlocks(const SegmentPart& part, size_t rows, float limit) {
  masks_.clear();
  size_t taken = 0;
  while (taken < rows && !part.blocks->spent()) {
    for (const Candidate block : part.blocks->Take((rows - taken - 1) / kSummaryBlock + 1)) {
      if (block.bound > limit) continue;
      masks_.push_back({block.index, CandidatesIn(part, block.index), block.bound});
      taken += std::popcount(masks_.back().entries);
    }
  }
  return taken;
}

// Returns how many of the rows reached the cascade. Until there is a limit, the most promising go
// ahead to set one, which spares most of the others their LB_Keogh.
absl::StatusOr<size_t> SegmentScan::Feed(std::span<Candidate> rows, size_t k, Cascade& cascade,
                                         Job& job) {
  size_t seeds = 0;
  if (std::isinf(cascade.LevelLimit()) && summary_.bounds() && rows.size() > kSeedRows + 2 * k) {
    seeds = kSeedRows + 2 * k;
    sort_(rows);
    WK_RETURN_IF_ERROR(cascade.Add(rows.first(seeds), job));
    WK_RETURN_IF_ERROR(cascade.Probe(job));
    rows = rows.subspan(seeds);
    const auto over = [limit = cascade.LevelLimit()](Candidate row) { return row.bound > limit; };
    rows = rows.first(rows.size() - std::ranges::remove_if(rows, over).size());
  }
  WK_RETURN_IF_ERROR(cascade.Add(rows, job));
  return seeds + rows.size();
}

absl::StatusOr<size_t> SegmentScan::Run(const SegmentPart& part, const SearchOptions& options,
                                        Cascade& cascade, SearchStats& report, Job& job) {
  if (part.blocks->spent()) return 0;
  const Segment& segment = *part.segment;
  cascade.Enter(segment.rows(), part.first_key);
  summary_.Start(cascade.levels(), segment.pieces(), cascade.pruning() == Pruning::kCascade);
  const auto limit = [&] { return summary_.Limit(cascade.LevelLimit()); };
  part.blocks->FillOnce([&](auto& blocks) { RankBlocks(part, limit(), blocks); });

  const size_t k = std::min<size_t>(options.k, segment.size());
  size_t visited = 0;
  for (size_t round_end = kFirstRoundRows + 2 * k; !part.blocks->spent();) {
    const size_t wanted = std::min(round_end - visited, RowsAtOnce(part, visited == 0));
    const size_t taken = TakeBlocks(part, wanted, limit());
    visited += taken;
    if (rows_.size() < taken) rows_.resize(taken);
    const size_t kept =
        SiftSummaries(summary_.query(), segment.summaries().view(), masks_, limit(), rows_.data());
    WK_ASSIGN_OR_RETURN(const size_t fed, Feed(std::span(rows_).first(kept), k, cascade, job));
    report.PrunedAt(Stage::kSummary) += taken - fed;
    if (visited >= round_end && !part.blocks->spent()) {
      WK_RETURN_IF_ERROR(cascade.Probe(job));
      round_end = visited * kRoundGrowth;
    }
  }
  WK_RETURN_IF_ERROR(cascade.Drain(job));
  return visited;
}

}  // namespace warpkin::core
