#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "server/db/holdings.h"
#include "server/db/memory_budget.h"
#include "server/db/scope.h"

namespace warpkin::server::db {

class Catalog;

// Passes on how far the work has come: (phase, done, total). It may be empty.
using ProgressWriter = std::function<absl::Status(const char*, size_t, size_t)>;

// What the other nodes of a cluster learn of a caller.
struct CallerInfo {
  std::string authorization;
  std::chrono::system_clock::time_point deadline = std::chrono::system_clock::time_point::max();
};

// One caller's use of the database: its turns at the threads, its memory, and when to stop.
class Context {
 public:
  // Less scratch memory than this is not counted. The limit on calls bounds the sum of such
  // amounts, and small queries skip the budget's lock.
  static constexpr size_t kLeastCountedBytes = size_t{64} << 10;

  Context(Catalog& catalog, core::Interruption interruption);

  Catalog& catalog() const { return catalog_; }
  const core::Interruption& interruption() const { return interruption_; }

  // Chooses where later work waits for its slots.
  void set_traffic(core::Traffic traffic) { traffic_ = traffic; }

  // Runs `work`, which returns a Status or a StatusOr, in a compute slot.
  template <class Work>
  auto Compute(const Work& work) const {
    decltype(work(std::declval<core::Job&>())) result = absl::UnknownError("");
    // A transport may swallow an exception and leave the slot taken for ever; ending is safer.
    const absl::Status status = scheduler_.Run(
        interruption_,
        [&](core::Job& job) noexcept {
          result = work(job);
          return absl::OkStatus();
        },
        traffic_);
    if (!status.ok()) result = status;
    return result;
  }

  // Runs work(progress, job) likewise, but on another thread, while this one passes its progress
  // on. A client that stops reading thus holds no slot.
  template <class Work>
  auto RunWithProgress(const char* phase, const ProgressWriter& writer, const Work& work) const {
    decltype(work(core::Progress(), std::declval<core::Job&>())) result = absl::UnknownError("");
    RelayProgress(phase, writer, [&](const core::Progress& progress) {
      result = Compute([&](core::Job& job) { return work(progress, job); });
    });
    return result;
  }

  // Counts `bytes` of scratch memory while the result lives.
  absl::StatusOr<MemoryBudget::Share> Scratch(size_t bytes) const;

  // How many items of `item_bytes` to work on at once; at least one.
  size_t ItemsAtOnce(size_t item_bytes) const;

  // The collections that the caller may use; at first, all.
  const Scope& scope() const { return scope_; }
  void LimitTo(const Scope& scope) { scope_ = scope; }

  // Whatever keeps a version or staged data while the caller's stream waits must note it here.
  Holdings& holdings() const { return holdings_; }

  // The queries that have been answered for this caller.
  uint64_t queries() const { return queries_; }
  void AddQueries(uint64_t count) { queries_ += count; }

  // Notes memory that will be free again once the caller is done.
  void WillFree(size_t bytes) { freed_bytes_ += bytes; }

  // Hands that memory back to the system, if it is enough to be worth the time.
  void ReturnFreedMemory() const;

  CallerInfo caller;  // Set only in a cluster.

 private:
  static void RelayProgress(const char* phase, const ProgressWriter& writer,
                            absl::FunctionRef<void(const core::Progress&)> work);

  Catalog& catalog_;
  core::Scheduler& scheduler_;
  const core::Interruption interruption_;
  core::Traffic traffic_ = core::Traffic::kReads;
  uint64_t queries_ = 0;
  Scope scope_;
  mutable Holdings holdings_;
  size_t freed_bytes_ = 0;
};

}  // namespace warpkin::server::db
