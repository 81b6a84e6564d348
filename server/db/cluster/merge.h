#pragma once

#include <cstddef>
#include <limits>

#include "server/db/types.h"

// Joins what two shards have found for one query into what one server would have found in both.
namespace warpkin::server::db {

// Each keeps the best `k`, and adds up the stats and the times. Answers may be under SNN.
void Merge(Answer more, size_t k, Answer& answer);
void Merge(Matches more, size_t k, Matches& found);

// No other shard need return anything farther than this.
template <class Results>
double KthDistance(const Results& results, size_t k) {
  return results.size() < k ? std::numeric_limits<double>::infinity() : results.back().distance;
}
inline double Threshold(const Answer& answer, size_t k) { return KthDistance(answer.neighbors, k); }
inline double Threshold(const Matches& found, size_t k) { return KthDistance(found.matches, k); }

}  // namespace warpkin::server::db
