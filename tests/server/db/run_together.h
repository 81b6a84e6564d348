#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <thread>
#include <vector>

#include "common/stopwatch.h"
#include "server/db/catalog.h"

namespace warpkin::server::db {

using QueuedCall = std::function<absl::Status(const core::Interruption&)>;

// Queues the calls in order behind an edit of "c", so that they make one group.
inline std::vector<absl::StatusCode> RunTogether(Catalog& catalog,
                                                 const std::vector<QueuedCall>& calls) {
  std::unique_ptr<Catalog::Edit> edit = catalog.BeginEdit("c", {}).value();
  std::vector<std::future<absl::Status>> results;
  for (const QueuedCall& call : calls) {
    // A call is in the queue once it has been polled after a pause.
    auto queued = std::make_shared<std::atomic<bool>>(false);
    results.push_back(std::async(std::launch::async, [&call, queued] {
      const Stopwatch stopwatch;
      auto polls = std::make_shared<std::atomic<int>>(0);
      return call([=] {
        if (stopwatch.Seconds() > 0.015 && ++*polls > 1) *queued = true;
        return absl::OkStatus();
      });
    }));
    while (!*queued) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  edit.reset();
  std::vector<absl::StatusCode> codes;
  for (auto& result : results) codes.push_back(result.get().code());
  return codes;
}

}  // namespace warpkin::server::db
