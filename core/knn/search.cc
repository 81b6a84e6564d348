#include "core/knn/search.h"

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "core/base/workspace_pool.h"
#include "core/knn/batch_scan.h"
#include "core/knn/query_context.h"
#include "core/knn/search_among.h"
#include "core/knn/segment_scan.h"
#include "core/knn/top_k_collector.h"

namespace warpkin::core {
namespace {

// Below this many values, waking another thread costs more than it saves.
constexpr size_t kValuesWorthSharing = size_t{1} << 19U;

// How many queries one thread scans together. Fewer would share too little, and more, or longer
// ones, would not fit its cache.
constexpr size_t kFewestTogether = 8;
constexpr size_t kMostTogether = 256;
constexpr size_t kMostValuesTogether = size_t{1} << 19U;
// Fewer rows stay in the cache from query to query, and gain only from a matrix product.
constexpr size_t kRowsBeyondTheCache = 16'384;

// Buffers that serve query after query.
struct Workspace {
  QueryContext context;
  Cascade cascade;
  SegmentScan scan;
  BatchScan batch_scan;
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
    TopKCollector collector(snapshot_, options_, query.max_distance, selection_.limits);
    if (threads > 1) {
      WK_RETURN_IF_ERROR(ScanInParallel(context, threads, collector, answer.stats, job));
    } else {
      WK_RETURN_IF_ERROR(Scan(context, 0, *workspace, collector, answer.stats, job));
    }
    WK_RETURN_IF_ERROR(Complete(query, context, std::move(collector), answer, job));
    answer.seconds = stopwatch.Seconds();
    return absl::OkStatus();
  }

  // Into how many batches for RunTogether the queries go; 0 if each is better run alone.
  size_t CountBatches(std::span<const Query> queries, size_t threads) const {
    if (queries.size() < kFewestTogether) return 0;
    if (options_.pruning != Pruning::kCascade || WantsAll(options_.max_distance)) return 0;
    size_t rows = 0;
    for (const Segment* segment : LargeSegments()) rows += segment->size();
    const bool may_multiply = options_.comparison.measure.traits().lock_step;
    if (rows < (may_multiply ? 1 : kRowsBeyondTheCache)) return 0;
    int longest = selection_.longest;
    for (const Query& query : queries) {
      longest = std::max(longest, snapshot_.settings().ComparedLength(query.values.length()));
    }
    const size_t values = static_cast<size_t>(longest) * snapshot_.settings().channels;
    const size_t most = std::clamp<size_t>(kMostValuesTogether / values, 1, kMostTogether);
    const size_t rounds = (queries.size() + most * threads - 1) / (most * threads);
    const size_t batches = rounds * threads;
    return queries.size() >= batches * kFewestTogether ? batches : 0;
  }

  // Runs the queries on this thread, and reads the large segments once for all of them.
  absl::Status RunTogether(std::span<const Query> queries, std::span<Answer> answers, Job& job) {
    const Stopwatch stopwatch;
    const auto workspace = workspaces_.Borrow();
    std::deque<BatchQuery> batch;
    for (const Query& query : queries) {
      BatchQuery& member =
          batch.emplace_back(snapshot_, options_, query.max_distance, selection_.limits);
      member.context.Start(snapshot_, selection_, query, /*threads=*/1);
      WK_RETURN_IF_ERROR(Begin(member, query.max_distance == kNoThreshold, *workspace, job));
    }
    for (const Segment* segment : LargeSegments()) {
      WK_RETURN_IF_ERROR(
          workspace->batch_scan.Run(*segment, batch, options_, workspace->cascade, job));
    }
    const double seconds = stopwatch.Seconds() / static_cast<double>(queries.size());
    for (size_t i = 0; i < queries.size(); ++i) {
      answers[i].stats = batch[i].stats;
      answers[i].seconds = seconds;
      WK_RETURN_IF_ERROR(
          Complete(queries[i], batch[i].context, std::move(batch[i].collector), answers[i], job));
    }
    return absl::OkStatus();
  }

 private:
  bool WantsAll(double threshold) const {
    return options_.k >= selection_.count && threshold == kNoThreshold;
  }

  // Those with selected rows.
  std::vector<const Segment*> LargeSegments() const {
    std::vector<const Segment*> large;
    for (size_t i = 0; i < selection_.rows.size(); ++i) {
      const Segment* segment = snapshot_.segments()[i].segment.get();
      if (selection_.rows[i] != nullptr && segment->is_large()) large.push_back(segment);
    }
    return large;
  }

  // What a query of a batch scans alone: the small segments, and enough of a large one to set a
  // threshold, unless it came with one of its own.
  absl::Status Begin(BatchQuery& query, bool needs_threshold, Workspace& workspace, Job& job) {
    Cascade& cascade = workspace.cascade;
    SegmentScan& scan = workspace.scan;
    cascade.Start(options_, options_.pruning, query.context.prepared(), query.collector,
                  query.stats);
    for (size_t i = 0; i < query.context.partition_count(); ++i) {
      const Partition& partition = query.context.partition(/*thread=*/0, i);
      if (!partition.segment->is_large()) {
        WK_RETURN_IF_ERROR(scan.Run(partition, options_.k, cascade, query.stats, job));
      } else if (needs_threshold && query.begun == nullptr && options_.k < selection_.count) {
        WK_RETURN_IF_ERROR(scan.ScanNearest(partition, options_.k, cascade, query.stats, job));
        query.begun = partition.segment;
        query.scanned = scan.nearest();
      }
    }
    WK_RETURN_IF_ERROR(cascade.Finish(job));
    return job.Poll();
  }

  // Completes an answer that has its scan's stats: every candidate that the scan did not visit was
  // pruned with its block.
  absl::Status Complete(const Query& query, const QueryContext& context, TopKCollector&& collector,
                        Answer& answer, Job& job) const {
    const int length = context.prepared().length();
    const size_t left_out = context.leaves_one_out() ? 1 : 0;
    const size_t candidates = selection_.count - left_out;
    SearchStats& stats = answer.stats;
    stats.PrunedAt(Stage::kBlock) = candidates - stats.candidates;
    stats.candidates = candidates;
    stats.cells_full = (selection_.points - left_out * length) * length;
    answer.resampled = length != query.values.length();
    return std::move(collector).MoveInto(answer, job);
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
    Cascade& cascade = workspace.cascade;
    const Pruning pruning = WantsAll(collector.threshold()) ? Pruning::kNone : options_.pruning;
    cascade.Start(options_, pruning, context.prepared(), collector, stats);
    for (size_t i = 0; i < context.partition_count(); ++i) {
      const Partition& partition = context.partition(thread, i);
      WK_RETURN_IF_ERROR(workspace.scan.Run(partition, options_.k, cascade, stats, job));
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
  return SearchAmong(snapshot, std::move(selection), queries, options, job);
}

absl::StatusOr<std::vector<Answer>> SearchAmong(const Snapshot& snapshot, Selection selection,
                                                std::span<const Query> queries,
                                                const SearchOptions& options, Job& job) {
  Request request(snapshot, options, std::move(selection));
  for (size_t i = 0; i < queries.size(); ++i) {
    WK_RETURN_IF_ERROR(request.Validate(queries[i], i, queries.size()));
  }
  std::vector<Answer> answers(queries.size());
  if (const size_t batches = request.CountBatches(queries, job.AvailableThreads())) {
    WK_RETURN_IF_ERROR(job.ParallelFor(batches, [&](size_t i, Job& worker) {
      const size_t first = i * queries.size() / batches;
      const size_t count = (i + 1) * queries.size() / batches - first;
      return request.RunTogether(queries.subspan(first, count),
                                 std::span(answers).subspan(first, count), worker);
    }));
    return answers;
  }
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
