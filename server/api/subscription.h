#pragma once

#include <functional>
#include <memory>

#include "absl/status/statusor.h"

namespace warpkin::server {

// Says that a subscription may have something to send. Any thread may call it at any time, under
// any lock, even after the call has ended. It returns at once, and several calls may count as one.
using Wake = std::function<void()>;

// A stream of replies that mostly waits, for news or for its reader, and holds no thread and no
// call slot meanwhile. Its handler goes into the method table like any other, and has the form
//
//   absl::StatusOr<SubscriptionPtr<Response>> Handler(Call&, const Request&, Wake)
//
// The call outlives the subscription, the request only the handler. The stream goes on until Next
// returns an error, the caller leaves, its key is withdrawn, or the server stops. The subscription
// is then destroyed, on any thread, but never during Next.
template <class Response>
class Subscription {
 public:
  virtual ~Subscription() = default;

  // Fills the empty `response` and returns true, or returns false if there is nothing to send yet.
  // It is called once at the start, again when a reply has been sent, and after false again once
  // `wake` has been called, be it during this very call. It may also be called for no reason.
  //
  // Calls come one at a time, on threads that all subscriptions share. It may compute through the
  // call's context, but should do a bounded amount and not wait: to go on without a reply, call
  // `wake` and return false. Keep no view between calls, since it would keep old data alive.
  virtual absl::StatusOr<bool> Next(Response& response) = 0;
};

template <class Response>
using SubscriptionPtr = std::unique_ptr<Subscription<Response>>;

}  // namespace warpkin::server
