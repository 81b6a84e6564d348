#pragma once

// What the nodes of a cluster learn of collections and of each other from their store.

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/index/settings.h"
#include "server/store/collection_kind.h"
#include "server/store/slots.h"

namespace warpkin::server {

// Names one version of one collection, on every node.
struct VersionId {
  int64_t key = 0;       // Of the collection. One that is dropped and made again has another.
  int64_t sequence = 0;  // Of its last commit. It rises with each, by one or more.
  int64_t token = 0;     // Random, since a failover or a restore can use a sequence number again.

  bool operator==(const VersionId&) const = default;
};

// A collection at one version, over all shards, without its contents.
struct CollectionHead {
  std::string name;
  VersionId version;
  CollectionKind kind = CollectionKind::kSeries;
  core::Settings settings;
  int64_t size = 0;    // Series or recordings.
  int64_t points = 0;  // Their lengths as written, summed, without expired points.
  int64_t expired_points = 0;

  // About the memory that all shards together take.
  int64_t EstimateBytes() const;
};

// What a node last said of itself. It is a hint: the node may have ended since.
struct NodeEntry {
  std::string address;
  ShardNumber shard;
  bool ready = false;  // Whether it has loaded its shard.
  size_t memory_bytes = 0;
  size_t memory_budget_bytes = 0;
  int64_t applied_bytes = 0;  // The estimates of the heads that its memory reflects, summed.
  double lag_seconds = 0;     // How old a version it may need, by its lag or its holds.
  double silent_seconds = 0;  // Since it said so, by the store's clock.
};

}  // namespace warpkin::server
