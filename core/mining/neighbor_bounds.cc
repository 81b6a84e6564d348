#include "core/mining/neighbor_bounds.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

#include "common/status_macros.h"

namespace warpkin::core {
namespace {

constexpr int kLeastPartSize = 1'024;
constexpr size_t kMostHints = 8;
constexpr size_t kMostHubs = 512;
constexpr size_t kHubsAtOnce = 16;
constexpr Key kHubReach = 4;
// After the hints and the hubs, a scan takes the parts around its item, where the data is most like
// it.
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
  constexpr size_t kForOneChannel = size_t{8} << 20U;  // Most of it is for repeated shapes.
  constexpr size_t kPerScannedValue = 64;
  const size_t for_others = kPerScannedValue * (3 * kLeastPartSize + length) * (channels - 1);
  const size_t adjacent = size_t{5} * kAdjacentCount * sizeof(double) * length * channels;
  return kForOneChannel + for_others + adjacent;
}

absl::Status BoundRefiner::Refine(BoundedBlock& block, Beside beside, Ranked level, Effort effort,
                                  Job& job) {
  effort_ = effort;
  search_.comparison.window =
      effort == Effort::kLockStep ? Window::Radius(0) : context_.options.comparison.window;
  const auto open_item = [&] {
    const std::optional<Ranked> highest = block.Highest();
    const bool open = highest && *highest < level && !block.IsExact(highest->key);
    return open && !context_.done ? highest : std::nullopt;
  };
  for (size_t side = 0; side < beside.size(); ++side) {
    const std::optional<Ranked> item = open_item();
    if (!item || beside[side] == nullptr) continue;
    const Diagonals& facing = beside[side]->edges[1 - side];
    if (facing.bound >= item->bound || facing.shifts == block.edges[side].shifts) continue;
    const Key digest = Digest(facing.shifts);
    if (std::exchange(block.tried[side], digest) == digest) continue;
    WK_RETURN_IF_ERROR(Follow(block, facing.shifts, job));
  }
  while (const std::optional<Ranked> item = open_item()) {
    key_ = item->key;
    WK_RETURN_IF_ERROR(Scan(block, beside, level, job));
    if (held_.size() == context_.options.neighbor) {
      std::vector<Key> shifts(held_.size());
      std::ranges::transform(held_, shifts.begin(), [&](ScoredKey one) { return one.key - key_; });
      block.shifts[key_ - block.run.first] = shifts[0];
      WK_RETURN_IF_ERROR(Follow(block, shifts, job));
    }
    if (effort != Effort::kFull) break;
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
    block.shifts[i] = shifts[0];
  }
  for (const int side : {0, 1}) {
    const double bound = bounds[side == 0 ? 0 : block.run.count - 1];
    if (bound >= block.edges[side].bound) continue;
    block.edges[side].bound = bound;
    block.edges[side].shifts.assign(shifts.begin(), shifts.end());
  }
  return absl::OkStatus();
}

// Goes on with the scan of the item `key_`, until it comes after `level` or is exact.
absl::Status BoundRefiner::Scan(BoundedBlock& block, Beside beside, Ranked level, Job& job) {
  const size_t member = key_ - block.run.first;
  held_.clear();
  if (context_.crowded && !HasRoom()) {
    block.bounds[member] = BoundedBlock::kOut;
    return job.Poll();
  }
  worst_ = {.distance = block.bounds[member], .key = block.neighbors[member]};
  const Normalize normalize = context_.neighbors.normalize();
  PrepareItem(block.run, key_, normalize, pattern_.data);
  ResultCollector& collector = *this;
  scan_ = std::make_unique<SubsequenceScan>(search_, normalize, pattern_.view(), collector, stats_,
                                            scan_.get());
  SetHints(block, beside);
  for (const KeyRange hint : hints_) WK_RETURN_IF_ERROR(ScanKeys(hint, job));
  WK_RETURN_IF_ERROR(scan_->Finish(job));
  if (!Note(block, level)) return absl::OkStatus();
  if (effort_ != Effort::kFull) return ScanParts(block, level, job);

  const Key before = worst_.key;
  if (block.scanned[member] == 0) WK_RETURN_IF_ERROR(ScanHubs(block, level, job));
  if (Note(block, level)) WK_RETURN_IF_ERROR(ScanParts(block, level, job));
  if (worst_.key == before || worst_.key == BoundedBlock::kNoKey) return absl::OkStatus();
  std::erase_if(hubs_, [&](Key hub) { return Clash(hub, worst_.key, kHubReach); });
  if (hubs_.size() == kMostHubs) hubs_.pop_back();
  hubs_.insert(hubs_.begin(), worst_.key);
  return absl::OkStatus();
}

// Notes what the scan has found, and returns whether it should go on.
bool BoundRefiner::Note(BoundedBlock& block, Ranked level) const {
  const size_t member = key_ - block.run.first;
  block.bounds[member] = worst_.distance;
  if (effort_ != Effort::kLockStep) block.neighbors[member] = worst_.key;
  return Ranked{.bound = worst_.distance, .key = key_} < level && !context_.done;
}

absl::Status BoundRefiner::ScanHubs(BoundedBlock& block, Ranked level, Job& job) {
  constexpr size_t kItemsPerHub = 128;  // So they cost a small share of a whole scan.
  const size_t count = std::min(hubs_.size(), context_.neighbors.size() / kItemsPerHub);
  for (size_t first = 0; first < count && Note(block, level); first += kHubsAtOnce) {
    for (size_t i = first; i < std::min(first + kHubsAtOnce, count); ++i) {
      WK_RETURN_IF_ERROR(ScanKeys(Around(hubs_[i], kHubReach), job));
    }
    WK_RETURN_IF_ERROR(scan_->Finish(job));
  }
  return absl::OkStatus();
}

absl::Status BoundRefiner::ScanParts(BoundedBlock& block, Ranked level, Job& job) {
  const size_t member = key_ - block.run.first;
  const std::span<const ItemRun> parts = context_.parts;
  const size_t nearby = context_.own && parts.size() > 4 ? kNearbyParts.size() : 0;
  const size_t home = RunFrom(parts, key_);
  for (uint32_t step = block.scanned[member]; step < nearby + parts.size(); ++step) {
    const size_t part = step < nearby ? (home + parts.size() + kNearbyParts[step]) % parts.size()
                                      : context_.shuffled[(key_ + step) % parts.size()];
    WK_RETURN_IF_ERROR(ScanKeys({.first = parts[part].first, .end = parts[part].end()}, job));
    WK_RETURN_IF_ERROR(scan_->Finish(job));
    if (effort_ != Effort::kLockStep) block.scanned[member] = step + 1;
    if (!Note(block, level) || (effort_ != Effort::kFull && worst_.distance != kNoThreshold)) {
      return absl::OkStatus();
    }
  }
  return effort_ == Effort::kFull ? Settle(block, job) : absl::OkStatus();
}

// A warped match outlasts its diagonal: a little way on, its best start lies a few points to the
// side. So the hints are the starts around the diagonals of the nearest items.
void BoundRefiner::SetHints(const BoundedBlock& block, Beside beside) {
  const int length = context_.options.length;
  const Key reach = BandFor(context_.options.comparison, length, length).before + 1;
  hints_.clear();
  const auto add = [&](Key shift) {
    const Key key = key_ + shift;
    const auto holds = [&](KeyRange hint) { return hint.first <= key && key < hint.end; };
    if (shift == 0 || hints_.size() >= kMostHints || std::ranges::any_of(hints_, holds)) return;
    hints_.push_back(Around(key, reach));
  };
  const auto add_member = [&](int member) {
    const BoundedBlock* holder = &block;
    if (member < 0) holder = beside[0];
    if (member >= kAdjacentCount) holder = beside[1];
    if (holder != nullptr) add(holder->shifts[(member + kAdjacentCount) % kAdjacentCount]);
  };
  const auto member = static_cast<int>(key_ - block.run.first);
  for (int offset = 0; offset <= kAdjacentCount; ++offset) {
    add_member(member - offset);
    add_member(member + offset);
  }
}

// Scans the items among some keys that do not clash with `key_`.
absl::Status BoundRefiner::ScanKeys(KeyRange range, Job& job) {
  const std::span<const ItemRun> runs = context_.neighbors.runs();
  const KeyRange around =
      context_.own ? Around(key_, context_.spacing) : KeyRange{.first = 0, .end = 0};
  const std::array sides = {KeyRange{range.first, std::min(range.end, around.first)},
                            KeyRange{std::max(range.first, around.end), range.end}};
  for (const auto [first, end] : sides) {
    for (size_t i = RunFrom(runs, first); first < end && i < runs.size() && runs[i].first < end;
         ++i) {
      const ItemRun part =
          runs[i].Part(std::max(first, runs[i].first), std::min(end, runs[i].end()));
      WK_RETURN_IF_ERROR(scan_->Scan(*part.recording, part.start, part.count, part.first, job));
    }
  }
  return absl::OkStatus();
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
