#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "common/stopwatch.h"
#include "core/base/group_queue.h"
#include "core/base/mutex.h"
#include "core/base/scheduler.h"
#include "server/db/collection.h"
#include "server/db/commit_listeners.h"
#include "server/db/memory_budget.h"
#include "server/db/mutation.h"
#include "server/db/upkeep.h"
#include "server/db/watches.h"
#include "server/store/store.h"

namespace warpkin::server::db {

class Cluster;
class Follower;
class Node;
class SharedEdit;

inline constexpr size_t kMaxCollections = 1'000;
inline constexpr size_t kMaxNameBytes = 128;

absl::Status ValidateName(const std::string& name);

// All collections, with the store, the threads and the memory that they share. Thread-safe.
// Readers never wait for writers.
class Catalog {
 public:
  using Record = std::function<absl::Status(Transaction&)>;

  // The sole right to change, create or drop the collection of one name. Every commit goes
  // through one.
  class Edit {
   public:
    Edit(const Edit&) = delete;
    ~Edit();

    // Both are null if there is no such collection. In a cluster, only current() tells: it has the
    // latest settings, and no content.
    const CollectionPtr& collection() const { return collection_; }
    const VersionPtr& current() const { return current_; }

    // Makes `next` durable, then visible, and then tells the listeners. It creates the collection
    // if need be. `record` stores the series that changed, and may be empty. An edit commits or
    // drops once at most.
    absl::StatusOr<CollectionPtr> Commit(const Version& next, const Record& record,
                                         WriteSize size = WriteSize::kMedium);
    absl::Status Drop();

   private:
    friend class Catalog;
    // The edit ends `turn`, unless that is null.
    Edit(Catalog& catalog, std::string name, core::Interruption interruption,
         std::shared_ptr<core::GroupQueue> turn);

    // In a cluster, waits for the writers on all nodes, and then reads what `mutations` reach.
    absl::StatusOr<NextVersion> Open(std::span<Mutation* const> mutations);

    // Commit for a version whose index is not built. A large one is built while it is stored.
    absl::Status IndexAndCommit(NextVersion& next, const Record& record, WriteSize size);

    // The two halves of Commit. Save reads only the kind and the settings of `next`.
    absl::StatusOr<int64_t> Save(const Version& next, const Record& record, WriteSize size);
    void Publish(Version next, int64_t sequence);

    Catalog& catalog_;
    const std::string name_;
    const core::Interruption interruption_;
    const std::shared_ptr<core::GroupQueue> turn_;
    CollectionPtr collection_;
    VersionPtr current_;
    std::unique_ptr<SharedEdit> shared_;  // Null on one server.
  };

  Catalog(std::unique_ptr<Store> store, int threads, size_t memory_budget);

  // Indexes what the store holds. Call it once, before anything else. It starts the upkeep.
  absl::Status Load(const core::Interruption& interruption);

  // Null if there is no such collection.
  CollectionPtr Find(const std::string& name) const;
  // The same, but NOT_FOUND.
  absl::StatusOr<CollectionPtr> Get(const std::string& name) const;
  std::vector<CollectionPtr> List() const;
  size_t size() const;

  // Applies `mutation` to the collection of `name`, stores it and publishes the result, in one
  // commit with the small mutations that wait beside it. They are judged in order of arrival, and
  // each has its own verdict. Call it outside a compute slot.
  absl::StatusOr<CollectionPtr> Commit(const std::string& name, Mutation& mutation,
                                       const core::Interruption& interruption);

  // Waits for other writers of `name`, so call it outside a compute slot.
  absl::StatusOr<std::unique_ptr<Edit>> BeginEdit(const std::string& name,
                                                  const core::Interruption& interruption);

  // An edit that only replaces what this process holds, and stores nothing. In a cluster it does
  // not wait for writers.
  absl::StatusOr<std::unique_ptr<Edit>> BeginLocalEdit(const std::string& name,
                                                       const core::Interruption& interruption);

  // The latest version, for a write to check early what it stages. In a cluster it has no content.
  // Null if there is no such collection.
  absl::StatusOr<VersionPtr> BaseForStaging(const std::string& name,
                                            const core::Interruption& interruption) const;

  // Null unless this process is a node of a cluster. If it is, the catalog holds only the node's
  // shard of each collection, and may be behind the store.
  Node* node() const { return node_; }
  void set_node(Node* node) { node_ = node; }
  Cluster* cluster() const { return cluster_; }
  void set_cluster(Cluster* cluster) { cluster_ = cluster; }

  Store& store() { return *store_; }
  core::Scheduler& scheduler() { return scheduler_; }
  MemoryBudget& budget() { return budget_; }
  CommitListeners& listeners() { return listeners_; }
  Watches& watches() { return watches_; }
  core::GroupQueue& compactions() { return compactions_; }  // They take turns.
  Upkeep& upkeep() { return upkeep_; }
  double uptime_seconds() const { return uptime_.Seconds(); }

 private:
  friend class Follower;
  friend class Restoration;

  CollectionPtr Add(const std::string& name, Version first);
  void Remove(const std::string& name);

  // The queue of those who change `name`. It lasts while somebody holds it.
  std::shared_ptr<core::GroupQueue> WritersOf(const std::string& name);
  absl::Status CommitGroup(const std::string& name, core::GroupQueue::Group group);

  const Stopwatch uptime_;
  const std::unique_ptr<Store> store_;
  core::Scheduler scheduler_;
  MemoryBudget budget_;
  HeapTrimmer trimmer_{budget_};
  CommitListeners listeners_;
  Watches watches_{listeners_};
  core::GroupQueue compactions_;
  Node* node_ = nullptr;
  Cluster* cluster_ = nullptr;

  mutable core::Mutex mutex_;
  std::map<std::string, std::weak_ptr<core::GroupQueue>> writers_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, CollectionPtr> collections_ ABSL_GUARDED_BY(mutex_);

  Upkeep upkeep_;  // Last, so that it stops before anything that its chores use goes.
};

}  // namespace warpkin::server::db
