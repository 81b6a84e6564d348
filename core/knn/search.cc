#include "core/knn/search.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "core/base/workspace_pool.h"
#include "core/knn/query_context.h"
#include "core/knn/segment_scan.h"
#include "core/knn/top_k_collector.h"

namespace warpkin::core {
namespace {

// Below this many values, waking another thread costs more than it saves.
constexpr size_t kValuesWorthSharing = size_t{1} << 19U;

// Buffers that serve query after query.
struct Workspace {
  QueryContext context;
  Cascade cascade;
  SegmentScan scan;
};

// What the queries of one call to Search share. Threads may Run different queries at once.
class Request {
 public:
  Request(const Snapshot& snapshot, const SearchOptions& options, Selection selection)
      : snapshot_(snapshot), options_(options), selection_(std::move(selection)) {}

  absl::Status Validate(const Query& query, size_t position, size_t queries) const {
    const Settings& settings = snapshot_.settings();
    if (query.values.channels != settings.channels) {
      const std::string subject = queries > 1 ? absl::StrCat("query ", position) : "the query";
      WK_RETURN_IF_ERROR(ValidateShape(settings, query.values, subject));
    }
    if (selection_.count == 0) return absl::OkStatus();
    const int length = settings.ComparedLength(query.values.length());
    // If any selected length differs from the query's, this one does.
    const int other = length != selection_.shortest ? selection_.shortest : selection_.longest;
    return ValidateLengths(options_.comparison.measure, length, other);
  }

  // Shares the query's blocks among up to `threads` threads.
  absl::Status Run(const Query& query, int threads, Answer& answer, Job& job) {
    const Stopwatch stopwatch;
    const auto workspace = workspaces_.Borrow();
    QueryContext& context = workspace->context;
    if (selection_.points * query.values.channels < kValuesWorthSharing) threads = 1;
    context.Start(snapshot_, selection_, query, threads);
    TopKCollector collector(snapshot_, options_, query.max_distance);
    if (threads > 1) {
      WK_RETURN_IF_ERROR(ScanInParallel(context, threads, collector, answer.stats, job));
    } else {
      WK_RETURN_IF_ERROR(Scan(context, 0, *workspace, collector, answer.stats, job));
    }

    CountCandidates(context, answer.stats);
    WK_RETURN_IF_ERROR(std::move(collector).MoveInto(answer, job));
    answer.resampled = context.prepared().length() != query.values.length();
    answer.seconds = stopwatch.Seconds();
    return absl::OkStatus();
  }

 private:
  // Completes the stats of a scan: every candidate that it did not visit was pruned with its block.
  void CountCandidates(const QueryContext& context, SearchStats& stats) const {
    const int length = context.prepared().length();
    const size_t left_out = context.leaves_one_out() ? 1 : 0;
    const size_t candidates = selection_.count - left_out;
    stats.PrunedAt(Stage::kBlock) = candidates - stats.candidates;
    stats.candidates = candidates;
    stats.cells_full = (selection_.points - left_out * length) * length;
  }

  absl::Status ScanInParallel(const QueryContext& context, int threads, TopKCollector& collector,
                              SearchStats& stats, Job& job) {
    std::vector<SearchStats> of_thread(threads);
    WK_RETURN_IF_ERROR(job.ParallelFor(threads, [&](size_t thread, Job& worker) {
      const auto workspace = workspaces_.Borrow();
      SearchStats own;  // On the stack, so that threads write to no shared cache line as they scan.
      absl::Status status = Scan(context, thread, *workspace, collector, own, worker);
      of_thread[thread] = own;
      return status;
    }));
    for (const SearchStats& own : of_thread) stats += own;
    return absl::OkStatus();
  }

  // One thread's share of a query. Counts as candidates only the rows of the blocks that it visits.
  absl::Status Scan(const QueryContext& context, size_t thread, Workspace& workspace,
                    TopKCollector& collector, SearchStats& stats, Job& job) {
    const bool wants_all = options_.k >= selection_.count && collector.threshold() == kNoThreshold;
    Cascade& cascade = workspace.cascade;
    const Pruning pruning = wants_all ? Pruning::kNone : options_.pruning;
    cascade.Start(options_, pruning, context.prepared(), collector, stats);
    for (size_t i = 0; i < context.partition_count(); ++i) {
      const Partition& partition = context.partition(thread, i);
      WK_ASSIGN_OR_RETURN(const size_t visited,
                          workspace.scan.Run(partition, options_, cascade, stats, job));
      stats.candidates += visited;
    }
    return cascade.Finish(job);
  }

  const Snapshot& snapshot_;
  const SearchOptions& options_;
  const Selection selection_;
  WorkspacePool<Workspace> workspaces_;
};

}  // namespace

absl::StatusOr<std::vector<Answer>> Search(const Snapshot& snapshot, std::span<const Query> queries,
                                           const SearchOptions& options, Job& job) {
  WK_RETURN_IF_ERROR(ValidateOptions(options));
  WK_ASSIGN_OR_RETURN(Selection selection, Selection::Of(snapshot, options.filter, job));
  Request request(snapshot, options, std::move(selection));
  for (size_t i = 0; i < queries.size(); ++i) {
    WK_RETURN_IF_ERROR(request.Validate(queries[i], i, queries.size()));
  }
  std::vector<Answer> answers(queries.size());
  const int threads =
      static_cast<int>(job.AvailableThreads() / std::max<size_t>(queries.size(), 1));
  WK_RETURN_IF_ERROR(job.ParallelFor(queries.size(), [&](size_t i, Job& worker) {
    Answer answer;
    WK_RETURN_IF_ERROR(request.Run(queries[i], threads, answer, worker));
    answers[i] = std::move(answer);
    return absl::OkStatus();
  }));
  return answers;
}

}  // namespace warpkin::core
