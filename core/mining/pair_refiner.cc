#include "core/mining/pair_refiner.h"

#include <algorithm>

#include "common/status_macros.h"
#include "core/kernel/envelope.h"

namespace warpkin::core {
namespace {

size_t RowCapacity(size_t values) { return std::clamp<size_t>((1U << 16U) / values, 8, 256); }

}  // namespace

PairRefiner::PairRefiner(const JoinContext& context, SearchStats& stats)
    : context_(context), stats_(stats), options_{.comparison = context.comparison} {
  const TubeLayout& layout = context.index.layout();
  const int length = layout.points - layout.members + 1;
  end_costs_.Reserve(static_cast<size_t>(layout.members) * layout.members);
  query_.resize(static_cast<size_t>(length) * layout.channels);
  candidates_.resize(layout.members);
  capacity_ = RowCapacity(query_.size());
  rows_ = {.channels = layout.channels,
           .shortest = length,
           .longest = length,
           .envelope_radius = BandFor(context.comparison, length, length).before};
}

size_t PairRefiner::MemoryBytes(int length, int channels) {
  const size_t values = static_cast<size_t>(length) * channels;
  // The cascade's lanes take as much again as 32 rows.
  return (RowCapacity(values) + kMaxLanes) * values * (sizeof(double) + 3 * sizeof(Code));
}

absl::Status PairRefiner::Refine(int query, std::span<const NearBlock> blocks, Job& job) {
  for (const NearBlock near : blocks) WK_RETURN_IF_ERROR(AddRows(query, near, job));
  return Flush(query, job);
}

// Makes a row of each member that is in a pair whose ends leave room for the core's cost.
absl::Status PairRefiner::AddRows(int query, NearBlock near, Job& job) {
  const FreeItems& free = context_.free;
  const ItemRun& own = context_.index.blocks()[query];
  const ItemRun& other = context_.index.blocks()[near.block];
  const TubeTable table = context_.index.TableFor(threshold());
  EndCosts(table, query, near.block, end_costs_.data());
  uint64_t pruned = context_.PairsOf(query, near.block);
  for (int j = 0; j < other.count; ++j) {
    if (!free.Has(near.block, j)) continue;
    const uint64_t before = pruned;
    for (int i = 0; i < (near.block == query ? j : own.count); ++i) {
      const double least = near.core_cost + end_costs_.data()[i * table.layout.members + j];
      if (least > table.most_cost || !free.Has(query, i)) continue;
      if (Clash(own.first + i, other.first + j, free.spacing())) continue;
      candidates_[i].push_back({.bound = 0, .index = static_cast<int>(keys_.size())});
      --pruned;
    }
    if (pruned == before) continue;
    prepared_.resize(std::max(prepared_.size(), (keys_.size() + 1) * query_.size()));
    PrepareItem(other, other.first + j, context_.normalize, Row(keys_.size()));
    keys_.push_back(other.first + j);
    if (keys_.size() == capacity_) WK_RETURN_IF_ERROR(Flush(query, job));
  }
  stats_.PrunedAt(Stage::kAbandoned) += pruned;
  return absl::OkStatus();
}

void PairRefiner::QuantizeRows() {
  const size_t size = query_.size();
  const auto length = static_cast<size_t>(rows_.longest);
  std::vector<Extent> extents(rows_.channels);
  for (size_t row = 0; row < keys_.size(); ++row) {
    for (size_t channel = 0; channel < extents.size(); ++channel) {
      const Extent extent = ExtentOf(Row(row).subspan(channel * length, length));
      extents[channel] = row == 0 ? extent : extents[channel].Union(extent);
    }
  }
  rows_.quantizers = ChannelQuantizers::Over(extents);
  Code* const values = codes_.Reserve(3 * capacity_ * size);
  Code* const envelopes = values + capacity_ * size;
  rows_.values = values;
  rows_.envelopes = envelopes;
  const Band band{.before = rows_.envelope_radius, .after = rows_.envelope_radius};
  for (size_t row = 0; row < keys_.size(); ++row) {
    for (size_t channel = 0; channel < extents.size(); ++channel) {
      Code* const codes = values + row * size + channel * length;
      Code* const lower = envelopes + 2 * row * size + channel * length;
      Quantize(Row(row).subspan(channel * length, length), rows_.quantizers[channel], codes);
      Envelope<Code>({codes, length}, band, rows_.longest, lower, lower + size, scratch_);
    }
  }
}

absl::Status PairRefiner::Flush(int query, Job& job) {
  if (keys_.empty()) return absl::OkStatus();
  QuantizeRows();
  const ItemRun& own = context_.index.blocks()[query];
  for (int member = 0; member < own.count; ++member) {
    if (candidates_[member].empty()) continue;
    query_key_ = own.first + member;
    PrepareItem(own, query_key_, context_.normalize, query_);
    cascade_.Start(options_, Pruning::kCascade, {query_, rows_.channels}, *this, stats_);
    cascade_.Enter(rows_, 0);
    WK_RETURN_IF_ERROR(cascade_.Add(candidates_[member], job));
    WK_RETURN_IF_ERROR(cascade_.Drain(job));
    WK_RETURN_IF_ERROR(cascade_.Finish(job));
    candidates_[member].clear();
  }
  keys_.clear();
  return absl::OkStatus();
}

bool PairRefiner::LosesTie(Key key, double distance) const {
  return ItemPair::Of(distance, query_key_, keys_[key]) > context_.pool.Worst();
}

void PairRefiner::Prepare(Key key, int /*length*/, std::span<double> out) const {
  std::copy_n(&prepared_[key * query_.size()], query_.size(), out.begin());
}

void PairRefiner::Accept(Key key, double distance) {
  context_.pool.Offer(ItemPair::Of(distance, query_key_, keys_[key]));
}

}  // namespace warpkin::core
