#pragma once

#include <atomic>
#include <cstdint>
#include <future>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/db/cluster/peers.h"
#include "server/db/node.h"

namespace warpkin::server::db {

class LocalShard;

// A node that a call might use.
struct Member : NodeEntry {
  // The best first.
  enum class Standing : uint8_t { kSelf, kSound, kDoubtful, kLoading };

  Standing standing = Standing::kSelf;
};

// This node among the others, as reads see it. Thread-safe, once it has joined.
class Cluster {
 public:
  // Borrows all three.
  Cluster(Catalog& catalog, Node& node, Peers& peers);
  Cluster(const Cluster&) = delete;

  // Stops the graph builds that are using it, and waits for them.
  ~Cluster();

  // Announces the node under the address at which the others reach it.
  void Join(std::string address);

  Node& node() const { return node_; }
  Peers& peers() const { return peers_; }

  // All nodes, with this one first. KnownMembers does not wait. ReadMembers asks the store, and
  // falls back on what is known.
  std::vector<Member> KnownMembers() const;
  std::vector<Member> ReadMembers(const Context& context) const;

  // This node's shard of a collection. `part` must be from Node::PartAt for `head`.
  std::unique_ptr<LocalShard> OwnShard(Context& context, const CollectionHead& head, Part part);

  // Differs from call to call, so that calls spread over replicas.
  uint32_t NextTurn() { return turns_.fetch_add(1); }

 private:
  class Whole;

  std::vector<Member> MembersFrom(std::vector<NodeEntry> table) const;

  Catalog& catalog_;
  Node& node_;
  Peers& peers_;
  std::string address_;
  std::atomic<uint32_t> turns_ = 0;

  // A graph build may outlive its caller and the cluster. It locks the handle for each call that it
  // makes, and `unused_` is ready once the last lock is gone.
  std::atomic<bool> stopping_ = false;
  std::future<void> unused_;
  std::shared_ptr<Cluster> handle_;
  std::weak_ptr<Cluster> weak_handle_;
};

}  // namespace warpkin::server::db
