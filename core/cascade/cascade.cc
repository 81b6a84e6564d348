#include "core/cascade/cascade.h"

#include <algorithm>

#include "common/status_macros.h"
#include "core/base/slices.h"

namespace warpkin::core {
namespace {

constexpr size_t kLevelsBetweenPolls = size_t{1} << 18U;
constexpr size_t kFewestForLanes = 3;  // Fewer are as quickly finished.

}  // namespace

void Cascade::Start(const SearchOptions& options, Pruning pruning, ValuesView query,
                    ResultCollector& target, SearchStats& report) {
  options_ = &options;
  pruning_ = pruning;
  query_ = query;
  collector_ = &target;
  report_ = &report;
  pool_.clear();
  refiner_.Start(options.comparison, query, pruning == Pruning::kCascade,
                 pruning == Pruning::kNone ? kMaxLanes : options.k, target, report);
}

void Cascade::Enter(const LevelRows& rows, Key first_key, const Key* keys) {
  first_key_ = first_key;
  keys_ = keys;
  levels_.Start(options_->comparison, query_, rows, /*tight=*/pruning_ == Pruning::kCascade);
}

absl::Status Cascade::Add(std::span<Candidate> candidates, Job& job) {
  const size_t most = kLevelsBetweenPolls / levels_.rows().row_size() + 1;
  return ForEachSlice(candidates, most, [&](std::span<Candidate> part) {
    const auto keep = [&](Stage stage, size_t count) {
      report_->PrunedAt(stage) += part.size() - count;
      part = part.first(count);
    };
    const float limit = LevelLimit();
    if (pruning_ != Pruning::kNone) keep(Stage::kKeogh, levels_.SiftForward(part, limit));
    if (reverses()) keep(Stage::kKeoghReverse, levels_.SiftReverse(part, limit));
    pool_.insert(pool_.end(), part.begin(), part.end());
    return job.Poll();
  });
}

size_t Cascade::BatchSize(double limit) const {
  // The classic scan learns from each distance before it starts the next.
  if (pruning_ == Pruning::kKeoghOnly) return 1;
  if (pruning_ == Pruning::kNone) return kMaxLanes;
  // Until there is a limit, only exact distances help.
  return limit == kNoLimit ? std::min<size_t>(options_->k, LaneCount<double>())
                           : LaneCount<Level>();
}

// Lanes take as long half empty, and later rounds may fill them.
bool Cascade::WorthProbing(size_t pooled) const {
  const double limit = collector_->limit();
  return limit == kNoLimit || pooled >= BatchSize(limit);
}

// The candidate's own limit, unless that rules it out.
std::optional<double> Cascade::OwnLimit(Candidate candidate, double limit) const {
  const Key key = KeyOf(candidate.index);
  const double own = collector_->LimitFor(key);
  if (own < limit && candidate.bound > levels_.scale().Limit(own, levels_.rows().longest))
    return {};
  if (own == 0 && collector_->LosesTie(key, 0)) return {};
  return own;
}

// Takes the next batch from the front of `pooled`, passing over those that are out by now.
Cascade::Batch Cascade::TakeBatch(std::span<const Candidate>& pooled) {
  const double limit = collector_->limit();
  const float level_limit = LevelLimit();
  const bool one_by_one = pruning_ == Pruning::kCascade && (limit == 0 || collector_->has_rivals());
  Batch batch;
  for (size_t width = BatchSize(0); !pooled.empty() && batch.size < width;
       pooled = pooled.subspan(1)) {
    std::optional<double> own;
    if (pooled[0].bound <= level_limit) own = one_by_one ? OwnLimit(pooled[0], limit) : limit;
    batch.candidates[batch.size] = pooled[0];
    ++(own ? batch.size : PassedOver());
    if (own > batch.limit) width = BatchSize(batch.limit = *own);
  }
  return batch;
}

absl::Status Cascade::Measure(bool all, Job& job) {
  if (pool_.empty()) return absl::OkStatus();
  PassedOver() +=
      std::erase_if(pool_, [limit = LevelLimit()](Candidate one) { return one.bound > limit; });
  if (!all && !WorthProbing(pool_.size())) return absl::OkStatus();
  sort_(pool_);
  std::span<const Candidate> pooled = pool_;
  while (!pooled.empty()) {
    const double limit = collector_->limit();
    Batch batch = TakeBatch(pooled);
    WK_RETURN_IF_ERROR(
        MeasureBatch(std::span(batch.candidates).first(batch.size), batch.limit, job));
    const bool fruitful = limit == kNoLimit || collector_->limit() < limit;
    if (!all && !(fruitful && WorthProbing(pooled.size()))) break;
  }
  pool_.erase(pool_.begin(), pool_.end() - std::ssize(pooled));
  return absl::OkStatus();
}

absl::Status Cascade::MeasureBatch(std::span<Candidate> batch, double limit, Job& job) {
  if (pruning_ == Pruning::kCascade && batch.size() >= kFewestForLanes &&
      levels_.LanesHelp(limit)) {
    WK_ASSIGN_OR_RETURN(const size_t kept,
                        levels_.SiftLanes(batch, limit, report_->cells_computed, job));
    report_->PrunedAt(Stage::kAbandoned) += batch.size() - kept;
    batch = batch.first(kept);
    WK_RETURN_IF_ERROR(job.Poll());
  }
  for (const Candidate& candidate : batch) {
    const int length = levels_.rows().Length(candidate.index);
    const double floor =
        pruning_ == Pruning::kCascade ? levels_.scale().Floor(candidate.bound, length) : 0;
    refiner_.Add({KeyOf(candidate.index), length, floor});
  }
  const bool all = limit == kNoLimit || pruning_ != Pruning::kCascade;
  return all || refiner_.HasGroup() ? refiner_.Flush(all, job) : absl::OkStatus();
}

}  // namespace warpkin::core
