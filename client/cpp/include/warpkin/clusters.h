#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "warpkin/collection.h"
#include "warpkin/series.h"
#include "warpkin/settings.h"

namespace warpkin {

enum class ClusterMethod : uint8_t {
  kSnn,     // On the graph of shared nearest neighbours.
  kKMeans,  // With barycentres under the measure.
};

struct ClusterOptions {
  std::optional<int> cluster_count;     // Default: chosen, with the evidence in `curve`.
  std::optional<ClusterMethod> method;  // Default: kSnn.
  Comparison comparison;
  Filter filter;
  std::optional<int> s;  // The size of a neighbourhood. Default: chosen.
  uint64_t seed = 0;
};

struct SeriesCluster {
  std::vector<std::string> ids;   // In id order.
  std::vector<double> distances;  // From each to `average`.
  std::string representative;     // The member that is nearest to it.
  Values average;                 // In normalised units.
  double quality = 0;             // The members' mean silhouette, from -1 to 1.

  bool operator==(const SeriesCluster&) const = default;
};

struct ClusterCountScore {
  int cluster_count = 0;
  double score = 0;  // From 0 to 1; higher is better.
};

struct Clustering {
  std::vector<SeriesCluster> clusters;   // The largest first. Their numbers count from 0.
  std::vector<ClusterCountScore> curve;  // The numbers that were tried, if it was chosen.
  double quality = 0;                    // The mean silhouette of all series.
  ClusterMethod method = ClusterMethod::kSnn;
  int s = 0;
  int64_t sample_size = 0;  // The series that the graph stands for: all, or a sample.
  uint64_t seed = 0;
  Report report;
  Settings settings;
};

}  // namespace warpkin
