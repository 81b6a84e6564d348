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

// Without a radius, a motif's occurrences lie within this many times its distance.
inline constexpr double kOccurrenceRadiusFactor = 2;

struct MotifOptions : DiscoveryOptions {
  size_t occurrences = 0;                   // The most other occurrences to list for each motif.
  std::optional<double> occurrence_radius;  // Inclusive.

  double RadiusAround(double motif_distance) const {
    return occurrence_radius.value_or(kOccurrenceRadiusFactor * motif_distance);
  }
};

// INVALID_ARGUMENT for a negative or NaN radius.
absl::Status ValidateOccurrences(const MotifOptions& options);

struct Motif {
  Item a;  // The one with the lesser id and start.
  Item b;
  double distance = 0;
  // The items within the radius of `a`, best first, that clash neither with the pair nor with a
  // better occurrence. Their distances are from `a`. They do not change which motifs are taken.
  std::vector<ItemMatch> occurrences;
};

struct Motifs {
  std::vector<Motif> motifs;  // By distance, `a` and `b`. Fewer than k if no more pairs are left.
  size_t items = 0;           // How many took part.
  SearchStats stats;          // A candidate is a pair of items.
};

// The k closest pairs of items, as docs/definitions.md defines them, on every thread that the job
// can get. Subsequences that are flat on every channel take no part.
//
// INVALID_ARGUMENT for k = 0, a negative or NaN radius, a length below kMinItemLength or above that
// of a series, and unequal lengths under a lock-step measure. FAILED_PRECONDITION, naming the
// longest gap-free stretch, if no recording has an item of the length. It also refuses a range that
// PointsWithin refuses. Data without a pair, such as a flat recording, gives no motif.
absl::StatusOr<Motifs> FindMotifs(const RecordingSet& recordings, const MotifOptions& options,
                                  Job& job);
absl::StatusOr<Motifs> FindMotifs(const Snapshot& snapshot, const MotifOptions& options, Job& job);

// About the most memory that FindMotifs takes on so many threads, besides the collection.
size_t MotifMemoryBytes(const RecordingSet& recordings, const MotifOptions& options, int threads);
size_t MotifMemoryBytes(const Snapshot& snapshot, const MotifOptions& options, int threads);
// The part of that which the answer takes, for so many items.
size_t MotifListBytes(const MotifOptions& options, size_t items);

}  // namespace warpkin::core
