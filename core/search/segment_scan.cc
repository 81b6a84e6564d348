#include "core/search/segment_scan.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/base/status_macros.h"

namespace warpkin::core {
namespace {

// Blocks are visited in growing rounds, so that the limit is tight before most are read.
constexpr size_t kFirstRoundRows = 1022;
constexpr size_t kRoundGrowth = 2;
constexpr size_t kSeedRows = 14;
constexpr size_t kMostRowsAtOnce = 8192;
constexpr size_t kMostSharedRowsAtOnce = 1024;  // So that threads end at about the same time.

uint32_t CandidatesIn(const SegmentPart& part, int block) {
  uint32_t rows = part.selected->block(block);
  if (part.left_out >= 0 && part.left_out / kSummaryBlock == block) {
    rows &= ~(1U << (part.left_out % kSummaryBlock));
  }
  return rows;
}

}  // namespace

// The cost of a gap is convex, so the gap between two means bounds the mean of the gaps.
SummaryQuery SegmentScan::Summarize(const Segment& segment, const Comparison& comparison,
                                    const LevelQuery& levels) {
  const Pieces& pieces = segment.pieces();
  const int stride = segment.rows().longest;
  const bool both_ways = levels.envelopes_fit() && levels.reversible();
  auto& [low, high, lower, upper] = means_;
  pieces.Summarize(levels.envelope().low, stride, lower.data());
  pieces.Summarize(levels.envelope().high, stride, upper.data());
  if (both_ways) pieces.Summarize(levels.points(), stride, low.data());
  high = low;
  // Means are rounded down, so two of them may be a level farther apart than the true ones.
  for (size_t i = 0; i < low.size(); ++i) {
    for (Level* end : {&low[i], &lower[i]}) *end = std::max<Level>(*end, 1) - 1;
    for (Level* end : {&high[i], &upper[i]}) ++*end;
  }
  const bool absolute = comparison.measure.traits().pair == PairCost::kAbsolute;
  return {.pair = absolute ? PairCost::kAbsolute : PairCost::kSquared,
          .pieces = pieces.count(),
          .weight = static_cast<float>(pieces.width()),
          .both_ways = both_ways,
          .summary = {{low.data(), high.data()}, {lower.data(), upper.data()}}};
}

void SegmentScan::RankBlocks(const SegmentPart& part, const SummaryQuery& query, float limit,
                             std::vector<Candidate>& blocks) {
  const int count = part.segment->blocks();
  masks_.clear();
  for (int first = 0; first < count; first += kSummaryBlock) {
    uint32_t wanted = 0;
    for (int i = 0; i < std::min(kSummaryBlock, count - first); ++i) {
      wanted |= (part.selected->block(first + i) != 0 ? 1U : 0U) << i;
    }
    masks_.push_back({first / kSummaryBlock, wanted});
  }
  blocks.resize(count);
  blocks.resize(SiftSummaries(query, part.segment->boxes().view(), masks_, limit, blocks.data()));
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
      masks_.push_back({block.index, CandidatesIn(part, block.index)});
      taken += std::popcount(masks_.back().entries);
    }
  }
  return taken;
}

absl::StatusOr<size_t> SegmentScan::Run(const SegmentPart& part, const SearchOptions& options,
                                        Key first_key, Cascade& cascade, Report& report, Job& job) {
  const Segment& segment = *part.segment;
  cascade.Enter(segment.rows(), first_key);
  SummaryQuery query = Summarize(segment, options.comparison, cascade.levels());
  if (cascade.pruning() != Pruning::kCascade) query.pieces = 0;
  // A skip costs the same however far the point lies, so for such measures means only set the
  // order.
  const bool prunes = !options.comparison.measure.traits().skips();
  const auto limit = [&] {
    return prunes ? cascade.LevelLimit() : std::numeric_limits<float>::infinity();
  };
  part.blocks->FillOnce([&](auto& blocks) { RankBlocks(part, query, limit(), blocks); });

  const size_t k = std::min<size_t>(options.k, segment.size());
  const size_t most_rows = part.shared ? kMostSharedRowsAtOnce : kMostRowsAtOnce;
  size_t visited = 0;
  for (size_t round_end = kFirstRoundRows + 2 * k; !part.blocks->spent();) {
    const size_t taken = TakeBlocks(part, std::min(round_end - visited, most_rows), limit());
    visited += taken;
    if (rows_.size() < taken) rows_.resize(taken);
    std::span rows = std::span(rows_).first(
        SiftSummaries(query, segment.summaries().view(), masks_, limit(), rows_.data()));
    size_t fed = 0;
    if (const size_t seeds = kSeedRows + 2 * k;
        std::isinf(cascade.LevelLimit()) && query.pieces > 0 && rows.size() > seeds) {
      // A limit from the most promising rows spares most others from LB_Keogh.
      sort_(rows);
      WK_RETURN_IF_ERROR(cascade.Add(rows.first(fed = seeds), job));
      WK_RETURN_IF_ERROR(cascade.Probe(job));
      rows = rows.subspan(seeds);
      const auto over = [limit = limit()](Candidate row) { return row.bound > limit; };
      rows = rows.first(rows.size() - std::ranges::remove_if(rows, over).size());
    }
    report.PrunedAt(Stage::kSummary) += taken - fed - rows.size();
    WK_RETURN_IF_ERROR(cascade.Add(rows, job));
    if (visited >= round_end && !part.blocks->spent()) {
      WK_RETURN_IF_ERROR(cascade.Probe(job));
      round_end = visited * kRoundGrowth;
    }
  }
  WK_RETURN_IF_ERROR(cascade.Drain(job));
  return visited;
}

}  // namespace warpkin::core
