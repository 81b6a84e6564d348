#pragma once

#include <array>
#include <vector>

#include "core/index/summaries.h"
#include "core/search/cascade.h"

namespace warpkin::core {

// The query that a cascade has entered some rows with, cut into the same pieces as those rows.
class QuerySummary {
 public:
  void Start(const Cascade& cascade, const Pieces& pieces);

  // Borrows this object's arrays. It has no pieces unless the whole cascade runs.
  const SummaryQuery& query() const { return query_; }

  // Whether summaries give bounds. Where a cost is a count, they only order the candidates.
  bool bounds() const { return bounds_; }
  // The cascade's limit if they do, and otherwise none.
  float Limit(const Cascade& cascade) const;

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
