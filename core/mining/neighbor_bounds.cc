#include "core/mining/neighbor_bounds.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

#include "common/status_macros.h"

namespace warpkin::core {
namespace {

constexpr int kLeastPartSize = 1'024;
// A scan begins with the parts around its item, where the data is most like it.
constexpr std::array kNearbyParts = {0, 1, -1};

// Never 0.
Key Digest(std::span<const Key> shifts) {
  return 2 * std::accumulate(shifts.begin(), shifts.end(), Key{0}) + 1;
}

// The most items that do not clash.
size_t RoomIn(std::span<const KeyRange> ranges, Key spacing) {
  size_t room = 0;
  for (const auto [first, end] : ranges) room += (end - first + spacing - 1) / spacing;
  return room;
}

bool IsZero(const AdjacentSubsequences& subsequences, int start) {
  const size_t size = static_cast<size_t>(subsequences.length()) * subsequences.channels();
  for (size_t i = 0; i < size; ++i) {
    if (subsequences.points()[i * kAdjacentCount + start] != 0) return false;
  }
  return true;
}

}  // namespace

BoundedBlock::BoundedBlock(const ItemRun& items) : run(items) {
  bounds.fill(kNoThreshold);
  neighbors.fill(kNoKey);
}

std::optional<Ranked> BoundedBlock::Highest() const {
  const auto* const highest = std::max_element(bounds.data(), bounds.data() + run.count);
  if (*highest == kOut) return std::nullopt;
  return Ranked{.bound = *highest, .key = run.first + (highest - bounds.data())};
}

NeighborContext::NeighborContext(const Items& neighbor_items, const AnomalyOptions& anomaly_options)
    : neighbors(neighbor_items),
      options(anomaly_options),
      spacing(SpacingOfKeys(options.spacing, options.length)),
      own(!options.reference || options.reference->recordings == nullptr),
      parts(neighbors.Cut(std::max(kLeastPartSize, options.length))),
      shuffled(parts.size()),
      crowded(RoomIn(neighbors.ClearOf({}, spacing), spacing) < options.neighbor + 2) {
  std::iota(shuffled.begin(), shuffled.end(), 0);
  std::ranges::shuffle(shuffled, std::minstd_rand(shuffled.size()));
}

BoundRefiner::BoundRefiner(const NeighborContext& context)
    : context_(context), search_{.comparison = context.options.comparison} {
  pattern_.channels = context.neighbors.channels();
  pattern_.data.resize(static_cast<size_t>(context.options.length) * pattern_.channels);
}

size_t BoundRefiner::MemoryBytes(int length, int channels) {
  constexpr size_t kForAnyScan = size_t{8} << 20U;  // Most of it is for repeated shapes.
  return kForAnyScan + size_t{5} * kAdjacentCount * sizeof(double) * length * channels;
}

absl::Status BoundRefiner::Refine(BoundedBlock& block, const std::array<Diagonals, 2>& beside,
                                  Ranked level, bool hasty, Job& job) {
  const auto is_open = [&](std::optional<Ranked> highest) {
    return highest && *highest < level && !block.IsExact(highest->key) && !context_.done;
  };
  for (size_t side = 0; side < beside.size(); ++side) {
    const std::optional<Ranked> highest = block.Highest();
    if (!is_open(highest) || beside[side].bound >= highest->bound) continue;
    const Key digest = Digest(beside[side].shifts);
    if (std::exchange(block.tried[side], digest) == digest) continue;
    if (beside[side].shifts == block.edges[side].shifts) continue;
    WK_RETURN_IF_ERROR(Follow(block, beside[side].shifts, job));
  }
  for (std::optional<Ranked> highest = block.Highest(); highest && is_open(highest);
       highest = block.Highest()) {
    WK_RETURN_IF_ERROR(Scan(block, highest->key, level, hasty, job));
    if (held_.size() == context_.options.neighbor) {
      std::vector<Key> shifts(held_.size());
      std::ranges::transform(held_, shifts.begin(), [&](ScoredKey one) { return one.key - key_; });
      WK_RETURN_IF_ERROR(Follow(block, shifts, job));
    }
    if (hasty) break;
  }
  return absl::OkStatus();
}

// Prepares a run's items in the lanes from `lane` on. Its end points stand in around them.
void BoundRefiner::Load(const ItemRun& run, int lane, AdjacentSubsequences& out) {
  const int length = context_.options.length;
  const size_t size = length + kAdjacentCount - 1;
  const size_t count = length + run.count - 1;
  points_.resize(size * pattern_.channels);
  for (int channel = 0; channel < pattern_.channels; ++channel) {
    const std::span<double> all = std::span(points_).subspan(channel * size, size);
    run.recording->Read(channel, run.start, all.subspan(lane, count));
    std::ranges::fill(all.first(lane), all[lane]);
    std::ranges::fill(all.subspan(lane + count), all[lane + count - 1]);
  }
  out.Prepare({points_, pattern_.channels}, length, context_.neighbors.normalize());
}

// Raises each of `bounds` to its item's distance along a diagonal; to infinity where that has none.
absl::Status BoundRefiner::RaiseToDiagonal(const BoundedBlock& block, Key shift,
                                           std::span<double, kAdjacentCount> bounds, Job& job) {
  // Keys wrap around, so a diagonal may begin before 0. It never clashes, as a scan found it.
  const Key origin = block.run.first + shift;
  const Key first = origin + kAdjacentCount < origin ? 0 : origin;
  const Key end = origin + block.run.count;
  const std::span<const ItemRun> runs = context_.neighbors.runs();
  const size_t index = RunFrom(runs, first);
  if (index == runs.size() || runs[index].first >= end || end - first > kAdjacentCount) {
    std::ranges::fill(bounds, kNoThreshold);
    return absl::OkStatus();
  }
  const ItemRun others =
      runs[index].Part(std::max(first, runs[index].first), std::min(end, runs[index].end()));
  const auto lane = static_cast<int>(others.first - origin);
  if (std::exchange(loaded_, block.run.first) != block.run.first) Load(block.run, 0, own_);
  Load(others, lane, others_);
  std::array<double, kAdjacentCount> distances;
  WK_RETURN_IF_ERROR(
      AdjacentDistances(search_.comparison, own_, others_, distances, scratch_, job));
  for (int i = 0; i < kAdjacentCount; ++i) {
    const bool paired = lane <= i && i < lane + others.count;
    bounds[i] = paired ? std::max(bounds[i], distances[i]) : kNoThreshold;
  }
  const int length = context_.options.length;
  stats_.completed += others.count;
  stats_.cells_computed +=
      others.count * BandFor(search_.comparison, length, length).Cells(length, length);
  return job.Poll();
}

absl::Status BoundRefiner::Follow(BoundedBlock& block, std::span<const Key> shifts, Job& job) {
  std::array<double, kAdjacentCount> bounds = {};
  for (const Key shift : shifts) WK_RETURN_IF_ERROR(RaiseToDiagonal(block, shift, bounds, job));
  for (int i = 0; i < block.run.count; ++i) {
    if (bounds[i] >= block.bounds[i] || block.scanned[i] == BoundedBlock::kExact) continue;
    // A scan knows the distances from a flat item without the recurrence and its rounding.
    const double bound = IsZero(own_, i) ? bounds[i] * (1 + 1e-9) : bounds[i];
    if (bound >= block.bounds[i]) continue;
    block.bounds[i] = bound;
    block.neighbors[i] = BoundedBlock::kNoKey;
  }
  for (const int side : {0, 1}) {
    const double bound = bounds[side == 0 ? 0 : block.run.count - 1];
    if (bound >= block.edges[side].bound) continue;
    block.edges[side].bound = bound;
    block.edges[side].shifts.assign(shifts.begin(), shifts.end());
  }
  return absl::OkStatus();
}

// Goes on with an item's scan, until it comes after `level` or is exact.
absl::Status BoundRefiner::Scan(BoundedBlock& block, Key key, Ranked level, bool hasty, Job& job) {
  const size_t member = key - block.run.first;
  const std::span<const ItemRun> parts = context_.parts;
  key_ = key;
  held_.clear();
  if (context_.crowded && !HasRoom()) {
    block.bounds[member] = BoundedBlock::kOut;
    return job.Poll();
  }
  worst_ = {.distance = block.bounds[member], .key = block.neighbors[member]};
  const Normalize normalize = context_.neighbors.normalize();
  PrepareItem(block.run, key, normalize, pattern_.data);
  ResultCollector& collector = *this;
  scan_ = std::make_unique<SubsequenceScan>(search_, normalize, pattern_.view(), collector, stats_,
                                            scan_.get());
  const size_t nearby = context_.own && parts.size() > 4 ? kNearbyParts.size() : 0;
  const size_t home = RunFrom(parts, key);
  uint32_t& step = block.scanned[member];
  while (step < nearby + parts.size()) {
    const size_t part = step < nearby ? (home + parts.size() + kNearbyParts[step]) % parts.size()
                                      : context_.shuffled[(key + step) % parts.size()];
    WK_RETURN_IF_ERROR(ScanPart(parts[part], job));
    ++step;
    block.bounds[member] = worst_.distance;
    block.neighbors[member] = worst_.key;
    const bool passed = !(Ranked{.bound = worst_.distance, .key = key} < level);
    if (passed || (hasty && worst_.distance != kNoThreshold) || context_.done) {
      return absl::OkStatus();
    }
  }
  return Settle(block, job);
}

absl::Status BoundRefiner::ScanPart(const ItemRun& part, Job& job) {
  const KeyRange around =
      context_.own ? Around(key_, context_.spacing) : KeyRange{.first = 0, .end = 0};
  const std::array sides = {KeyRange{part.first, std::min(part.end(), around.first)},
                            KeyRange{std::max(part.first, around.end), part.end()}};
  for (const auto [first, end] : sides) {
    if (first >= end) continue;
    const ItemRun side = part.Part(first, end);
    WK_RETURN_IF_ERROR(scan_->Scan(*side.recording, side.start, side.count, side.first, job));
  }
  return scan_->Finish(job);
}

// Makes the bound of an item exact, whose scan has met every candidate.
absl::Status BoundRefiner::Settle(BoundedBlock& block, Job& job) {
  const size_t member = key_ - block.run.first;
  const AnomalyOptions& options = context_.options;
  block.scanned[member] = BoundedBlock::kExact;
  if (options.neighbor == 1) {
    if (block.neighbors[member] == BoundedBlock::kNoKey) block.bounds[member] = BoundedBlock::kOut;
    return absl::OkStatus();
  }
  const SearchOptions search{.comparison = options.comparison,
                             .k = options.neighbor,
                             .max_distance = block.bounds[member]};
  WK_ASSIGN_OR_RETURN(const std::vector<ItemMatch> matches,
                      context_.neighbors.Match(pattern_.view(), Candidates(), search,
                                               options.spacing, stats_, job));
  block.bounds[member] = BoundedBlock::kOut;
  if (matches.size() < options.neighbor) return absl::OkStatus();
  block.bounds[member] = matches.back().distance;
  block.neighbors[member] = context_.neighbors.KeyOf(matches.back().item);
  return absl::OkStatus();
}

std::vector<KeyRange> BoundRefiner::Candidates() const {
  return context_.neighbors.ClearOf({&key_, context_.own ? 1U : 0U}, context_.spacing);
}

bool BoundRefiner::HasRoom() const {
  return RoomIn(Candidates(), context_.spacing) >= context_.options.neighbor;
}

void BoundRefiner::Prepare(Key key, int /*length*/, std::span<double> out) const {
  context_.neighbors.Prepare(key, out);
}

void BoundRefiner::Accept(Key key, double distance) {
  const ScoredKey found{.distance = distance, .key = key};
  if (found > worst_) return;
  const auto too_near = [&](ScoredKey held) {
    return Clash(held.key, key, 2 * context_.spacing - 1);
  };
  const auto rivals = std::ranges::count_if(held_, too_near);
  if (rivals > 1) return;
  const size_t wanted = context_.options.neighbor;
  if (rivals == 1) {
    ScoredKey& rival = *std::ranges::find_if(held_, too_near);
    rival = std::min(rival, found);
  } else if (held_.size() == wanted) {
    *std::ranges::max_element(held_) = found;
  } else {
    held_.push_back(found);
  }
  if (held_.size() == wanted) worst_ = std::ranges::max(held_);
}

}  // namespace warpkin::core
