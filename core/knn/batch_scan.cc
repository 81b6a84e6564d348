#include "core/knn/batch_scan.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "common/status_macros.h"

namespace warpkin::core {
namespace {

// Rows wait in growing numbers: few while the threshold may still be poor, and then enough to fill
// the cascade's lanes.
constexpr size_t kFirstWaiting = 128;
constexpr size_t kMostWaiting = 1024;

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
    Member& member = members_[i];
    member.query = &queries[i];
    member.partition = &queries[i].context.PartitionOf(segment);
    member.lane = -1;
    member.visited = 0;
    member.most_waiting = queries[i].begun == &segment ? kFirstWaiting : kMostWaiting;
    member.waiting.clear();
    Enter(member);
    member.paa.Start(cascade.quantized_query(), segment.paa_layout(), /*wanted=*/true);
    member.threshold = cascade.BoundThreshold();
    WK_RETURN_IF_ERROR(job.Poll());
  }
  WK_RETURN_IF_ERROR(ChooseProduct(job));

  for (int superblock = 0; superblock < segment.superblocks(); ++superblock) {
    if (superblock % kBlockSize == 0) SelectSuperblocks(superblock);
    ScanByPaa(superblock);
    WK_RETURN_IF_ERROR(ScanByProduct(superblock, job));
    const bool last = superblock + 1 == segment.superblocks();
    for (Member& member : members_) {
      if (!last && member.waiting.size() < member.most_waiting) continue;
      WK_RETURN_IF_ERROR(Refine(member, job));
    }
    WK_RETURN_IF_ERROR(job.Poll());
  }
  return absl::OkStatus();
}

void BatchScan::Enter(const Member& member) {
  BatchQuery& query = *member.query;
  cascade_->Start(*options_, Pruning::kCascade, query.context.prepared(), query.collector,
                  query.stats);
  cascade_->Enter(segment_->rows(), member.partition->first_key);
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
std::span<BlockTest> BatchScan::Prune(const PaaTable& table, int block, int next_block) {
  return std::span(tests_).first(PruneBlockByPaa(table.view(), block, next_block, tests_));
}

absl::Status BatchScan::ChooseProduct(Job& job) {
  lanes_.clear();
  const MeasureTraits& traits = options_->comparison.measure.traits();
  const QuantizedRows& rows = segment_->rows();
  if (!traits.lock_step || rows.shortest != rows.longest) return absl::OkStatus();
  std::vector<double> shares(members_.size());
  const int step = segment_->blocks() / kSampledBlocks;
  for (int sample = 0; sample < kSampledBlocks; ++sample) {
    tests_.clear();
    for (int i = 0; i < std::ssize(members_); ++i) tests_.push_back(TestOf(i, ~0U));
    for (const BlockTest& test : Prune(segment_->paa_table(), sample * step, sample * step)) {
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
  if (lanes_.empty()) return absl::OkStatus();

  product_.Start(traits.pair, rows, static_cast<int>(lanes_.size()), highest);
  for (int lane = 0; lane < std::ssize(lanes_); ++lane) {
    Member& member = *lanes_[lane];
    member.lane = lane;
    Enter(member);
    product_.SetQuery(lane, cascade_->quantized_query().points());
    product_.SetThreshold(lane, member.threshold);
    WK_RETURN_IF_ERROR(job.Poll());
  }
  return absl::OkStatus();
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
  for (const BlockTest& test : Prune(segment_->superboxes(), block, block)) {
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
  const int next = std::min(superblock + 1, segment_->superblocks() - 1);
  for (const BlockTest& test : Prune(segment_->boxes(), superblock, next)) {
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
  for (const BlockTest& test : Prune(segment_->paa_table(), block, next_block)) {
    for (uint32_t entries = test.entries; entries != 0; entries &= entries - 1) {
      const int entry = std::countr_zero(entries);
      members_[test.owner].waiting.push_back(
          {.bound = test.bounds[entry], .index = block * kBlockSize + entry});
    }
  }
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
    member->waiting.push_back({.bound = 0, .index = row});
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

// Takes the member's waiting rows through the cascade, which lowers its threshold.
absl::Status BatchScan::Refine(Member& member, Job& job) {
  SearchStats& stats = member.query->stats;
  stats.candidates += member.visited;
  stats.PrunedAt(member.lane >= 0 ? Stage::kKeogh : Stage::kPaa) +=
      member.visited - member.waiting.size();
  member.visited = 0;
  if (member.waiting.empty()) return absl::OkStatus();
  Enter(member);
  WK_RETURN_IF_ERROR(cascade_->Add(member.waiting, job));
  WK_RETURN_IF_ERROR(cascade_->Drain(job));
  WK_RETURN_IF_ERROR(cascade_->Finish(job));
  member.waiting.clear();
  member.most_waiting = std::min(2 * member.most_waiting, kMostWaiting);
  member.threshold = cascade_->BoundThreshold();
  if (member.lane >= 0) product_.SetThreshold(member.lane, member.threshold);
  return absl::OkStatus();
}

}  // namespace warpkin::core
