#pragma once

#include <span>
#include <string>

#include "absl/status/status.h"
#include "server/db/context.h"
#include "server/db/types.h"

namespace warpkin::server {

inline constexpr const char* kNodeServiceName = "warpkin.node.v1.Node";

// What a transport supplies for the calls to other nodes. Thread-safe.
class NodeChannel {
 public:
  virtual ~NodeChannel() = default;

  // Makes the call Ask with these serialised messages, and hands each reply to `take`. The call has
  // the key and the deadline of the context's caller, and ends when the context is interrupted.
  // UNAVAILABLE within seconds if the node is dead or stalled, however long a live one may compute.
  virtual absl::Status Ask(const db::Context& context, const std::string& address,
                           std::span<const std::string> requests,
                           db::Sink<const std::string&> take) = 0;

  // As db::Peers::IsSuspect.
  virtual bool IsSuspect(const std::string& address) = 0;
};

}  // namespace warpkin::server
