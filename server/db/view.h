#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/snn/corpus.h"
#include "server/db/context.h"
#include "server/db/types.h"
#include "server/store/cluster_types.h"

namespace warpkin::server::db {

class LocalShard;
class Shard;
class ShardSet;

// One version of a collection, which it keeps alive for one caller. Every read starts from one.
class View {
 public:
  // The latest version. NOT_FOUND if there is no such collection.
  static absl::StatusOr<View> Open(Context& context, const std::string& name);

  // The same, and FAILED_PRECONDITION for a collection of the other kind.
  static absl::StatusOr<View> OfSeries(Context& context, const std::string& name);
  static absl::StatusOr<View> OfRecordings(Context& context, const std::string& name);

  // In a cluster: this node's shard alone, at the version and with the size that another node
  // names.
  static absl::StatusOr<View> OfOwnShard(Context& context, CollectionHead head);

  View(View&&) noexcept;
  ~View();

  CollectionKind kind() const;
  const core::Settings& settings() const;
  size_t size() const;       // Series or recordings.
  int64_t points() const;    // Their lengths as written, summed.
  int64_t sequence() const;  // It holds the collection's commits up to this number.

  // Whether reads go to other nodes. They must then be made outside a compute slot.
  bool spread() const { return shards_ != nullptr; }

  // If so, gets these series in one go. Until the next call, looking them up then needs no node.
  absl::Status Prefetch(std::span<const std::string_view> ids) const;

  Context& context() const { return context_; }
  Shard& shard() const;

  // The rest is for the database's own use.

  // All of the collection in this process, for the jobs that compare every series with every other.
  // Call LoadWhole first: in a cluster it copies the collection from the store, if there is room.
  absl::Status LoadWhole() const;
  LocalShard& whole() const { return *shard_; }

  // For a collection of series. It borrows the view.
  core::Corpus NewCorpus() const;

  // Adds results with `stats` and `seconds` to the totals of the collection and of the caller.
  template <class Results>
  void CountEach(const Results& results) const {
    Totals totals{results.size()};
    for (const auto& result : results) {
      totals.stats += result.stats;
      totals.seconds += result.seconds;
    }
    Count(totals);
  }
  void Count(const Totals& searches) const;

 private:
  View(Context& context, std::unique_ptr<LocalShard> shard, std::unique_ptr<ShardSet> shards);

  Context& context_;
  mutable std::unique_ptr<LocalShard> shard_;  // With `shards_`, null or the copy.
  std::unique_ptr<ShardSet> shards_;
  bool counts_ = true;  // Whether Count does. A search counts on the node that takes its call.
};

}  // namespace warpkin::server::db
