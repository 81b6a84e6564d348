#include "core/mining/anomalies.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <queue>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/mining/neighbor_bounds.h"
#include "core/mining/pair_pool.h"
#include "core/mining/progress_meter.h"

namespace warpkin::core {
namespace {

constexpr size_t kBlocksInASweep = 128;
constexpr size_t kSampledBlocks = 64;
constexpr double kLockStepAllowance = 1.5;
constexpr double kShareOfSweeps = 0.3;
constexpr Ranked kLast = {.bound = BoundedBlock::kOut};

// Every item has an upper bound on its distance, and the highest is lowered until it is exact. Then
// it is the next anomaly. Most items never need more than the bound from a first sweep.
class AnomalySearch {
 public:
  AnomalySearch(const Items& items, const Items& neighbors, const AnomalyOptions& options)
      : context_(neighbors, options), meter_(options.progress) {
    const std::vector<ItemRun> runs = items.Cut(kAdjacentCount);
    blocks_ = std::vector<BoundedBlock>(runs.begin(), runs.end());
  }

  absl::Status Run(Anomalies& result, Job& job) {
    std::vector<std::unique_ptr<BoundRefiner>> refiners(job.AvailableThreads());
    for (auto& refiner : refiners) refiner = std::make_unique<BoundRefiner>(context_);
    WK_ASSIGN_OR_RETURN(const Ranked level, GuessLevel(*refiners[0], job));
    WK_RETURN_IF_ERROR(job.ParallelFor(refiners.size(), [&](size_t thread, Job& worker) {
      return Sweep(level, *refiners[thread], worker);
    }));
    WK_RETURN_IF_ERROR(job.ParallelFor(refiners.size(), [&](size_t thread, Job& worker) {
      return RefineHighest(*refiners[thread], worker);
    }));
    for (const auto& refiner : refiners) result.stats += refiner->stats();
    meter_.Finish();
    const MutexLock lock(mutex_);
    result.anomalies = std::move(anomalies_);
    return absl::OkStatus();
  }

 private:
  struct Entry {
    Ranked highest;
    size_t block = 0;

    bool operator>(const Entry& other) const { return other.highest < highest; }
  };

  // A thread works on copies, since others read and write the blocks meanwhile.
  struct Task {
    Entry entry;
    Ranked level;
    BoundedBlock block;
    std::array<std::optional<BoundedBlock>, 2> beside;
  };

  // What the sweep should aim for: somewhat above the bound that a short scan gives nearly every
  // item. It only bears on the speed.
  absl::StatusOr<Ranked> GuessLevel(BoundRefiner& refiner, Job& job) {
    const size_t count = std::min(kSampledBlocks, blocks_.size() / 16);
    std::vector<Ranked> sampled;
    for (size_t i = 0; i < count; ++i) {
      BoundedBlock block = blocks_[i * blocks_.size() / count];
      WK_RETURN_IF_ERROR(refiner.Refine(block, {}, kLast, Effort::kShort, job));
      sampled.push_back({.bound = block.bounds[0]});
    }
    std::ranges::sort(sampled, std::less<>());
    return sampled.empty() ? kLast
                           : Ranked{.bound = kLockStepAllowance * sampled[count / 32].bound};
  }

  // Hands a lock-step diagonal on from block to block, for as long as it keeps them below the
  // level.
  absl::Status Sweep(Ranked level, BoundRefiner& refiner, Job& job) {
    while (true) {
      const size_t first = next_sweep_.fetch_add(kBlocksInASweep);
      if (first >= blocks_.size()) return absl::OkStatus();
      meter_.Report(first, blocks_.size(), 0, kShareOfSweeps);
      const size_t end = std::min(first + kBlocksInASweep, blocks_.size());
      for (size_t i = first; i < end; ++i) {
        const Beside beside = {i > first ? &blocks_[i - 1] : nullptr, nullptr};
        WK_RETURN_IF_ERROR(refiner.Refine(blocks_[i], beside, level, Effort::kLockStep, job));
        blocks_[i].tried = {};  // The same diagonals may do better with the whole window.
      }
      const MutexLock lock(mutex_);
      for (size_t i = first; i < end; ++i) Queue(i);
    }
  }

  absl::Status RefineHighest(BoundRefiner& refiner, Job& job) {
    for (std::optional<Task> task = Exchange(std::nullopt); task;
         task = Exchange(std::move(task))) {
      const auto& [before, after] = task->beside;
      const Beside beside = {before ? &*before : nullptr, after ? &*after : nullptr};
      WK_RETURN_IF_ERROR(refiner.Refine(task->block, beside, task->level, Effort::kFull, job));
      WK_RETURN_IF_ERROR(job.Poll());
    }
    return absl::OkStatus();
  }

  void Queue(size_t block) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (const auto highest = blocks_[block].Highest()) queue_.push({*highest, block});
  }

  // Puts out the items of a block that clash with an anomaly.
  void Strike(BoundedBlock& block) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (!ClashesWithAny(block.run.first, taken_, context_.spacing + kAdjacentCount)) return;
    for (int i = 0; i < block.run.count; ++i) {
      if (ClashesWithAny(block.run.first + i, taken_, context_.spacing)) {
        block.bounds[i] = BoundedBlock::kOut;
      }
    }
  }

  void Take(const Entry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const BoundedBlock& block = blocks_[entry.block];
    const Key key = entry.highest.key;
    taken_.insert(key);
    anomalies_.push_back(
        {.item = {.recording = block.run.recording, .start = block.run.StartOf(key)},
         .neighbor = context_.neighbors.ItemAt(block.neighbors[key - block.run.first]),
         .distance = entry.highest.bound});
    context_.done = anomalies_.size() == context_.options.k;
    meter_.Report(anomalies_.size(), context_.options.k, kShareOfSweeps, 0.99);
    queue_.push(entry);
  }

  // Takes back a finished task, takes the anomalies that are certain by now, and gives the next
  // task. An exact item waits while another thread works on one that comes before it.
  std::optional<Task> Exchange(std::optional<Task> finished) {
    const MutexLock lock(mutex_);
    if (finished) {
      in_work_.erase(finished->entry.highest);
      blocks_[finished->entry.block] = std::move(finished->block);
      Queue(finished->entry.block);
    }
    std::optional<Task> task;
    std::vector<Entry> waiting;
    while (!task && !context_.done && !queue_.empty()) {
      const Entry entry = queue_.top();
      queue_.pop();
      BoundedBlock& block = blocks_[entry.block];
      Strike(block);
      if (block.Highest() != entry.highest) {
        Queue(entry.block);
      } else if (!block.IsExact(entry.highest.key)) {
        task = TaskFor(entry);
      } else if (!in_work_.empty() && *in_work_.begin() < entry.highest) {
        waiting.push_back(entry);
      } else {
        Take(entry);
      }
    }
    for (const Entry& entry : waiting) queue_.push(entry);
    return task;
  }

  Task TaskFor(const Entry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    in_work_.insert(entry.highest);
    Task task{.entry = entry,
              .level = queue_.empty() ? kLast : queue_.top().highest,
              .block = blocks_[entry.block]};
    if (entry.block > 0) task.beside[0] = blocks_[entry.block - 1];
    if (entry.block + 1 < blocks_.size()) task.beside[1] = blocks_[entry.block + 1];
    return task;
  }

  NeighborContext context_;
  ProgressMeter meter_;
  // A sweep has its blocks to itself. After the sweeps, the mutex guards them.
  std::vector<BoundedBlock> blocks_;
  std::atomic<size_t> next_sweep_ = 0;

  Mutex mutex_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue_ ABSL_GUARDED_BY(mutex_);
  std::set<Ranked> in_work_ ABSL_GUARDED_BY(mutex_);
  std::set<Key> taken_ ABSL_GUARDED_BY(mutex_);
  std::vector<Anomaly> anomalies_ ABSL_GUARDED_BY(mutex_);
};

const RecordingSet& NeighborsOf(const RecordingSet& recordings, const AnomalyOptions& options) {
  const bool other = options.reference && options.reference->recordings != nullptr;
  return other ? *options.reference->recordings : recordings;
}

absl::StatusOr<Items> SelectReference(const RecordingSet& set, const Reference& reference,
                                      int length, Job& job) {
  WK_RETURN_IF_ERROR(ValidateRange(reference.range));
  absl::StatusOr<Items> items =
      Items::Select(set, {reference.filter, reference.range, length}, job);
  if (!absl::IsFailedPrecondition(items.status())) return items;
  return absl::FailedPreconditionError(
      absl::StrCat("in the reference, ", items.status().message()));
}

}  // namespace

absl::Status ValidateNeighbors(const AnomalyOptions& options, const Settings& own,
                               const Settings& of_neighbors) {
  if (options.neighbor < 1 || options.neighbor > kMaxAnomalyNeighbor) {
    return absl::InvalidArgumentError(absl::StrCat(
        "neighbor must be from 1 to ", kMaxAnomalyNeighbor, ", not ", options.neighbor));
  }
  if (own.channels != of_neighbors.channels && own.channels > 0 && of_neighbors.channels > 0) {
    return absl::InvalidArgumentError(absl::StrCat("the reference has ", of_neighbors.channels,
                                                   " channels, and the collection ", own.channels));
  }
  return absl::OkStatus();
}

absl::StatusOr<Anomalies> FindAnomalies(const RecordingSet& recordings,
                                        const AnomalyOptions& options, Job& job) {
  const RecordingSet& whole = NeighborsOf(recordings, options);
  WK_RETURN_IF_ERROR(ValidateForRecordings(options, recordings.settings().channels));
  if (options.reference && options.reference->snapshot != nullptr) {
    return absl::InvalidArgumentError(
        "the reference for recordings must be recordings, not series");
  }
  WK_RETURN_IF_ERROR(ValidateNeighbors(options, recordings.settings(), whole.settings()));
  WK_ASSIGN_OR_RETURN(
      const Items items,
      Items::Select(recordings, {options.filter, options.range, options.length}, job));
  std::optional<Items> reference;
  if (options.reference) {
    WK_ASSIGN_OR_RETURN(reference, SelectReference(whole, *options.reference, options.length, job));
  }
  const Items& neighbors = reference ? *reference : items;
  Anomalies result{.items = items.size()};
  WK_RETURN_IF_ERROR(AnomalySearch(items, neighbors, options).Run(result, job));
  const auto length = static_cast<uint64_t>(options.length);
  CountUnseenPairs(items.size() * neighbors.size(), length * length, result.stats);
  return result;
}

size_t AnomalyMemoryBytes(const RecordingSet& recordings, const AnomalyOptions& options,
                          int threads) {
  const int channels = std::max(recordings.settings().channels, 1);
  if (!ValidateForRecordings(options, channels).ok()) return 0;
  const Items::Amount amount =
      Items::Estimate(recordings, {options.filter, options.range, options.length});
  const size_t shifts = std::min(options.neighbor, kMaxAnomalyNeighbor) + 4;
  const size_t per_block = sizeof(BoundedBlock) + 3 * sizeof(ItemRun) + 2 * shifts * sizeof(Key);
  size_t runs = amount.runs;
  if (options.reference) {
    const Items::Scope scope{options.reference->filter, options.reference->range, options.length};
    runs += Items::Estimate(NeighborsOf(recordings, options), scope).runs;
  }
  return (amount.items / kAdjacentCount + amount.runs) * per_block + 3 * runs * sizeof(ItemRun) +
         3 * std::min(options.k, amount.items) * sizeof(Anomaly) +
         threads * BoundRefiner::MemoryBytes(options.length, channels);
}

}  // namespace warpkin::core
