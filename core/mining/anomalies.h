#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/cascade/search_stats.h"
#include "core/index/recording_set.h"
#include "core/index/snapshot.h"
#include "core/mining/discovery.h"

namespace warpkin::core {

inline constexpr size_t kMaxAnomalyNeighbor = 100;

// Data that is known to be normal. Only its items serve as neighbours.
struct Reference {
  // Another collection of the same kind and channels, which is borrowed. An item is prepared as a
  // query of that collection would be, and clashes with none of its items. With neither, the
  // reference is a part of the searched collection, and an item's neighbours do not clash with it.
  const RecordingSet* recordings = nullptr;
  const Snapshot* snapshot = nullptr;
  // These select its items. Those of DiscoveryOptions then select only the items that are ranked.
  Filter filter;
  SearchRange range;
};

struct AnomalyOptions : DiscoveryOptions {
  // Items are ranked by the distance to this neighbour, counting from 1. An item's neighbours are
  // the matches that Find gives for it, so no two of them clash.
  size_t neighbor = 1;
  std::optional<Reference> reference;
};

// INVALID_ARGUMENT for a `neighbor` out of range, and if the settings of the collection that the
// neighbours are from have other channels.
absl::Status ValidateNeighbors(const AnomalyOptions& options, const Settings& own,
                               const Settings& of_neighbors);

struct Anomaly {
  Item item;
  Item neighbor;  // The one that it is ranked by. Of equally near items, the least id and start.
  double distance = 0;
};

struct Anomalies {
  // Farthest first, then by id and start. Items with too few neighbours are left out.
  std::vector<Anomaly> anomalies;
  size_t items = 0;   // How many were ranked.
  SearchStats stats;  // A candidate is a pair of an item and a possible neighbour.
};

// The k items that are farthest from their neighbour, as docs/definitions.md defines them, on every
// thread that the job can get.
//
// It refuses what FindMotifs refuses. INVALID_ARGUMENT also for a `neighbor` outside 1 to
// kMaxAnomalyNeighbor and for a reference of another kind or with other channels, and
// FAILED_PRECONDITION for a reference without an item.
absl::StatusOr<Anomalies> FindAnomalies(const RecordingSet& recordings,
                                        const AnomalyOptions& options, Job& job);
absl::StatusOr<Anomalies> FindAnomalies(const Snapshot& snapshot, const AnomalyOptions& options,
                                        Job& job);

// About the most memory that FindAnomalies takes on so many threads, besides the collections.
size_t AnomalyMemoryBytes(const RecordingSet& recordings, const AnomalyOptions& options,
                          int threads);
size_t AnomalyMemoryBytes(const Snapshot& snapshot, const AnomalyOptions& options, int threads);

}  // namespace warpkin::core
