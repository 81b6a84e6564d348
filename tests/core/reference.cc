#include "tests/core/reference.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

namespace warpkin::core::reference {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

using Point = std::vector<double>;

std::vector<Point> Points(ValuesView values) {
  std::vector<Point> points(values.length());
  for (int channel = 0; channel < values.channels; ++channel) {
    for (size_t i = 0; i < points.size(); ++i) points[i].push_back(values.channel(channel)[i]);
  }
  return points;
}

double Squares(const Point& a, const Point& b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

double Absolutes(const Point& a, const Point& b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += std::abs(a[i] - b[i]);
  return sum;
}

bool Close(const Point& a, const Point& b, double epsilon) {
  return std::ranges::equal(a, b, [&](double x, double y) { return std::abs(x - y) <= epsilon; });
}

// The least cost of a path for `a` no longer than `b`. `paired` gives a cell from the three before.
template <class Skip, class Paired>
double LeastCost(const std::vector<Point>& a, const std::vector<Point>& b, int radius, Skip skip,
                 Paired paired) {
  const int n = static_cast<int>(a.size());
  const int m = static_cast<int>(b.size());
  std::vector<std::vector<double>> cost(n + 1, std::vector<double>(m + 1, kInfinity));
  for (int i = 0; i <= n; ++i) {
    for (int j = std::max(0, i - radius); j <= std::min(m, i + radius + m - n); ++j) {
      double best = i == 0 && j == 0 ? 0 : kInfinity;
      if (i > 0) best = std::min(best, cost[i - 1][j] + skip(a[i - 1]));
      if (j > 0) best = std::min(best, cost[i][j - 1] + skip(b[j - 1]));
      if (i > 0 && j > 0) {
        best = std::min(best, paired(a[i - 1], b[j - 1], cost[i - 1][j - 1],
                                     std::min(cost[i - 1][j], cost[i][j - 1])));
      }
      cost[i][j] = best;
    }
  }
  return cost[n][m];
}

}  // namespace

double Distance(const Comparison& comparison, ValuesView a, ValuesView b) {
  if (a.length() > b.length()) std::swap(a, b);
  const std::string name = comparison.measure.name();
  const double epsilon = comparison.parameters.Get("epsilon").value_or(0.25);
  const Point gap(a.channels, comparison.parameters.Get("gap").value_or(0));
  const auto least = [&](auto skip, auto paired) {
    const int radius =
        comparison.measure.takes_window() ? comparison.window.RadiusFor(b.length()) : 0;
    return LeastCost(Points(a), Points(b), radius, skip, paired);
  };
  if (name == "dtw" || name == "euclidean") {
    return std::sqrt(least([](auto&) { return kInfinity; },
                           [](auto& x, auto& y, double diagonal, double side) {
                             return Squares(x, y) + std::min(diagonal, side);
                           }));
  }
  if (name == "erp" || name == "manhattan") {
    return least(
        [&](auto& x) { return Absolutes(x, gap); },
        [](auto& x, auto& y, double diagonal, double) { return diagonal + Absolutes(x, y); });
  }
  // Both count a match as one less than a mismatch; LCSS then counts its matches down from zero.
  const double mismatch = name == "edr" ? 1 : 0;
  const double cost = least([&](auto&) { return mismatch; },
                            [&](auto& x, auto& y, double diagonal, double) {
                              return diagonal + mismatch - (Close(x, y, epsilon) ? 1 : 0);
                            });
  return name == "edr" ? cost : 1 + cost / a.length();
}

double Distance(const Settings& settings, const Comparison& comparison, ValuesView a,
                ValuesView b) {
  return Distance(comparison,
                  Prepare(a, settings.ComparedLength(a.length()), settings.normalize).view(),
                  Prepare(b, settings.ComparedLength(b.length()), settings.normalize).view());
}

double PathDistance(const Comparison& comparison, const Values& a, const Values& b,
                    const std::vector<PointPair>& path) {
  const auto point = [](const Values& values, int at) {
    Values one{{}, values.channels};
    for (int channel = 0; channel < values.channels; ++channel) {
      one.data.push_back(values.view().channel(channel)[at]);
    }
    return one;
  };
  const std::string name = comparison.measure.name();
  Comparison alone = comparison;
  alone.window = Window::Radius(0);
  const bool squared = name == "dtw" || name == "euclidean";
  std::map<std::pair<const Values*, int>, bool> paired;
  double sum = 0;
  for (const auto [i, j] : path) {
    sum += std::pow(Distance(alone, point(a, i).view(), point(b, j).view()), squared ? 2 : 1);
    paired[{&a, i}] = paired[{&b, j}] = true;
  }
  if (name == "lcss") {
    return sum + 1 - 1.0 * static_cast<double>(path.size()) / std::min(a.length(), b.length());
  }
  const Values gap{std::vector(a.channels, comparison.parameters.Get("gap").value_or(0)),
                   a.channels};
  for (const Values* values : {&a, &b}) {
    for (int at = 0; at < values->length(); ++at) {
      if (paired[{values, at}]) continue;
      sum += name == "erp" ? Distance(alone, point(*values, at).view(), gap.view()) : 1;
    }
  }
  return squared ? std::sqrt(sum) : sum;
}

std::vector<Hit> Search(const Settings& settings, const std::vector<SeriesPtr>& series,
                        const Query& query, const SearchOptions& options) {
  std::vector<Hit> hits;
  for (const SeriesPtr& one : series) {
    if (one.get() == query.left_out || !options.filter.Matches(*one)) continue;
    const double distance =
        Distance(settings, options.comparison, query.values, one->values.view());
    if (distance <= options.max_distance) hits.push_back({one.get(), distance});
  }
  std::ranges::sort(hits, HitLess);
  hits.resize(std::min(hits.size(), options.k));
  return hits;
}

}  // namespace warpkin::core::reference
