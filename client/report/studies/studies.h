#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "client/report/studies/scratch_collection.h"

namespace warpkin::report {

// Ratanamahatana and Keogh, "Everything you know about Dynamic Time Warping is Wrong".
std::vector<StudyPart> WarpingStudy();

struct RankingOptions {
  std::vector<std::string> measures;  // Empty for all that the server has.
  int base_length = 64;  // What series are resampled to before noise is added. 0 keeps their own.
};

// Bernecker et al., "Quality of Similarity Rankings in Time Series".
std::vector<StudyPart> RankingStudy(const RankingOptions& options);

// The first channel of `values` interpolated to `base_length` x `factor` points. Every `factor`-th
// point stays, and each other one is, with probability `noise_share`, replaced by uniform noise of
// the series' own mean and deviation.
Values Lengthen(const Values& values, int base_length, int factor, double noise_share,
                uint64_t seed);

}  // namespace warpkin::report
