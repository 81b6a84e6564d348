#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "warpkin/collection.h"
#include "warpkin/series.h"
#include "warpkin/settings.h"

namespace warpkin {

struct SearchOptions {
  std::optional<int64_t> k;            // Default 1, or no limit when `max_distance` is set.
  std::optional<double> max_distance;  // Inclusive. Under SNN it limits the SNN distance.
  Comparison comparison;
  Filter filter;
  Pruning pruning = Pruning::kCascade;
  std::optional<Snn> snn;
  bool paths = false;  // Return the warping path to each neighbour.
};

// A step of a warping path, as positions from 0 in the two series as Client::Prepare returns them.
// In a search, `a` is the query's.
struct PointPair {
  int a = 0;
  int b = 0;

  bool operator==(const PointPair&) const = default;
};

struct Neighbor {
  std::string id;
  std::string label;
  double distance = 0;          // The SNN distance under SNN.
  int shared = 0;               // Under SNN only.
  double primary_distance = 0;  // Under SNN only.
  std::vector<PointPair> path;
};

struct Answer {
  size_t query = 0;                 // The query's position in its batch.
  std::vector<Neighbor> neighbors;  // By distance, then by id.
  Report report;
  bool resampled = false;  // Whether the query was.
  Settings settings;
  std::optional<Snn> snn;
};

struct DistanceOptions {
  Comparison comparison;
  std::optional<Snn> snn;
  bool path = false;
  bool shared_ids = false;  // Under SNN.
};

struct PairDistance {
  double distance = 0;  // The SNN distance under SNN.
  double primary_distance = 0;
  int shared = 0;  // This and the next two are for SNN.
  std::vector<std::string> shared_ids;
  Report report;
  std::vector<PointPair> path;
  bool resampled = false;  // Whether either side was.
  Settings settings;
  std::optional<Snn> snn;
};

struct MatrixOptions {
  // Each, if empty, stands for every stored series that matches `filter`, in id order. The
  // columns may hold up to 8 MiB. Rows go 4 MiB a call, and ABORTED means that the columns or the
  // settings changed between two calls.
  std::vector<Query> rows;
  std::vector<Query> columns;
  Filter filter;
  Comparison comparison;
  std::optional<Snn> snn;
};

// What is known of a distance matrix before its first row. Outside values have the id "".
struct MatrixHeader {
  std::vector<std::string> row_ids;
  std::vector<std::string> column_ids;
  Settings settings;
  std::optional<Snn> snn;
};

// A series as it is compared: resampled and normalised.
struct Prepared {
  Values values;
  int radius = 0;  // The window at this length, in samples.
  Settings settings;
};

struct GraphBuild {
  Graph graph;
  Report report;  // All zero if the graph was ready.
};

}  // namespace warpkin
