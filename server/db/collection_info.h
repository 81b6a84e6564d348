#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/snn/graph_cache.h"
#include "server/db/types.h"
#include "server/store/cluster_types.h"

namespace warpkin::server::db {

// A collection without its contents.
struct CollectionInfo {
  // As far as the store of a cluster knows it. The memory is an estimate.
  static CollectionInfo Of(const CollectionHead& head) {
    return {.name = head.name,
            .kind = head.kind,
            .settings = head.settings,
            .size = static_cast<size_t>(head.size),
            .points = head.points,
            .expired_points = head.expired_points,
            .memory_bytes = static_cast<size_t>(head.EstimateBytes())};
  }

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
