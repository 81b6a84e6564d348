#pragma once

#include <span>
#include <vector>

#include "core/kernel/keogh_bounds.h"

namespace warpkin::core {

// A bucket sort of candidates by bound. It takes linear time, and leaves those whose bounds are
// close in any order. The order decides only how soon a search finds good candidates.
class ApproximateSort {
 public:
  void operator()(std::span<Candidate> candidates);

 private:
  std::vector<Candidate> copy_;
  std::vector<int> buckets_;
  std::vector<int> starts_;
};

}  // namespace warpkin::core
