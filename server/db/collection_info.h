#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/snn/graph_cache.h"
#include "server/db/types.h"

namespace warpkin::server::db {

// A collection without its contents.
struct CollectionInfo {
  std::string name;
  CollectionKind kind = CollectionKind::kSeries;
  core::Settings settings;
  size_t size = 0;     // Series or recordings.
  int64_t points = 0;  // Held.
  int64_t expired_points = 0;
  size_t memory_bytes = 0;  // Without the graphs.
  std::vector<core::GraphInfo> graphs;
  Totals totals;  // Since the server started.
};

}  // namespace warpkin::server::db
