#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "server/api/node/channel.h"
#include "server/db/cluster/peers.h"

namespace warpkin::server {

// The other nodes, asked in the messages of node.proto.
class RemotePeers final : public db::Peers {
 public:
  // Borrows the channel.
  explicit RemotePeers(NodeChannel& channel) : channel_(channel) {}

  std::unique_ptr<db::Shard> Open(const db::Context& context, const NodeEntry& node,
                                  const CollectionHead& head) override;
  absl::StatusOr<db::NodeReport> Report(const db::Context& context, const NodeEntry& node,
                                        std::span<const CollectionHead> collections) override;
  absl::StatusOr<size_t> DropGraphs(const db::Context& context, const NodeEntry& node,
                                    const CollectionHead& head,
                                    const std::optional<core::Comparison>& comparison) override;
  bool IsSuspect(const std::string& address) override { return channel_.IsSuspect(address); }

 private:
  NodeChannel& channel_;
};

}  // namespace warpkin::server
