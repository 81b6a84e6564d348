#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/api/node/remote_peers.h"
#include "server/config.h"
#include "server/db/cluster/cluster.h"
#include "server/grpc/node_tls.h"

namespace warpkin::server {

// What a server needs to read from the other nodes of its cluster. The catalog's reads use it for
// as long as it lives.
class ClusterNode {
 public:
  // Refuses an address or a certificate with which the other nodes could not reach this one. The
  // catalog must have a node.
  static absl::StatusOr<std::unique_ptr<ClusterNode>> Create(const Config& config,
                                                             db::Catalog& catalog);
  ~ClusterNode();

  // Enters the store's table of nodes, once the server listens on `port`.
  void Join(int port);

 private:
  ClusterNode(db::Catalog& catalog, const NodeTlsConfig& tls, int port);

  db::Catalog& catalog_;
  const std::string host_;
  const int port_;  // 0 for the one that the server listens on.
  const std::unique_ptr<NodeChannel> channel_;
  RemotePeers peers_;
  db::Cluster cluster_;
};

}  // namespace warpkin::server
