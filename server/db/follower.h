#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "common/stopwatch.h"
#include "core/base/mutex.h"
#include "server/db/catalog.h"
#include "server/db/node.h"
#include "server/store/shared_store.h"

namespace warpkin::server::db {

// Keeps one shard of each of a store's collections in a catalog. It has no thread: its caller says
// when to catch up. Thread-safe; call it outside a compute slot.
class Follower {
 public:
  // What the shards take without their deleted series, as NodeEntry states it.
  struct Usage {
    size_t memory_bytes = 0;
    int64_t applied_bytes = 0;
  };

  Follower(Catalog& catalog, SharedStore& store, ShardNumber shard)
      : catalog_(catalog), store_(store), shard_(shard) {}

  // Brings the collection to its latest version, or drops it, and tells the catalog's listeners.
  absl::Status CatchUp(const std::string& name, const core::Interruption& stop);

  // As in Node.
  absl::StatusOr<Part> PartAt(const std::string& name, const VersionId& version,
                              const core::Interruption& stop);
  absl::StatusOr<Part> WholeAt(Context& context, const CollectionHead& head);

  // The names whose version here is not the one among `heads`, which are all that the store has.
  std::vector<std::string> Outdated(const std::vector<CollectionHead>& heads) const;

  // Lets go of the earlier versions that nobody has asked for lately.
  void ForgetUnused();

  Usage usage() const;

  // Why a collection cannot be held, or the shards exceed the budget. Otherwise OK.
  absl::Status trouble() const;

 private:
  // An earlier version, kept for reads that began before a commit.
  struct Recent {
    VersionId id;
    VersionPtr version;
    Stopwatch unused;
  };

  struct Held {
    CollectionHead head;
    CollectionPtr collection;
    std::deque<Recent> recent;
  };

  // A load that failed for want of memory or from damage, and is not worth repeating for now.
  struct Refusal {
    absl::Status status;
    int64_t key = 0;  // A collection that replaces this one gets a try of its own.
    int64_t estimate = 0;
    size_t others_bytes = 0;
    Stopwatch age;
  };

  // A version that is in memory.
  struct Base {
    VersionId id;
    Part part;
  };

  // The version that is held, or the one of those kept that is the best start towards `wanted`.
  std::optional<Base> FindBase(const std::string& name, const VersionId* wanted = nullptr);
  void Keep(Held& held, const VersionId& id, VersionPtr version)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // These need the catalog's local edit of the name.
  absl::Status Advance(const std::string& name, const VersionId& to,
                       const core::Interruption& stop);
  absl::Status Reload(const std::string& name, const VersionId& to, const core::Interruption& stop);
  void Publish(CollectionHead head, Version version);
  void Unload(const std::string& name, bool dropped);

  // Makes the version `to` of a shard from `base`, or from nothing.
  absl::StatusOr<std::pair<CollectionHead, Version>> Build(
      const std::string& name, ShardNumber shard, const std::optional<Base>& base,
      const VersionId& to, const AdmitBytes& admit, const core::Interruption& stop);
  // Refuses what would take this node's shards far beyond the budget.
  AdmitBytes AdmitToShard(const std::string& name) const;

  Catalog& catalog_;
  SharedStore& store_;
  const ShardNumber shard_;

  mutable core::Mutex mutex_;
  std::map<std::string, Held> held_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, Refusal> refusals_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace warpkin::server::db
