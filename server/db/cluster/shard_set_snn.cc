// A set of shards: shared nearest neighbours. Each shard has the graph of its own series, whose
// lists hold neighbours from all shards.
#include <algorithm>
#include <iterator>
#include <map>

#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "core/base/slices.h"
#include "core/snn/pairs.h"
#include "core/snn/primary.h"
#include "server/db/cluster/rounds.h"
#include "server/db/cluster/shard_set.h"
#include "server/db/distances.h"
#include "server/db/local_shard.h"

namespace warpkin::server::db {
namespace {

// Passes on the sum of the shards' progress. Thread-safe.
class ProgressSum {
 public:
  explicit ProgressSum(const ProgressWriter& writer) : writer_(writer) {}

  ProgressWriter For(ShardNumber shard) {
    if (!writer_) return {};
    return [this, shard](const char* phase, size_t done, size_t total) {
      return Note(shard.index, phase, {done, total});
    };
  }

 private:
  struct Count {
    size_t done = 0;
    size_t total = 0;
  };

  absl::Status Note(int shard, const char* phase, Count count) {
    constexpr double kSecondsBetweenReports = 0.1;
    const core::MutexLock lock(mutex_);
    counts_[shard] = count;
    if (stopwatch_.Seconds() < next_report_) return absl::OkStatus();
    next_report_ = stopwatch_.Seconds() + kSecondsBetweenReports;
    Count sum;
    for (const auto& [index, each] : counts_) sum = {sum.done + each.done, sum.total + each.total};
    return writer_(phase, sum.done, sum.total);
  }

  const ProgressWriter& writer_;
  const Stopwatch stopwatch_;
  core::Mutex mutex_;
  std::map<int, Count> counts_ ABSL_GUARDED_BY(mutex_);
  double next_report_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace

core::Corpus ShardSet::NewCorpus(std::shared_ptr<StandIns> stand_ins) {
  const auto search = [this](Queries queries, const core::SearchOptions& options,
                             const core::Interruption&) { return Search(queries, options); };
  return CorpusOf(head_.size, search, std::move(stand_ins));
}

absl::StatusOr<ReadyGraph> ShardSet::ObtainGraph(const core::Comparison& comparison, size_t s,
                                                 const ProgressWriter& progress) {
  WK_RETURN_IF_ERROR(core::ValidateNeighborhoodSize(s, head_.size));
  ProgressSum sum(progress);
  const auto obtain = [&](ShardNumber number, Shard& shard) {
    return shard.ObtainGraph(comparison, s, sum.For(number));
  };
  WK_ASSIGN_OR_RETURN(const auto graphs, router_.Gather<ReadyGraph>(obtain));
  ReadyGraph all{{comparison, graphs.front().info.s, static_cast<size_t>(head_.size)}};
  for (const ReadyGraph& graph : graphs) {
    all.info.s = std::min(all.info.s, graph.info.s);
    all.info.memory_bytes += graph.info.memory_bytes;
    all.stats += graph.stats;
  }
  return all;
}

absl::StatusOr<core::ListTies> ShardSet::CountTies(const core::Comparison& comparison, size_t s) {
  const auto count = [&](ShardNumber, Shard& shard) { return shard.CountTies(comparison, s); };
  WK_ASSIGN_OR_RETURN(const auto counts, router_.Gather<core::ListTies>(count));
  core::ListTies all;
  for (const core::ListTies& ties : counts) all += ties;
  return all;
}

absl::StatusOr<std::vector<Answer>> ShardSet::SnnSearch(const core::Snn& snn, Queries queries,
                                                        const core::SearchOptions& options) {
  const core::Corpus corpus = NewCorpus();
  const auto find_neighborhoods = [&](core::Job& job) -> absl::StatusOr<std::vector<Answer>> {
    WK_ASSIGN_OR_RETURN(const auto found,
                        core::Neighborhoods(corpus, options.comparison, snn.s, ForEngine(queries),
                                            job, options.pruning));
    return WithOwnIds(found, job);
  };
  WK_ASSIGN_OR_RETURN(const auto neighborhoods, context_.Compute(find_neighborhoods));
  std::vector<Query> placed(queries.begin(), queries.end());
  for (size_t i = 0; i < placed.size(); ++i) placed[i].neighborhood = neighborhoods[i].neighbors;

  const auto search = [&](Shard& shard, Queries some) {
    return shard.SnnSearch(snn, some, options);
  };
  WK_ASSIGN_OR_RETURN(std::vector<Answer> answers,
                      (Rounds<Query, Answer>::Run(router_, placed, options.k,
                                                  /*shares_thresholds=*/false, search)));
  for (size_t i = 0; i < answers.size(); ++i) {
    answers[i].stats += neighborhoods[i].stats;
    answers[i].seconds += neighborhoods[i].seconds;
    answers[i].resampled = neighborhoods[i].resampled && !queries[i].stored;
  }
  return answers;
}

absl::Status ShardSet::SnnDistances(const core::Comparison& comparison, const core::Snn& snn,
                                    Queries rows, Queries columns,
                                    Sink<std::span<const double>> take) {
  constexpr size_t kBytesPerMember = 32;
  constexpr size_t kBytesPerStandIn = 192;
  const size_t members = (rows.size() + columns.size()) * snn.s;
  const size_t distinct = std::min<size_t>(members, head_.size);
  WK_ASSIGN_OR_RETURN(const auto scratch,
                      context_.Scratch(members * kBytesPerMember + distinct * kBytesPerStandIn));
  const auto stand_ins = std::make_shared<StandIns>();
  const core::Corpus corpus = NewCorpus(stand_ins);
  const auto members_of = [&](Queries queries) -> absl::StatusOr<std::vector<core::Members>> {
    std::vector<core::Members> all;
    const size_t at_once = context_.ItemsAtOnce(snn.s * sizeof(Neighbor));
    WK_RETURN_IF_ERROR(core::ForEachSlice(queries, at_once, [&](Queries slice) {
      WK_ASSIGN_OR_RETURN(auto some, context_.Compute([&](core::Job& job) {
        core::SearchStats unused;
        return core::MembersOf(corpus, comparison, snn.s, stand_ins->ForEngine(slice),
                               /*graph=*/nullptr, unused, job);
      }));
      std::ranges::move(some, std::back_inserter(all));
      return absl::OkStatus();
    }));
    return all;
  };
  WK_ASSIGN_OR_RETURN(const auto of_columns, members_of(columns));
  const auto compute = [&](Queries block) -> absl::StatusOr<std::vector<double>> {
    WK_ASSIGN_OR_RETURN(const auto of_rows, members_of(block));
    return context_.Compute(
        [&](core::Job& job) { return core::SnnDistances(snn, of_rows, of_columns, job); });
  };
  return ForEachBlockOfRows(context_, rows, columns.size(), take, compute);
}

absl::StatusOr<core::SeriesChanges> ShardSet::ChangesSince(const VersionId& other) {
  return ChangesOutside(std::nullopt, other);
}

absl::StatusOr<core::SeriesChanges> ShardSet::ChangesOutside(std::optional<ShardNumber> shard,
                                                             const VersionId& other) {
  const auto ask = [&](ShardNumber number, Shard& each) -> absl::StatusOr<core::SeriesChanges> {
    if (number == shard) return core::SeriesChanges();
    return each.ChangesSince(other);
  };
  WK_ASSIGN_OR_RETURN(auto parts, router_.Gather<core::SeriesChanges>(ask));
  const auto outside = [&](std::string_view id) { return !shard || !shard->Holds(id); };
  core::SeriesChanges all;
  for (core::SeriesChanges& part : parts) {
    std::ranges::copy_if(part.removed, std::back_inserter(all.removed), outside);
    std::ranges::copy_if(part.added, std::back_inserter(all.added), outside, &core::Series::id);
  }
  return all;
}

}  // namespace warpkin::server::db
