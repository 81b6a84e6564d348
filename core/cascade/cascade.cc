#include "core/cascade/cascade.h"

#include <algorithm>

#include "common/status_macros.h"
#include "core/base/slices.h"

namespace warpkin::core {
namespace {

constexpr size_t kCodesBetweenPolls = size_t{1} << 18U;
constexpr size_t kFewestForLanes = 3;  // For fewer, exact distances are as quick.
constexpr int64_t kMostScouts = 512;   // The first candidates of a query, which Scout ranks.

constexpr size_t kSampleSize = 32;
constexpr size_t kFewestToSample = 8 * kSampleSize;
// What a candidate's point costs in each stage, measured in cells of the lanes.
constexpr double kLaneOverhead = 8;
constexpr double kForwardCost = 0.3;  // So low because its order also helps the lanes.
constexpr double kReverseCost = 12;

}  // namespace

void Cascade::Start(const SearchOptions& options, Pruning pruning, ValuesView query,
                    ResultCollector& collector, SearchStats& stats) {
  options_ = &options;
  pruning_ = pruning;
  query_ = query;
  collector_ = &collector;
  stats_ = &stats;
  const bool abandons = pruning == Pruning::kCascade;
  scouts_wanted_ = abandons && collector.threshold() == kNoThreshold ? kMostScouts : 0;
  pool_.clear();
  const size_t batch_size = pruning == Pruning::kNone ? kMaxLanes : options.k;
  refiner_.Start(options.comparison, query, abandons, batch_size, collector, stats);
}

void Cascade::Enter(const QuantizedRows& rows, Key first_key, const Key* keys) {
  first_key_ = first_key;
  keys_ = keys;
  narrowed_ = false;
  Quantize(rows);
}

void Cascade::Quantize(const QuantizedRows& rows) {
  const bool tight = pruning_ == Pruning::kCascade;
  quantized_.Start(options_->comparison, query_, rows, tight,
                   tight ? collector_->threshold() : kNoThreshold);
}

absl::Status Cascade::Add(std::span<Candidate> candidates, Job& job) {
  const size_t most = kCodesBetweenPolls / quantized_.rows().row_size() + 1;
  return ForEachSlice(candidates, most, [&](std::span<Candidate> slice) {
    if (scouts_wanted_ > 0 && quantized_.favours_diagonal()) {
      WK_ASSIGN_OR_RETURN(slice, Scout(slice, job));
    }
    if (pruning_ != Pruning::kNone) slice = Bound(slice);
    Pool(slice);
    return job.Poll();
  });
}

// Refines the candidates that are nearest point by point, for as long as they lower the threshold.
// Returns the others.
absl::StatusOr<std::span<Candidate>> Cascade::Scout(std::span<Candidate> candidates, Job& job) {
  scouts_wanted_ -= std::ssize(candidates);
  quantized_.MeasureDiagonals(candidates);
  sort_(candidates);
  for (Candidate& candidate : candidates) candidate.bound = 0;
  std::span<const Candidate> rest = candidates;
  while (WorthProbing(rest.size()) && !rest.empty()) {
    WK_ASSIGN_OR_RETURN(const bool tightened, RefineNext(rest, job));
    if (!tightened) break;
  }
  return candidates.last(rest.size());
}

// Whether a stage prunes enough of a sample to repay its `cost` by what it spares the lanes.
template <class Prune>
bool Cascade::Pays(std::span<const Candidate> candidates, double cost, Prune prune) {
  if (pruning_ != Pruning::kCascade || candidates.size() < kFewestToSample ||
      !quantized_.LanesHelp(collector_->threshold())) {
    return true;
  }
  std::array<Candidate, kSampleSize> sample;
  for (size_t i = 0; i < kSampleSize; ++i) {
    sample[i] = candidates[i * candidates.size() / kSampleSize];
  }
  const auto pruned = static_cast<double>(kSampleSize - prune(std::span<Candidate>(sample)));
  return pruned / kSampleSize * (kLaneOverhead + quantized_.band().width()) >= cost;
}

// Applies LB_Keogh both ways, and returns the candidates that pass.
std::span<Candidate> Cascade::Bound(std::span<Candidate> candidates) {
  if (pruning_ == Pruning::kCascade && quantized_.WorthNarrowing(collector_->threshold())) {
    Quantize(quantized_.rows());
    narrowed_ = true;
  }
  const float threshold = BoundThreshold();
  const auto keep = [&](Stage stage, size_t count) {
    stats_->PrunedAt(stage) += candidates.size() - count;
    candidates = candidates.first(count);
  };
  const auto forward = [&](auto some) { return quantized_.PruneByKeogh(some, threshold); };
  const auto reverse = [&](auto some) { return quantized_.PruneByReverseKeogh(some, threshold); };
  // Neighbouring rows are alike, so all may pass one direction and fail the other.
  const auto both = [&](auto some) { return reverse(some.first(forward(some))); };
  if (!Pays(candidates, kForwardCost, forward) &&
      !(reverses() && Pays(candidates, kReverseCost, both))) {
    // The PAA may have given only an order.
    for (Candidate& candidate : candidates) candidate.bound = 0;
    return candidates;
  }
  keep(Stage::kKeogh, forward(candidates));
  if (reverses() && Pays(candidates, kReverseCost, reverse)) {
    keep(Stage::kKeoghReverse, reverse(candidates));
  }
  return candidates;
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
    WK_ASSIGN_OR_RETURN(const bool tightened, RefineNext(pooled, job));
    if (!all && (!tightened || !WorthProbing(pooled.size()))) break;
  }
  pool_.erase(pool_.begin(), pool_.end() - std::ssize(pooled));
  return absl::OkStatus();
}

// Refines a batch from the front of `pooled`, and returns whether to expect more from the next.
absl::StatusOr<bool> Cascade::RefineNext(std::span<const Candidate>& pooled, Job& job) {
  const double threshold = collector_->threshold();
  Batch batch = TakeBatch(pooled);
  WK_RETURN_IF_ERROR(
      RefineBatch(std::span(batch.candidates).first(batch.size), batch.threshold, job));
  return threshold == kNoThreshold || collector_->threshold() < threshold;
}

absl::Status Cascade::RefineBatch(std::span<Candidate> batch, double threshold, Job& job) {
  if (pruning_ == Pruning::kCascade && batch.size() >= kFewestForLanes) {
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
