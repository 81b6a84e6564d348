#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "warpkin/recording.h"
#include "warpkin/series.h"
#include "warpkin/settings.h"

// Motifs and anomalies. The items of a collection are its series, or the gap-free subsequences of
// one length in its recordings. Each comes back as a Match; a series starts at 0.
namespace warpkin {

// Some of a collection's items. The default is all. Only recordings take the two ranges.
struct ItemScope {
  Filter filter;
  TimeRange times;
  PositionRange positions;
};

struct DiscoveryOptions {
  std::optional<int64_t> k;  // Default 1.
  // The points of a subsequence. Default: the server chooses from the data's period.
  std::optional<int64_t> length;
  std::string spacing;  // As in FindOptions.
  Comparison comparison;
  ItemScope scope;
};

struct MotifOptions : DiscoveryOptions {
  int64_t occurrences = 0;  // The most other occurrences to list for each motif.
  // How far from the motif's `a` they may be. Default: twice the motif's distance.
  std::optional<double> occurrence_distance;
};

struct AnomalyOptions : DiscoveryOptions {
  // Rank by the distance to this neighbour. With 2, what happened twice still shows.
  int neighbor = 1;
  // With either, neighbours come from this data, which is known to be normal. The collection is by
  // default the searched one.
  std::string reference_collection;
  std::optional<ItemScope> reference;
};

// What a search for motifs or anomalies covered, and what it took.
struct Coverage {
  int64_t item_count = 0;
  int64_t length = 0;  // This and the next are in points, and 0 for series.
  int64_t spacing = 0;
  bool length_suggested = false;
  std::string note;  // Why the server chose that length, and why there is no answer if so.
  Report report;     // Its candidates are pairs of items.
  Settings settings;
};

struct Motif {
  Match a;  // The one with the lesser id and start.
  Match b;
  double distance = 0;
  std::vector<Match> occurrences;  // The nearest first, with their distances from `a`.
};

struct Motifs {
  std::vector<Motif> motifs;  // The closest first. No item clashes with one of a better motif.
  Coverage coverage;
};

struct Anomaly {
  Match item;
  Match neighbor;  // In the reference collection, if there is one.
  double distance = 0;
};

struct Anomalies {
  std::vector<Anomaly> anomalies;  // The farthest first. None clashes with a greater one.
  Coverage coverage;
};

}  // namespace warpkin
