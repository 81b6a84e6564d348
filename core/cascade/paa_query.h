#pragma once

#include <array>
#include <vector>

#include "core/cascade/quantized_query.h"
#include "core/index/paa.h"

namespace warpkin::core {

// A query cut into the same pieces as the rows that it is compared with.
class PaaQuery {
 public:
  // Unless `wanted`, the summary has no pieces and gives no bounds.
  void Start(const QuantizedQuery& quantized, const PaaLayout& layout, bool wanted);

  // Borrows this object's arrays.
  const PaaQueryView& query() const { return query_; }

  // Whether summaries give bounds. Where a cost is a count, they only order the candidates.
  bool bounds() const { return bounds_; }

  // The threshold to sift summaries by, given the one on codes.
  float Threshold(float bound_threshold) const;

 private:
  void SetMeans(const QuantizedQuery& quantized, const PaaLayout& layout);
  void SetSteps(const QuantizedQuery& quantized, const PaaLayout& layout);

  PaaQueryView query_ = {};
  bool bounds_ = false;
  std::array<std::array<Code, kMaxPaaSegments>, 4> means_ = {};
  std::array<SumStep, kMaxPaaSegments> steps_ = {};
  std::vector<double> sums_;
};

}  // namespace warpkin::core
