#include "core/eval/margins.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <numeric>
#include <utility>

#include "common/status_macros.h"
#include "core/knn/search.h"

namespace warpkin::core {
namespace {

absl::StatusOr<Answer> Nearest(const Snapshot& snapshot, const Comparison& comparison,
                               const Series& query, Filter filter, Job& job) {
  const Query stored = Query::Stored(query);
  const SearchOptions options{
      .comparison = comparison, .filter = std::move(filter), .count_ties = true};
  WK_ASSIGN_OR_RETURN(std::vector<Answer> answers, Search(snapshot, {&stored, 1}, options, job));
  return std::move(answers.front());
}

size_t CountEquallyNear(const Answer& answer) {
  size_t count = 1;
  for (const auto& [label, ties] : answer.ties_left_out) count += ties;
  return count;
}

struct Moments {
  // Of two values or more.
  explicit Moments(std::span<const double> values) {
    const auto count = static_cast<double>(values.size());
    mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    deviation = std::sqrt(squares / (count - 1));
  }

  double mean = 0;
  double deviation = 0;
};

// Silverman's rule of thumb, over the finite margins.
double Bandwidth(std::span<const Margin> margins) {
  std::vector<double> values;
  for (const Margin& margin : margins) {
    if (std::isfinite(margin.value)) values.push_back(margin.value);
  }
  if (values.size() < 2) return 0;
  double spread = Moments(values).deviation;
  const auto quartile = [&values](ptrdiff_t number) {
    const auto place = values.begin() + number * std::ssize(values) / 4;
    std::ranges::nth_element(values, place);
    return *place;
  };
  const double lower = quartile(1);
  const double upper = quartile(3);
  if (upper > lower) spread = std::min(spread, (upper - lower) / 1.34);
  return 0.9 * spread * std::pow(static_cast<double>(values.size()), -0.2);
}

}  // namespace

absl::StatusOr<Margin> MarginOf(const Snapshot& snapshot, const Comparison& comparison,
                                const Series& query, Job& job) {
  WK_ASSIGN_OR_RETURN(const Answer own,
                      Nearest(snapshot, comparison, query, {Filter::LabelIn{{query.label}}}, job));
  if (own.hits.empty()) {
    return Margin{-std::numeric_limits<double>::infinity(), Outcome::Decided(true)};
  }
  WK_ASSIGN_OR_RETURN(const Answer other,
                      Nearest(snapshot, comparison, query, Filter::LabelNotIn({query.label}), job));
  const Hit& friendly = own.hits.front();
  const Hit& rival = other.hits.front();
  const bool error = HitLess(rival, friendly);
  if (rival.distance == friendly.distance) {
    return Margin{0, Outcome::OfNearest(error, CountEquallyNear(own), CountEquallyNear(other))};
  }
  return Margin{std::log(rival.distance / friendly.distance), Outcome::Decided(error)};
}

std::vector<double> SmoothedErrors(std::span<const Margin> margins) {
  const double bandwidth = Bandwidth(margins);
  std::vector<double> errors;
  errors.reserve(margins.size());
  for (const Margin& margin : margins) {
    const bool smooth = margin.value != 0 && bandwidth > 0;
    errors.push_back(smooth ? std::erfc(margin.value / bandwidth / std::numbers::sqrt2) / 2
                            : margin.outcome.error_chance);
  }
  return errors;
}

bool IsClearlyWorse(std::span<const double> errors, std::span<const double> rival) {
  std::vector<double> differences(errors.size());
  std::ranges::transform(errors, rival, differences.begin(), std::minus());
  const Moments moments(differences);
  return moments.mean > 2 * moments.deviation / std::sqrt(static_cast<double>(errors.size()));
}

}  // namespace warpkin::core
