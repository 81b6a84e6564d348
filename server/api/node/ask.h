#pragma once

#include "absl/status/status.h"
#include "server/api/call.h"
#include "warpkin/node/v1/node.pb.h"

namespace warpkin::server::handlers {

// Answers another node's question from this node's shard.
absl::Status Ask(Call& call, Reader<node::v1::AskRequest> read,
                 Writer<node::v1::AskResponse> write);

}  // namespace warpkin::server::handlers
