#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "common/stopwatch.h"
#include "core/base/scheduler.h"
#include "server/db/collection.h"
#include "server/db/memory_budget.h"
#include "server/store/store.h"

namespace warpkin::server {

inline constexpr size_t kMaxCollections = 1'000;
inline constexpr size_t kMaxNameBytes = 128;

absl::Status ValidateName(const std::string& name);
absl::Status NoSuchCollection(const std::string& name);

// FAILED_PRECONDITION, naming the calls that fit, unless the collection is of `kind`.
absl::Status RequireKind(const std::string& name, const Version& version, StoredKind kind);

// One version of a collection, kept alive for a call.
struct View {
  CollectionPtr collection;
  VersionPtr version;
};

// All collections, with the store, the threads and the memory that they share. Thread-safe.
// Readers never wait for writers, and writers only for writers of the same name.
class Catalog {
 public:
  using Record = std::function<absl::Status(Transaction&)>;
  using Build = absl::FunctionRef<absl::StatusOr<Version>()>;

  // The sole right to change, create or drop the collection of one name.
  class Edit {
   public:
    Edit(const Edit&) = delete;
    ~Edit();

    // Null if there is no such collection.
    const Version* current() const { return current_.get(); }

    // Makes `next` durable and then visible, creating the collection if need be. `record` stores
    // the series that changed, and may be empty. An edit commits or drops once at most.
    absl::StatusOr<CollectionPtr> Commit(const Version& next, const Record& record);
    absl::Status Drop();

    // Commit for a large change to `base`: it runs `build` on another thread while `record` stores.
    absl::StatusOr<CollectionPtr> CommitLarge(const Version& base, Build build,
                                              const Record& record);

   private:
    friend class Catalog;
    Edit(Catalog& catalog, std::string name, CollectionPtr collection);

    // Takes the next version from `finish` after `record` has run. A new collection starts as
    // `base`.
    absl::StatusOr<CollectionPtr> Write(const Version& base, const Record& record, Build finish,
                                        WriteSize size);

    Catalog& catalog_;
    const std::string name_;
    CollectionPtr collection_;
    VersionPtr current_;
  };

  Catalog(std::unique_ptr<Store> store, int threads, size_t memory_budget);

  // Indexes what the store holds. Call it once, before anything else.
  absl::Status Load(const core::Interruption& interruption);

  // Null if there is no such collection.
  CollectionPtr Find(const std::string& name) const;
  absl::StatusOr<View> Read(const std::string& name) const;
  absl::StatusOr<View> Read(const std::string& name, StoredKind kind) const;
  std::vector<CollectionPtr> List() const;
  size_t size() const;

  // Waits for other writers of `name`, so call it outside a compute slot.
  absl::StatusOr<std::unique_ptr<Edit>> BeginEdit(const std::string& name,
                                                  const core::Interruption& interruption);

  Store& store() { return *store_; }
  core::Scheduler& scheduler() { return scheduler_; }
  MemoryBudget& budget() { return budget_; }
  double uptime_seconds() const { return uptime_.Seconds(); }

 private:
  CollectionPtr Add(const std::string& name, Version first);

  const Stopwatch uptime_;
  const std::unique_ptr<Store> store_;
  core::Scheduler scheduler_;
  MemoryBudget budget_;

  mutable std::mutex mutex_;
  std::condition_variable edit_ended_;
  std::set<std::string> edited_;
  std::map<std::string, CollectionPtr> collections_;
};

}  // namespace warpkin::server
