#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/db/collection_info.h"
#include "server/db/node.h"
#include "server/db/shard.h"

namespace warpkin::server::db {

// What a node says of itself.
struct NodeReport {
  ShardNumber shard;
  Lag lag;
  size_t memory_bytes = 0;
  size_t memory_budget_bytes = 0;
  // Its shard of each collection that was asked about, without what the collection's head says.
  std::vector<CollectionInfo> parts;
};

// The other nodes of a cluster. A call to one carries the key and the deadline of its context, and
// ends when that is interrupted. It waits for the network, so make it outside a compute slot.
// Thread-safe.
class Peers {
 public:
  virtual ~Peers() = default;

  // The node's shard of a collection. The result borrows the arguments, and nothing is sent yet.
  virtual std::unique_ptr<Shard> Open(const Context& context, const NodeEntry& node,
                                      const CollectionHead& head) = 0;

  virtual absl::StatusOr<NodeReport> Report(const Context& context, const NodeEntry& node,
                                            std::span<const CollectionHead> collections) = 0;

  // Has the node run DropOwnGraphs.
  virtual absl::StatusOr<size_t> DropGraphs(const Context& context, const NodeEntry& node,
                                            const CollectionHead& head,
                                            const std::optional<core::Comparison>& comparison) = 0;

  // Whether a call to the node has failed, with no sign since that the next will not.
  virtual bool IsSuspect(const std::string& address) = 0;
};

}  // namespace warpkin::server::db
