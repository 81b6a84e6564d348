#pragma once

#include <string>
#include <vector>

#include "core/knn/search.h"
#include "core/pairwise/align.h"

// The definitions, written plainly and without the engine's kernels.
namespace warpkin::core::reference {

// The distance of two prepared series, from the whole matrix.
double Distance(const Comparison& comparison, ValuesView a, ValuesView b);

// The same for series as the user sent them.
double Distance(const Settings& settings, const Comparison& comparison, ValuesView a, ValuesView b);

// What a path between two prepared series costs, as a distance.
double PathDistance(const Comparison& comparison, const Values& a, const Values& b,
                    const std::vector<PointPair>& path);

// Brute force.
std::vector<Hit> Search(const Settings& settings, const std::vector<SeriesPtr>& series,
                        const Query& query, const SearchOptions& options);

}  // namespace warpkin::core::reference
