#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "server/db/catalog.h"

namespace warpkin::server {

// Reads a call's next request. False at the end of the stream.
template <class Request>
using Reader = absl::FunctionRef<absl::StatusOr<bool>(Request&)>;

// Sends a reply. Both may wait for the network, so call them outside a compute slot.
template <class Response>
using Writer = absl::FunctionRef<absl::Status(const Response&)>;

// Passes on how far the work has come: (phase, done, total).
using ProgressWriter = std::function<absl::Status(const char*, size_t, size_t)>;

// What a handler may use while it serves one admitted call.
class Call {
 public:
  Call(Catalog& catalog, core::Interruption interruption, bool read_only)
      : catalog_(catalog), interruption_(std::move(interruption)), read_only_(read_only) {}

  Catalog& catalog() const { return catalog_; }
  const core::Interruption& interruption() const { return interruption_; }
  bool read_only() const { return read_only_; }

  // Runs `work`, which returns a Status or a StatusOr, in a compute slot.
  template <class Work>
  auto Compute(const Work& work) const {
    decltype(work(std::declval<core::Job&>())) result = absl::UnknownError("");
    // gRPC would swallow an exception and leave the slot taken for ever; ending is safer.
    const absl::Status status =
        catalog_.scheduler().Run(interruption_, [&](core::Job& job) noexcept {
          result = work(job);
          return absl::OkStatus();
        });
    if (!status.ok()) result = status;
    return result;
  }

  // Runs work(progress, job) likewise, but on another thread, while this one passes its progress
  // on. A client that stops reading thus holds no slot. `writer` may be empty.
  template <class Work>
  auto RunWithProgress(const char* phase, const ProgressWriter& writer, const Work& work) const {
    decltype(work(core::Progress(), std::declval<core::Job&>())) result = absl::UnknownError("");
    Narrate(phase, writer, [&](const core::Progress& progress) {
      result = Compute([&](core::Job& job) { return work(progress, job); });
    });
    return result;
  }

  // Counts `bytes` of scratch memory while the result lives.
  absl::StatusOr<MemoryBudget::Share> Scratch(size_t bytes) const;

  // How many items of `item_bytes` to work on at once; at least one.
  size_t ItemsAtOnce(size_t item_bytes) const;

  // Adds answers of any kind to the totals of `searched` and of this call.
  template <class Answers>
  void Count(Collection& searched, const Answers& answers) {
    Totals totals{answers.size()};
    for (const auto& answer : answers) {
      totals.report += answer.stats;
      totals.seconds += answer.seconds;
    }
    searched.Count(totals);
    queries += answers.size();
  }

  // For the slow-call log and for giving memory back afterwards. Handlers add to them.
  std::string collection;
  uint64_t queries = 0;
  size_t churned_bytes = 0;

 private:
  static void Narrate(const char* phase, const ProgressWriter& writer,
                      absl::FunctionRef<void(const core::Progress&)> work);

  Catalog& catalog_;
  const core::Interruption interruption_;
  const bool read_only_;
};

absl::Status NeedsFullKey();
absl::Status ReplyTooLarge();

}  // namespace warpkin::server
