#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/mutex.h"
#include "server/db/cluster/cluster.h"

namespace warpkin::server::db {

// Takes one caller's questions about one version of a collection to the nodes. If a node fails, its
// question goes to a replica. If all replicas of a shard fail, the work starts again on a set with
// another number of shards. So work and questions may run twice, and must then forget the first
// run.
class Router {
 public:
  // Asks the shard with this index.
  using Question = absl::FunctionRef<absl::Status(int, Shard&)>;

  // Borrows all three.
  Router(Context& context, Cluster& cluster, const CollectionHead& head)
      : context_(context), cluster_(cluster), head_(head), turn_(cluster.NextTurn()) {}

  // Runs work(count) for a set of `count` shards. UNAVAILABLE if no set is whole.
  absl::Status WithSomeSet(absl::FunctionRef<absl::Status(int)> work);

  // These four are for such work. Shards are asked side by side, and one failure stops them all.
  absl::Status AskEach(int count, std::vector<int> indexes, Question question);
  absl::Status AskAll(int count, Question question);
  // Puts each of some `items` to the shard at index_of(item, count). ask(index, its items, shard)
  // runs for those that get any.
  absl::Status Deal(int count, size_t items, absl::FunctionRef<int(size_t, int)> index_of,
                    absl::FunctionRef<absl::Status(int, std::span<const size_t>, Shard&)> ask);
  // The shard that is best asked first: this node's, if it has one in the set.
  int FirstShard(int count) const;

  // The result of ask(shard) for the shard that holds `id`.
  template <class Result>
  absl::StatusOr<Result> AskHolder(std::string_view id,
                                   absl::FunctionRef<absl::StatusOr<Result>(Shard&)> ask) {
    absl::StatusOr<Result> result;
    const absl::Status status = WithSomeSet([&](int count) {
      return AskEach(count, {ShardNumber::Holding(id, count).index}, [&](int, Shard& shard) {
        result = ask(shard);
        return result.status();
      });
    });
    if (!status.ok()) return status;
    return result;
  }

  // The results of ask(shard) for every shard of a set.
  template <class Result>
  absl::StatusOr<std::vector<Result>> Gather(
      absl::FunctionRef<absl::StatusOr<Result>(ShardNumber, Shard&)> ask) {
    std::vector<Result> results;
    const absl::Status status = WithSomeSet([&](int count) {
      results.assign(count, Result());
      return AskAll(count, [&](int index, Shard& shard) -> absl::Status {
        absl::StatusOr<Result> result = ask({index, count}, shard);
        if (!result.ok()) return result.status();
        results[index] = *std::move(result);
        return absl::OkStatus();
      });
    });
    if (!status.ok()) return status;
    return results;
  }

 private:
  // The nodes of a shard that have not failed this work, in the order in which to try them.
  std::vector<const Member*> Replicas(ShardNumber shard) const;
  // The numbers of shards for which each shard has such a node, in the order in which to try them.
  std::vector<int> WholeSets() const;
  absl::Status Ask(Context& context, ShardNumber shard, Question question);
  absl::Status AskNode(Context& context, const Member& node, Question question);
  absl::Status WhyNoSetIsWhole() const;

  Context& context_;
  Cluster& cluster_;
  const CollectionHead& head_;
  const uint32_t turn_;
  std::vector<Member> members_;
  std::optional<Part> own_;  // Kept from its first use on.

  mutable core::Mutex mutex_;
  std::map<std::string, absl::Status> failures_ ABSL_GUARDED_BY(mutex_);  // By address.
};

}  // namespace warpkin::server::db
