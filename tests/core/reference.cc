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

// What each step of a path costs under MSM or TWE. Points count from 0.
class EditSteps {
 public:
  EditSteps(const Comparison& comparison, ValuesView a, ValuesView b)
      : twe_(comparison.measure.name() == "twe"),
        penalty_(comparison.parameters.Get("penalty").value_or(1)),
        stiffness_(comparison.parameters.Get("stiffness").value_or(0.001)),
        a_(Points(a)),
        b_(Points(b)) {}

  double Pair(int i, int j) const {
    if (!twe_) return Absolutes(a_[i], b_[j]);
    return Absolutes(a_[i], b_[j]) + Absolutes(Before(a_, i), Before(b_, j)) +
           2 * stiffness_ * std::abs(i - j);
  }
  double InA(int i, int j) const { return Alone(a_[i], Before(a_, i), b_[j]); }
  double InB(int i, int j) const { return Alone(b_[j], Before(b_, j), a_[i]); }

  // For `a` no longer than `b`.
  double LeastCost(int radius) const {
    const int n = static_cast<int>(a_.size());
    const int m = static_cast<int>(b_.size());
    std::vector<std::vector<double>> cost(n + 1, std::vector<double>(m + 1, kInfinity));
    cost[0][0] = 0;
    for (int i = 0; i < n; ++i) {
      for (int j = std::max(0, i - radius); j <= std::min(m - 1, i + radius + m - n); ++j) {
        cost[i + 1][j + 1] = std::min(
            {cost[i][j] + Pair(i, j), cost[i][j + 1] + InA(i, j), cost[i + 1][j] + InB(i, j)});
      }
    }
    return cost[n][m];
  }

  double PathCost(const std::vector<PointPair>& path) const {
    double sum = 0;
    PointPair latest{.a = -1, .b = -1};
    for (const auto [i, j] : path) {
      if (i > latest.a + 1 || j > latest.b + 1) return kInfinity;
      if (i == latest.a) {
        sum += InB(i, j);
      } else {
        sum += j == latest.b ? InA(i, j) : Pair(i, j);
      }
      latest = {.a = i, .b = j};
    }
    return sum;
  }

 private:
  const Point& Before(const std::vector<Point>& points, int i) const {
    return i > 0 ? points[i - 1] : zero_;
  }
  double Alone(const Point& x, const Point& before, const Point& other) const {
    if (twe_) return Absolutes(x, before) + (stiffness_ + penalty_);
    double sum = 0;
    for (size_t i = 0; i < x.size(); ++i) {
      const auto [low, high] = std::minmax(before[i], other[i]);
      sum += std::max({low - x[i], x[i] - high, 0.0});
    }
    return penalty_ + sum;
  }

  bool twe_;
  double penalty_;
  double stiffness_;
  std::vector<Point> a_;
  std::vector<Point> b_;
  Point zero_ = Point(a_[0].size());
};

double WarpingPenalty(const Comparison& comparison) {
  return comparison.measure.name() == "adtw" ? comparison.parameters.Get("penalty").value_or(1) : 0;
}

}  // namespace

double Distance(const Comparison& comparison, ValuesView a, ValuesView b) {
  if (a.length() > b.length()) std::swap(a, b);
  const std::string name = comparison.measure.name();
  const double epsilon = comparison.parameters.Get("epsilon").value_or(0.25);
  const Point gap(a.channels, comparison.parameters.Get("gap").value_or(0));
  const int radius =
      comparison.measure.takes_window() ? comparison.window.RadiusFor(b.length()) : 0;
  if (name == "msm" || name == "twe") return EditSteps(comparison, a, b).LeastCost(radius);
  const auto least = [&](auto skip, auto paired) {
    return LeastCost(Points(a), Points(b), radius, skip, paired);
  };
  if (name == "dtw" || name == "euclidean" || name == "adtw") {
    const double penalty = WarpingPenalty(comparison);
    return std::sqrt(least([](auto&) { return kInfinity; },
                           [&](auto& x, auto& y, double diagonal, double side) {
                             return Squares(x, y) + std::min(diagonal, side + penalty);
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
  if (name == "msm" || name == "twe")
    return EditSteps(comparison, a.view(), b.view()).PathCost(path);
  Comparison alone = comparison;
  alone.window = Window::Radius(0);
  const bool squared = name == "dtw" || name == "euclidean" || name == "adtw";
  std::map<std::pair<const Values*, int>, bool> paired;
  const auto warps = static_cast<double>(2 * std::ssize(path) - a.length() - b.length());
  double sum = warps * WarpingPenalty(comparison);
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
