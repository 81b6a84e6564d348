#pragma once

#include <atomic>
#include <chrono>
#include <memory>

#include "server/api/access.h"
#include "server/api/feed.h"
#include "server/api/limited_log.h"
#include "server/api/methods.h"
#include "server/api/metrics.h"
#include "server/api/open_call.h"
#include "server/api/transport.h"

namespace warpkin::server {

// The one way in, for every transport. For each call it checks the key before a request is read,
// admits or refuses, counts and logs. Thread-safe.
class Guard {
 public:
  Guard(const Keys& keys, const CallLimits& limits, db::Catalog& catalog, Metrics& metrics);

  // While it is not serving, as at first, every call that needs access is UNAVAILABLE.
  void set_serving(bool serving);

  // What health reports. From Drain on it is false, although calls are still served.
  bool ready() const { return serving_ && !draining_; }
  void Drain();

  // While it drains: the calls that come in this time wait for its end.
  void PauseCalls(std::chrono::milliseconds pause);

  // Stops serving for good, and ends the subscriptions.
  void Stop();

  // As Keys::Reload. It also ends the calls whose keys no longer hold.
  absl::StatusOr<size_t> ReloadKeys();

  // Serves one call from start to end, on the calling thread.
  absl::Status Serve(const Method& method, OpenCall& open);

  // Admits a call of a method with `subscribe`, and returns at once. If it is OK, the transport
  // should receive the request, and must live until its Finish.
  absl::StatusOr<std::shared_ptr<Feed>> Subscribe(const Method& method, FeedTransport& transport);

  OpenCalls& open_calls() { return open_calls_; }

 private:
  class SubscriptionSteps;

  // The grant is null for a method that needs no access.
  absl::StatusOr<GrantPtr> Authorize(const Method& method, const Transport& transport) const;
  absl::StatusOr<GrantPtr> Admit(const Method& method, OpenCall& open, bool subscription);
  absl::Status Run(const Method& method, const GrantPtr& grant, OpenCall& open);
  void Record(const Method& method, const Transport& transport, const absl::Status& status,
              double seconds);

  Keys keys_;
  const CallLimits limits_;
  db::Catalog& catalog_;
  Metrics& metrics_;
  LimitedLog log_;
  std::atomic<bool> serving_ = false;
  std::atomic<bool> draining_ = false;
  std::atomic<std::chrono::steady_clock::time_point> paused_until_{};
  std::atomic<bool> stopped_ = false;
  OpenCalls open_calls_;
  Feeds feeds_;
};

}  // namespace warpkin::server
