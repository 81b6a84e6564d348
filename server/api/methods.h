#pragma once

#include <functional>
#include <span>

#include "absl/status/status.h"
#include "server/api/access.h"
#include "server/api/call.h"
#include "server/api/subscription.h"
#include "server/api/transport.h"

namespace warpkin::server {

inline constexpr const char* kServiceName = "warpkin.v1.Warpkin";

// Writes a subscription's next reply and returns true, or returns false if it has none yet.
using SendNext = std::function<absl::StatusOr<bool>()>;

// One call of the API, as every transport offers it.
struct Method {
  const char* name;
  Access access;  // The least that a caller needs.

  // Empty messages of the two types, and whether a call may have more than one of each.
  const google::protobuf::Message* request;
  const google::protobuf::Message* response;
  bool streams_requests;
  bool streams_responses;

  // Reads the requests, runs the handler and writes the replies. Only the guard should call it.
  // For a subscription, it writes the replies that there are now.
  std::function<absl::Status(Call&, Transport&)> serve;

  // Set for a subscription, which a transport should serve through Guard::Subscribe. It reads the
  // request and runs the handler.
  std::function<absl::StatusOr<SendNext>(Call&, Transport&, Wake)> subscribe;

  // If it is not 0, no more calls than this are open at once, and a stalled one gives way.
  int max_open = 0;

  bool takes_call_slot = true;
};

std::span<const Method> Methods();

// The call that the nodes of a cluster make to each other, in the service kNodeServiceName.
const Method& NodeMethod();

}  // namespace warpkin::server
