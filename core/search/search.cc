#include "core/search/search.h"

#include <algorithm>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/base/stopwatch.h"
#include "core/search/nearest.h"
#include "core/search/segment_scan.h"
#include "core/search/workspace_pool.h"

namespace warpkin::core {
namespace {

// Below this many values, waking another thread costs more than it saves.
constexpr size_t kValuesWorthSharing = size_t{1} << 19U;

// The series that a request's queries are compared with.
struct Selection {
  Selection(const Snapshot& snapshot, const Filter& filter) {
    for (const Snapshot::Part& part : snapshot.parts()) {
      std::shared_ptr<const RowSet> chosen = part.live;
      if (!filter.MatchesEverything()) {
        RowSet matching = part.segment->metadata().Select(filter);
        matching.Intersect(*part.live);
        chosen = std::make_shared<const RowSet>(std::move(matching));
      }
      const LevelRows& levels = part.segment->rows();
      const int size = chosen->Count();
      if (levels.lengths != nullptr) {
        chosen->ForEach([&](int row) { Note(levels.Length(row), 1); });
      } else if (size > 0) {
        Note(levels.longest, size);
      }
      if (2 * part.segment->size() > snapshot.parts()[0].segment->size()) ++large_parts;
      rows.push_back(size > 0 ? std::move(chosen) : nullptr);
    }
  }

  void Note(int length, size_t series) {
    shortest = count == 0 ? length : std::min(shortest, length);
    longest = std::max(longest, length);
    count += series;
    points += series * length;
  }

  std::vector<std::shared_ptr<const RowSet>> rows;  // For each part; null if none.
  size_t large_parts = 0;                           // They come first.
  size_t count = 0;
  size_t points = 0;
  int shortest = 0;
  int longest = 0;
};

// A selected row.
struct Place {
  size_t part;
  int row;
};

// What the threads on one query share.
struct Pursuit {
  Values prepared;
  std::optional<Place> left_out;
  std::deque<BlockQueue> blocks;  // For each part.
  bool shared = false;            // Whether there is more than one thread.
};

// Buffers that serve query after query.
struct Workspace {
  Pursuit pursuit;
  Cascade cascade;
  SegmentScan scan;
};

class Request {
 public:
  Request(const Snapshot& snapshot, const SearchOptions& options)
      : snapshot_(snapshot), options_(options), selection_(snapshot, options.filter) {}

  absl::Status Validate(const Query& query, size_t position, size_t queries) const {
    const Settings& settings = snapshot_.settings();
    if (query.values.channels != settings.channels) {
      WK_RETURN_IF_ERROR(ValidateShape(
          settings, query.values, queries > 1 ? absl::StrCat("query ", position) : "the query"));
    }
    if (selection_.count == 0) return absl::OkStatus();
    const int length = settings.ComparedLength(query.values.length());
    return ValidateLengths(
        options_.comparison.measure, length,
        length != selection_.shortest ? selection_.shortest : selection_.longest);
  }

  // Shares the query's blocks among up to `threads` threads.
  absl::Status Run(const Query& query, int threads, Answer& answer, Job& job) {
    const Stopwatch stopwatch;
    const auto workspace = workspaces_.Borrow();
    Pursuit& pursuit = workspace->pursuit;
    Start(query, threads, pursuit);
    Nearest nearest(snapshot_, options_);
    if (pursuit.shared) {
      std::mutex mutex;
      WK_RETURN_IF_ERROR(job.ParallelFor(threads, [&](size_t thread, Job& worker) {
        Report report;
        WK_RETURN_IF_ERROR(Scan(pursuit, thread, *workspaces_.Borrow(), nearest, report, worker));
        const std::lock_guard lock(mutex);
        answer.report += report;
        return absl::OkStatus();
      }));
    } else {
      WK_RETURN_IF_ERROR(Scan(pursuit, 0, *workspace, nearest, answer.report, job));
    }

    Report& report = answer.report;
    const int length = pursuit.prepared.length();
    const size_t candidates = selection_.count - (pursuit.left_out ? 1 : 0);
    report.PrunedAt(Stage::kBlock) = candidates - report.candidates;
    report.candidates = candidates;
    report.cells_full = (selection_.points - (pursuit.left_out ? length : 0)) * length;
    answer.hits = std::move(nearest).Take();
    answer.resampled = length != query.values.length();
    answer.seconds = stopwatch.Seconds();
    return absl::OkStatus();
  }

 private:
  void Start(const Query& query, int threads, Pursuit& pursuit) const {
    const Settings& settings = snapshot_.settings();
    const int length = settings.ComparedLength(query.values.length());
    pursuit.prepared.channels = query.values.channels;
    pursuit.prepared.data.resize(static_cast<size_t>(length) * query.values.channels);
    Prepare(query.values, length, settings.normalize, pursuit.prepared.data);
    pursuit.left_out = Locate(query.left_out);
    pursuit.blocks.resize(selection_.rows.size());
    for (BlockQueue& queue : pursuit.blocks) queue.Reset();
    pursuit.shared =
        threads > 1 && selection_.points * query.values.channels >= kValuesWorthSharing;
  }

  // Where a series is among the selected ones.
  std::optional<Place> Locate(const Series* series) const {
    for (size_t part = 0; series != nullptr && part < selection_.rows.size(); ++part) {
      if (selection_.rows[part] == nullptr) continue;
      const std::optional<int> row = snapshot_.parts()[part].segment->metadata().Find(series->id);
      if (row && selection_.rows[part]->Contains(*row)) return Place{part, *row};
    }
    return std::nullopt;
  }

  // Counts as the report's candidates only the rows of the blocks that it visits.
  absl::Status Scan(Pursuit& pursuit, size_t thread, Workspace& workspace, Nearest& nearest,
                    Report& report, Job& job) {
    const bool wants_all = options_.k >= selection_.count && options_.max_distance == kNoLimit;
    Cascade& cascade = workspace.cascade;
    cascade.Start(options_, wants_all ? Pruning::kNone : options_.pruning, pursuit.prepared.view(),
                  nearest, report);
    const size_t parts = selection_.rows.size();
    for (size_t i = 0; i < parts; ++i) {
      // Threads start in different large parts, so that none waits for another's ranking.
      const size_t index = (i + thread % selection_.large_parts) % parts;
      if (selection_.rows[index] == nullptr || pursuit.blocks[index].spent()) continue;
      const std::optional<Place>& left_out = pursuit.left_out;
      const SegmentPart part{.segment = snapshot_.parts()[index].segment.get(),
                             .selected = selection_.rows[index].get(),
                             .left_out = left_out && left_out->part == index ? left_out->row : -1,
                             .blocks = &pursuit.blocks[index],
                             .shared = pursuit.shared};
      WK_ASSIGN_OR_RETURN(
          const size_t visited,
          workspace.scan.Run(part, options_, Nearest::FirstKeyOf(index), cascade, report, job));
      report.candidates += visited;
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
  Request request(snapshot, options);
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
