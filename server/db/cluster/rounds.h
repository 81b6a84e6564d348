#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "common/status_macros.h"
#include "server/db/cluster/merge.h"
#include "server/db/cluster/router.h"

namespace warpkin::server::db {

// Puts queries or patterns to every shard of a set, and merges the best `k` results for each.
//
// A shard that knows only its own k-th distance prunes worse than one server. So a query goes to
// one shard first, then to three more, then to twelve and so on, each time with the k-th distance
// so far as its `max_distance`. Consecutive queries start at consecutive shards, so all work in
// each round.
template <class Asked, class Result>
class Rounds {
 public:
  using Ask =
      absl::FunctionRef<absl::StatusOr<std::vector<Result>>(Shard&, std::span<const Asked>)>;

  // Without `shares_thresholds` there is one round.
  static absl::StatusOr<std::vector<Result>> Run(Router& router, std::span<const Asked> queries,
                                                 size_t k, bool shares_thresholds, Ask ask) {
    constexpr int kGrowth = 4;
    Rounds rounds(router, queries, k, ask);
    WK_RETURN_IF_ERROR(router.WithSomeSet([&](int count) {
      rounds.results_.assign(queries.size(), Result());
      int asked = 0;
      while (asked < count) {
        const int until = shares_thresholds ? std::clamp(asked * kGrowth, 1, count) : count;
        WK_RETURN_IF_ERROR(rounds.RunOne(count, asked, until));
        asked = until;
      }
      return absl::OkStatus();
    }));
    return std::move(rounds.results_);
  }

 private:
  // What one shard does in one round.
  struct Share {
    std::vector<size_t> places;
    std::vector<Asked> queries;
    std::vector<Result> results;
  };

  Rounds(Router& router, std::span<const Asked> queries, size_t k, Ask ask)
      : router_(router), queries_(queries), k_(k), ask_(ask) {}

  // Takes each query to the shards from `from` up to `until`, counted from its first.
  absl::Status RunOne(int count, int from, int until) {
    std::vector<Share> shares(count);
    const size_t first = router_.FirstShard(count);
    for (size_t place = 0; place < queries_.size(); ++place) {
      Asked query = queries_[place];
      query.max_distance = std::min(query.max_distance, Threshold(results_[place], k_));
      for (int step = from; step < until; ++step) {
        Share& share = shares[(first + place + step) % count];
        share.places.push_back(place);
        share.queries.push_back(query);
      }
    }
    std::vector<int> busy;
    for (int index = 0; index < count; ++index) {
      if (!shares[index].queries.empty()) busy.push_back(index);
    }
    WK_RETURN_IF_ERROR(router_.AskEach(count, busy, [&](int index, Shard& shard) {
      WK_ASSIGN_OR_RETURN(shares[index].results, ask_(shard, shares[index].queries));
      return absl::OkStatus();
    }));
    for (Share& share : shares) {
      for (size_t i = 0; i < share.places.size(); ++i) {
        Merge(std::move(share.results[i]), k_, results_[share.places[i]]);
      }
    }
    return absl::OkStatus();
  }

  Router& router_;
  const std::span<const Asked> queries_;
  const size_t k_;
  const Ask ask_;
  std::vector<Result> results_;
};

}  // namespace warpkin::server::db
