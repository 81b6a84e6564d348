#include "server/db/cluster/stand_ins.h"

#include <string>
#include <utility>

#include "common/status_macros.h"

namespace warpkin::server::db {
namespace {

std::vector<Query> FromEngine(std::span<const core::Query> queries) {
  std::vector<Query> borrowed;
  borrowed.reserve(queries.size());
  for (const core::Query& query : queries) {
    borrowed.push_back({{query.values}, core::SeriesPtr(core::SeriesPtr(), query.left_out)});
  }
  return borrowed;
}

absl::StatusOr<std::vector<core::Answer>> WithStandIns(const std::vector<Answer>& answers,
                                                       StandIns& stand_ins, core::Job& job) {
  std::vector<core::Answer> found;
  found.reserve(answers.size());
  for (const Answer& answer : answers) {
    WK_RETURN_IF_ERROR(job.Poll());
    found.push_back({{}, answer.stats, answer.resampled, answer.seconds});
    for (const Neighbor& neighbor : answer.neighbors) {
      found.back().hits.push_back({stand_ins.For(neighbor.id), neighbor.distance});
    }
  }
  return found;
}

}  // namespace

const core::Series* StandIns::For(std::string_view id) {
  if (const auto known = by_id_.find(id); known != by_id_.end()) return known->second;
  core::Series& series = series_.emplace_back();
  series.id = id;
  by_id_.emplace(series.id, &series);
  return &series;
}

std::vector<core::Query> StandIns::ForEngine(Queries queries) {
  std::vector<core::Query> borrowed;
  borrowed.reserve(queries.size());
  for (const Query& query : queries) {
    borrowed.push_back({query.values.view, query.stored ? For(query.stored->id) : nullptr});
  }
  return borrowed;
}

core::Corpus CorpusOf(size_t size, SearchShards search, std::shared_ptr<StandIns> stand_ins) {
  return {size,
          [search = std::move(search), stand_ins = std::move(stand_ins)](
              std::span<const core::Query> queries, const core::SearchOptions& options,
              core::Job& job) -> absl::StatusOr<std::vector<core::Answer>> {
            absl::StatusOr<std::vector<Answer>> answers;
            job.Block([&] { answers = search(FromEngine(queries), options, job.interruption()); });
            WK_RETURN_IF_ERROR(answers.status());
            return WithStandIns(*answers, *stand_ins, job);
          }};
}

}  // namespace warpkin::server::db
