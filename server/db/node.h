#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/db/collection.h"
#include "server/db/context.h"
#include "server/db/version_holds.h"
#include "server/store/cluster_types.h"

namespace warpkin::server {
class SharedStore;
}  // namespace warpkin::server

namespace warpkin::server::db {

// Series or recordings of a collection at one version, in this process: what a LocalShard reads.
// The version's size and points count only these.
struct Part {
  CollectionPtr collection;
  VersionPtr version;
};

// How far a node is behind its store.
struct Lag {
  int64_t collections = 0;  // Those with commits that it knows of and has not applied.
  double seconds = 0;       // For how long it has been behind, or out of touch with the store.
  absl::Status trouble;     // Why it cannot catch up: a shard over the budget, or no store.
};

// This process as one node of a cluster. It keeps its shard of every collection in the catalog,
// follows the commits of all nodes, and tells the catalog's listeners of each once it is applied.
// Thread-safe. Calls may wait for the store, so make them outside a compute slot; they are
// UNAVAILABLE while it cannot be reached.
class Node {
 public:
  virtual ~Node() = default;

  virtual ShardNumber shard() const = 0;

  // For the catalog: the store that its edits lock, and what its Load does.
  virtual SharedStore& store() = 0;
  virtual absl::Status Load(const core::Interruption& interruption) = 0;

  // The latest version, which holds every write acknowledged before the call. It takes one round
  // trip to the store. NOT_FOUND if there is no such collection.
  virtual absl::StatusOr<CollectionHead> ReadHead(const Context& context,
                                                  const std::string& name) = 0;
  // The same for all collections, in order of name.
  virtual absl::StatusOr<std::vector<CollectionHead>> ReadHeads(const Context& context) = 0;

  // This node's shard of a collection at exactly `version`, whether the node is behind it or ahead.
  // ABORTED if the store no longer has that version: read the head again. RESOURCE_EXHAUSTED if the
  // shard does not fit the budget.
  virtual absl::StatusOr<Part> PartAt(Context& context, const std::string& name,
                                      const VersionId& version) = 0;

  // All of a collection, likewise. The copy counts against the budget while the result lives.
  virtual absl::StatusOr<Part> WholeAt(Context& context, const CollectionHead& head) = 0;

  // It does not wait for the store.
  virtual Lag lag() const = 0;

  // Enters this node in the store's table of nodes, under the address at which the others reach it.
  // From then on it renews the entry every second, and removes it on Leave or when it is destroyed.
  // Call it before the catalog loads: the entry says `ready` by the time that Load returns.
  virtual void Announce(std::string address) = 0;
  virtual void Leave() = 0;

  // The table of nodes, this one included, in order of address. KnownNodes does not wait, and is
  // about a second old while the store can be reached.
  virtual absl::StatusOr<std::vector<NodeEntry>> ReadNodes(const Context& context) = 0;
  virtual std::vector<NodeEntry> KnownNodes() const = 0;

  // The node keeps the store from purging the versions that these may need.
  VersionHolds& holds() { return holds_; }
  const VersionHolds& holds() const { return holds_; }

 private:
  VersionHolds holds_;
};

}  // namespace warpkin::server::db
