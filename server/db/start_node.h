#pragma once

#include <memory>

#include "server/db/catalog.h"
#include "server/db/node.h"
#include "server/store/shared_store.h"

namespace warpkin::server::db {

// Makes the catalog's process a node, until the result is destroyed. `store` is the catalog's own.
// Call it before the catalog loads.
std::unique_ptr<Node> StartNode(Catalog& catalog, SharedStore& store, ShardNumber shard);

}  // namespace warpkin::server::db
