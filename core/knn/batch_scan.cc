#include "core/knn/batch_scan.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "common/status_macros.h"

namespace warpkin::core {
namespace {

constexpr size_t kMostPooled = 128;  // Enough to fill the cascade's lanes.
// So many rows of one superblock, or so many codes, go to the cascade at once. It polls the job,
// and leaves out the bounds that do not pay.
constexpr size_t kManyRows = 256;
constexpr size_t kManyCodes = size_t{1} << 18U;
constexpr size_t kMembersBetweenPolls = 16;

constexpr size_t kMostFetchedOfARow = 512;  // The CPU follows a longer one by itself.

// A query takes the product if so large a share of sampled rows passes its PAA bound. The product
// costs as much for one query as for a panel, so the shares must also add up to enough.
constexpr int kSampledBlocks = 32;
constexpr double kShareWorthAProduct = 0.04;
constexpr double kSharesWorthAPanel = 2;

// The bit of an entry within its block.
uint32_t Bit(int entry) { return 1U << (entry % kBlockSize); }

// A bit for each of `count` entries that lies in the block.
uint32_t EntriesIn(int block, int count) {
  return ~0U >> std::max((block + 1) * kBlockSize - count, 0);
}

}  // namespace

absl::Status BatchScan::Run(const Segment& segment, std::deque<BatchQuery>& queries,
                            const SearchOptions& options, Cascade& cascade, Job& job) {
  segment_ = &segment;
  options_ = &options;
  cascade_ = &cascade;
  members_.resize(queries.size());
  for (size_t i = 0; i < queries.size(); ++i) {
    Start(members_[i], queries[i]);
    WK_RETURN_IF_ERROR(job.Poll());
  }
  ChooseProduct();
  awaiting_reverse_.fill(0);

  for (int superblock = 0; superblock < segment.superblocks(); ++superblock) {
    if (superblock % kBlockSize == 0) SelectSuperblocks(superblock);
    ScanByPaa(superblock);
    WK_RETURN_IF_ERROR(ScanByProduct(superblock, job));
    awaiting_reverse_.fill(0);
    for (size_t i = 0; i < members_.size(); ++i) {
      if (i % kMembersBetweenPolls == 0) WK_RETURN_IF_ERROR(job.Poll());
      WK_RETURN_IF_ERROR(Advance(members_[i], superblock + 1 == segment.superblocks(), job));
    }
  }
  return absl::OkStatus();
}

void BatchScan::Start(Member& member, BatchQuery& query) {
  member.query = &query;
  member.partition = &query.context.PartitionOf(*segment_);
  member.lane = -1;
  member.visited = 0;
  member.fresh.clear();
  member.forward.clear();
  member.pooled.clear();
  for (auto* rows : {&member.fresh, &member.forward, &member.pooled}) rows->reserve(kMostPooled);
  const double threshold = query.collector.threshold();
  member.quantized.Start(options_->comparison, query.context.prepared(), segment_->rows(),
                         /*tight=*/true, threshold);
  member.paa.Start(member.quantized, segment_->paa_layout(), /*wanted=*/true, /*stored=*/true);
  member.threshold = member.quantized.scale().Threshold(threshold, segment_->rows().longest);
}

BlockTest BatchScan::TestOf(int member, uint32_t entries) {
  Member& one = members_[member];
  return {.query = &one.paa.view(),
          .bounds = one.bounds.data(),
          .threshold = one.paa.Threshold(one.threshold),
          .entries = entries,
          .owner = member};
}

// The tests that have entries within their thresholds.
std::span<BlockTest> BatchScan::Prune(const PaaTable& table, int block) {
  const size_t count = PruneBlockByPaa(table.view(), block, tests_, wanted_);
  wanted_.clear();
  return std::span(tests_).first(count);
}

void BatchScan::WantBlock(const PaaTable& table, int block) {
  const Paa all = table.view();
  const size_t size = static_cast<size_t>(segment_->paa_layout().count()) * kBlockSize;
  wanted_.emplace_back(all.points.low + block * size, size);
  if (all.points.high != all.points.low) wanted_.emplace_back(all.points.high + block * size, size);
  if (!members_[0].paa.view().reads_envelopes()) return;
  wanted_.emplace_back(all.envelope.low + block * size, size);
  wanted_.emplace_back(all.envelope.high + block * size, size);
}

void BatchScan::WantRows(const Code* rows, size_t row_size, int block, uint32_t entries) {
  for (; entries != 0; entries &= entries - 1) {
    const int row = block * kBlockSize + std::countr_zero(entries);
    wanted_.emplace_back(rows + row * row_size, std::min(row_size, kMostFetchedOfARow));
  }
}

void BatchScan::ChooseProduct() {
  lanes_.clear();
  const MeasureTraits& traits = options_->comparison.measure.traits();
  const QuantizedRows& rows = segment_->rows();
  if (!traits.lock_step || rows.shortest != rows.longest) return;
  std::vector<double> shares(members_.size());
  const int step = segment_->blocks() / kSampledBlocks;
  for (int sample = 0; sample < kSampledBlocks; ++sample) {
    tests_.clear();
    for (int i = 0; i < std::ssize(members_); ++i) tests_.push_back(TestOf(i, ~0U));
    for (const BlockTest& test : Prune(segment_->paa_table(), sample * step)) {
      shares[test.owner] += std::popcount(test.entries) / double{kSampledBlocks * kBlockSize};
    }
  }
  double total = 0;
  float highest = 0;
  for (size_t i = 0; i < members_.size(); ++i) {
    if (shares[i] < kShareWorthAProduct || std::isinf(members_[i].threshold)) continue;
    lanes_.push_back(&members_[i]);
    total += shares[i];
    highest = std::max(highest, members_[i].threshold);
  }
  if (total < kSharesWorthAPanel) lanes_.clear();
  if (lanes_.empty()) return;

  product_.Start(traits.pair, rows, static_cast<int>(lanes_.size()), highest);
  for (int lane = 0; lane < std::ssize(lanes_); ++lane) {
    Member& member = *lanes_[lane];
    member.lane = lane;
    product_.SetQuery(lane, member.quantized.points());
    product_.SetThreshold(lane, member.threshold);
  }
}

// Sets which of the kBlockSize superblocks from `first` on each member has to scan.
void BatchScan::SelectSuperblocks(int first) {
  const int block = first / kBlockSize;
  tests_.clear();
  for (int i = 0; i < std::ssize(members_); ++i) {
    uint32_t wanted = EntriesIn(block, segment_->superblocks());
    if (const BatchQuery& query = *members_[i].query; query.begun == segment_) {
      for (const int scanned : query.scanned) {
        if (scanned / kBlockSize == block) wanted &= ~Bit(scanned);
      }
    }
    tests_.push_back(TestOf(i, wanted));
    members_[i].superblocks = 0;
  }
  for (const BlockTest& test : Prune(segment_->superboxes(), block)) {
    members_[test.owner].superblocks = test.entries;
  }
}

void BatchScan::ScanByPaa(int superblock) {
  const int first = superblock * kBlockSize;
  const uint32_t blocks = EntriesIn(superblock, segment_->blocks());
  tests_.clear();
  for (int i = 0; i < std::ssize(members_); ++i) {
    if (members_[i].lane >= 0 || (members_[i].superblocks & Bit(superblock)) == 0) continue;
    tests_.push_back(TestOf(i, blocks));
  }
  uint32_t wanted = 0;
  if (superblock + 1 < segment_->superblocks()) WantBlock(segment_->boxes(), superblock + 1);
  for (const BlockTest& test : Prune(segment_->boxes(), superblock)) {
    wanted |= test.entries;
    for (uint32_t entries = test.entries; entries != 0; entries &= entries - 1) {
      visitors_[std::countr_zero(entries)].push_back(test.owner);
    }
  }
  while (wanted != 0) {
    const int block = first + std::countr_zero(wanted);
    wanted &= wanted - 1;
    // With no block left, this is the first of the next superblock.
    const int next_block = first + std::countr_zero(wanted);
    ScanBlockByPaa(block, std::min(next_block, segment_->blocks() - 1));
  }
}

void BatchScan::ScanBlockByPaa(int block, int next_block) {
  std::vector<int>& visitors = visitors_[block % kBlockSize];
  tests_.clear();
  const uint32_t selected = members_[0].partition->selected->block(block);
  const int selected_count = std::popcount(selected);
  for (const int visitor : visitors) {
    Member& member = members_[visitor];
    const uint32_t entries = member.partition->CandidatesIn(block);
    if (entries == 0) continue;
    member.visited += entries == selected ? selected_count : selected_count - 1;
    tests_.push_back(TestOf(visitor, entries));
  }
  visitors.clear();
  const QuantizedRows& rows = segment_->rows();
  WantBlock(segment_->paa_table(), next_block);
  WantRows(rows.envelopes, 2 * rows.row_size(), block - kBlockSize,
           awaiting_reverse_[block % kBlockSize]);
  uint32_t passed = 0;
  for (const BlockTest& test : Prune(segment_->paa_table(), block)) {
    passed |= test.entries;
    for (uint32_t entries = test.entries; entries != 0; entries &= entries - 1) {
      const int entry = std::countr_zero(entries);
      members_[test.owner].fresh.push_back(
          {.bound = test.bounds[entry], .index = block * kBlockSize + entry});
    }
  }
  WantRows(rows.values, rows.row_size(), block, passed);
}

absl::Status BatchScan::ScanByProduct(int superblock, Job& job) {
  const auto scans = [&](const Member* one) { return (one->superblocks & Bit(superblock)) != 0; };
  if (std::ranges::none_of(lanes_, scans)) return absl::OkStatus();
  Partition common = *lanes_[0]->partition;
  common.left_out = -1;
  const size_t selected_count = common.CountCandidatesIn(superblock);
  for (Member* member : lanes_) {
    const int left_out = member->partition->left_out;
    const bool has_left_out = left_out >= 0 && left_out / (kBlockSize * kBlockSize) == superblock;
    if (scans(member)) member->visited += has_left_out ? selected_count - 1 : selected_count;
  }
  const auto keep = [&](int lane, int row) {
    Member* member = lanes_[lane];
    if (!scans(member) || row == member->partition->left_out) return;
    member->fresh.push_back({.bound = 0, .index = row});
  };
  const RowSet& selected = *common.selected;
  const int end = std::min(segment_->blocks(), (superblock + 1) * kBlockSize);
  for (int block = superblock * kBlockSize; block < end; ++block) {
    if (selected.block(block) == 0) continue;
    const bool fetch_next = block + 1 < segment_->blocks() && selected.block(block + 1) == ~0U;
    product_.Scan(block, selected.block(block), fetch_next, keep);
    WK_RETURN_IF_ERROR(job.Poll());
  }
  return absl::OkStatus();
}

void BatchScan::BoundForward(Member& member) {
  const size_t kept = member.quantized.PruneByKeogh(member.fresh, member.threshold);
  member.query->stats.PrunedAt(Stage::kKeogh) += member.fresh.size() - kept;
  member.fresh.resize(kept);
  std::swap(member.fresh, member.forward);
  if (!member.quantized.reversible() || !member.quantized.envelopes_fit()) return;
  for (const Candidate row : member.forward) {
    awaiting_reverse_[row.index / kBlockSize % kBlockSize] |= Bit(row.index);
  }
}

void BatchScan::BoundReverse(Member& member) {
  if (member.forward.empty()) return;
  if (member.quantized.reversible()) {
    const size_t kept = member.quantized.PruneByReverseKeogh(member.forward, member.threshold);
    member.query->stats.PrunedAt(Stage::kKeoghReverse) += member.forward.size() - kept;
    member.forward.resize(kept);
  }
  member.pooled.insert(member.pooled.end(), member.forward.begin(), member.forward.end());
  member.forward.clear();
}

// At the end of a superblock, takes the member's rows one stage on, or after the last to the end.
absl::Status BatchScan::Advance(Member& member, bool last, Job& job) {
  if (member.visited == 0 && member.forward.empty() && !last) return absl::OkStatus();
  SearchStats& stats = member.query->stats;
  const size_t fresh = member.fresh.size();
  stats.candidates += member.visited;
  stats.PrunedAt(member.lane >= 0 ? Stage::kKeogh : Stage::kPaa) += member.visited - fresh;
  member.visited = 0;
  BoundReverse(member);
  if (fresh >= kManyRows || fresh * segment_->rows().row_size() >= kManyCodes) {
    return Refine(member, job);
  }
  if (fresh > 0) BoundForward(member);
  if (last) BoundReverse(member);
  if (member.pooled.size() < (last ? 1 : kMostPooled)) return absl::OkStatus();
  return Refine(member, job);
}

// Takes the member's fresh and pooled rows through the cascade, which lowers its threshold.
absl::Status BatchScan::Refine(Member& member, Job& job) {
  BatchQuery& query = *member.query;
  cascade_->Start(*options_, Pruning::kCascade, query.context.prepared(), query.collector,
                  query.stats);
  cascade_->Enter(segment_->rows(), member.partition->first_key);
  cascade_->Pool(member.pooled);
  WK_RETURN_IF_ERROR(cascade_->Add(member.fresh, job));
  WK_RETURN_IF_ERROR(cascade_->Drain(job));
  WK_RETURN_IF_ERROR(cascade_->Finish(job));
  member.fresh.clear();
  member.pooled.clear();
  member.threshold = cascade_->BoundThreshold();
  if (member.lane >= 0) product_.SetThreshold(member.lane, member.threshold);
  return absl::OkStatus();
}

}  // namespace warpkin::core
