#pragma once

#include <array>
#include <vector>

#include "core/cascade/level_query.h"
#include "core/index/summaries.h"

namespace warpkin::core {

// A query cut into the same pieces as the rows that it is compared with.
class QuerySummary {
 public:
  // Unless `wanted`, the summary has no pieces and gives no bounds.
  void Start(const LevelQuery& levels, const Pieces& pieces, bool wanted);

  // Borrows this object's arrays.
  const SummaryQuery& query() const { return query_; }

  // Whether summaries give bounds. Where a cost is a count, they only order the candidates.
  bool bounds() const { return bounds_; }

  // The limit to sift summaries by, given the one on levels.
  float Limit(float level_limit) const;

 private:
  void SetMeans(const LevelQuery& levels, const Pieces& pieces);
  void SetSteps(const LevelQuery& levels, const Pieces& pieces);

  SummaryQuery query_ = {};
  bool bounds_ = false;
  std::array<std::array<Level, kMostPieces>, 4> means_ = {};
  std::array<SumStep, kMostPieces> steps_ = {};
  std::vector<double> sums_;
};

}  // namespace warpkin::core
