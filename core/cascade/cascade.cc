#include "core/cascade/cascade.h"

#include <algorithm>

#include "common/status_macros.h"
#include "core/base/slices.h"

namespace warpkin::core {
namespace {

constexpr size_t kCodesBetweenPolls = size_t{1} << 18U;
constexpr size_t kFewestForLanes = 3;  // For fewer, exact distances are as quick.

}  // namespace

void Cascade::Start(const SearchOptions& options, Pruning pruning, ValuesView query,
                    ResultCollector& collector, SearchStats& stats) {
  options_ = &options;
  pruning_ = pruning;
  query_ = query;
  collector_ = &collector;
  stats_ = &stats;
  pool_.clear();
  const bool abandons = pruning == Pruning::kCascade;
  const size_t batch_size = pruning == Pruning::kNone ? kMaxLanes : options.k;
  refiner_.Start(options.comparison, query, abandons, batch_size, collector, stats);
}

void Cascade::Enter(const QuantizedRows& rows, Key first_key, const Key* keys) {
  first_key_ = first_key;
  keys_ = keys;
  quantized_.Start(options_->comparison, query_, rows, /*tight=*/pruning_ == Pruning::kCascade);
}

absl::Status Cascade::Add(std::span<Candidate> candidates, Job& job) {
  const size_t most = kCodesBetweenPolls / quantized_.rows().row_size() + 1;
  return ForEachSlice(candidates, most, [&](std::span<Candidate> slice) {
    const auto keep = [&](Stage stage, size_t count) {
      stats_->PrunedAt(stage) += slice.size() - count;
      slice = slice.first(count);
    };
    const float threshold = BoundThreshold();
    if (pruning_ != Pruning::kNone) keep(Stage::kKeogh, quantized_.PruneByKeogh(slice, threshold));
    if (reverses()) keep(Stage::kKeoghReverse, quantized_.PruneByReverseKeogh(slice, threshold));
    pool_.insert(pool_.end(), slice.begin(), slice.end());
    return job.Poll();
  });
}

size_t Cascade::BatchSize(double threshold) const {
  // The classic scan learns from each distance before it starts the next.
  if (pruning_ == Pruning::kKeoghOnly) return 1;
  if (pruning_ == Pruning::kNone) return kMaxLanes;
  // Until there is a threshold, only exact distances help.
  return threshold == kNoThreshold ? std::min<size_t>(options_->k, LaneCount<double>())
                                   : LaneCount<Code>();
}

// Lanes take as long half empty, and candidates that are added later may fill them.
bool Cascade::WorthProbing(size_t pooled) const {
  const double threshold = collector_->threshold();
  return threshold == kNoThreshold || pooled >= BatchSize(threshold);
}

// The candidate's own threshold, unless that rules it out.
std::optional<double> Cascade::OwnThreshold(Candidate candidate, double threshold) const {
  const Key key = KeyOf(candidate.index);
  const double own = collector_->ThresholdFor(key);
  if (own < threshold) {
    const float own_bound = quantized_.scale().Threshold(own, quantized_.rows().longest);
    if (candidate.bound > own_bound) return std::nullopt;
  }
  if (own == 0 && collector_->LosesTie(key, 0)) return std::nullopt;
  return own;
}

// Takes the next batch from the front of `pooled`, passing over those that are out by now.
Cascade::Batch Cascade::TakeBatch(std::span<const Candidate>& pooled) {
  const double threshold = collector_->threshold();
  const float bound_threshold = BoundThreshold();
  const bool one_by_one =
      pruning_ == Pruning::kCascade && (threshold == 0 || collector_->has_own_thresholds());
  Batch batch;
  size_t capacity = BatchSize(batch.threshold);
  while (!pooled.empty() && batch.size < capacity) {
    const Candidate candidate = pooled.front();
    pooled = pooled.subspan(1);
    std::optional<double> own;
    if (candidate.bound <= bound_threshold) {
      own = one_by_one ? OwnThreshold(candidate, threshold) : threshold;
    }
    if (!own) {
      CountPassedOver(1);
      continue;
    }
    batch.candidates[batch.size] = candidate;
    ++batch.size;
    if (*own > batch.threshold) {
      batch.threshold = *own;
      capacity = BatchSize(batch.threshold);
    }
  }
  return batch;
}

absl::Status Cascade::Refine(bool all, Job& job) {
  if (pool_.empty()) return absl::OkStatus();
  const float bound_threshold = BoundThreshold();
  const auto is_out = [bound_threshold](Candidate one) { return one.bound > bound_threshold; };
  const size_t discarded = std::erase_if(pool_, is_out);
  CountPassedOver(discarded);
  if (!all && !WorthProbing(pool_.size())) return absl::OkStatus();
  sort_(pool_);
  std::span<const Candidate> pooled = pool_;
  while (!pooled.empty()) {
    const double threshold = collector_->threshold();
    Batch batch = TakeBatch(pooled);
    const std::span<Candidate> taken = std::span(batch.candidates).first(batch.size);
    WK_RETURN_IF_ERROR(RefineBatch(taken, batch.threshold, job));
    if (all) continue;
    const bool tightened = threshold == kNoThreshold || collector_->threshold() < threshold;
    if (!tightened || !WorthProbing(pooled.size())) break;
  }
  pool_.erase(pool_.begin(), pool_.end() - std::ssize(pooled));
  return absl::OkStatus();
}

absl::Status Cascade::RefineBatch(std::span<Candidate> batch, double threshold, Job& job) {
  if (pruning_ == Pruning::kCascade && batch.size() >= kFewestForLanes &&
      quantized_.LanesHelp(threshold)) {
    WK_ASSIGN_OR_RETURN(const size_t kept,
                        quantized_.PruneByLanes(batch, threshold, stats_->cells_computed, job));
    stats_->PrunedAt(Stage::kAbandoned) += batch.size() - kept;
    batch = batch.first(kept);
    WK_RETURN_IF_ERROR(job.Poll());
  }
  for (const Candidate& candidate : batch) {
    const int length = quantized_.rows().Length(candidate.index);
    const double lower_bound =
        pruning_ == Pruning::kCascade ? quantized_.scale().LowerBound(candidate.bound, length) : 0;
    refiner_.Add({.key = KeyOf(candidate.index), .length = length, .lower_bound = lower_bound});
  }
  const bool all = threshold == kNoThreshold || pruning_ != Pruning::kCascade;
  if (!all && !refiner_.HasBatch()) return absl::OkStatus();
  return refiner_.Flush(all, job);
}

}  // namespace warpkin::core
