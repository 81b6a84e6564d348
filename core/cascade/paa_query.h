#pragma once

#include <array>
#include <vector>

#include "core/cascade/quantized_query.h"
#include "core/index/paa.h"

namespace warpkin::core {

// The PAA of a query, in the same layout as that of the rows it is compared with. One thread uses
// it.
class PaaQuery {
 public:
  // Unless `wanted`, it has no PAA segments and gives no bounds. If the rows are `stored`, their
  // PAA includes that of their envelopes.
  void Start(const QuantizedQuery& quantized, const PaaLayout& layout, bool wanted,
             bool stored = false);

  // Borrows this object's arrays.
  const PaaQueryView& view() const { return view_; }

  // Whether the PAA gives bounds. Otherwise it only orders the candidates.
  bool gives_bounds() const { return gives_bounds_; }

  // The threshold for PruneByPaa, given the cascade's: infinite unless the PAA gives bounds.
  float Threshold(float bound_threshold) const;

 private:
  void SetMeans(const QuantizedQuery& quantized, const PaaLayout& layout);
  void SetCap(const QuantizedQuery& quantized, const PaaLayout& layout);
  void SetSteps(const QuantizedQuery& quantized, const PaaLayout& layout);
  SumStep StepTo(int row, double width, double gap, Band band) const;

  PaaQueryView view_ = {};
  bool gives_bounds_ = false;
  // The low and high ends of the points' means, and then of the envelope's.
  std::array<std::array<Code, kMaxPaaSegments>, 4> means_ = {};
  PaaMeans highest_lower_ = {};
  PaaMeans lowest_upper_ = {};
  std::array<SumStep, kMaxPaaSegments> steps_ = {};
  std::vector<double>
      sums_;  // [i]: the sum of one channel's first i codes, each less the gap value.
};

}  // namespace warpkin::core
