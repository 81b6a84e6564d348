#include "tests/bench/headline/scalar_cascade.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace warpkin::baseline {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

double Square(double x) { return x * x; }

// The squared distance from `value` to an interval.
double Beyond(double value, double lower, double upper) {
  return Square(value - std::clamp(value, lower, upper));
}

// Z-normalises a subsequence's values as they are read.
struct Normalizer {
  double mean = 0;
  double scale = 1;

  static Normalizer FromSums(double sum, double squares, size_t count) {
    const double mean = sum / static_cast<double>(count);
    const double variance = squares / static_cast<double>(count) - mean * mean;
    return {mean, variance > 0 ? 1 / std::sqrt(variance) : 0};
  }

  double operator()(double value) const { return (value - mean) * scale; }
};

// For values that were normalised ahead.
struct Unchanged {
  double operator()(double value) const { return value; }
};

std::vector<double> Normalized(std::span<const double> values) {
  const double sum = std::reduce(values.begin(), values.end());
  const double squares = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
  std::vector<double> normalized(values.size());
  std::ranges::transform(values, normalized.begin(),
                         Normalizer::FromSums(sum, squares, values.size()));
  return normalized;
}

void AppendEnvelope(std::span<const double> values, int radius, Envelope& envelope) {
  const auto reach = static_cast<size_t>(radius);
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t first = i - std::min(i, reach);
    const size_t end = std::min(values.size(), i + reach + 1);
    const auto [lower, upper] = std::ranges::minmax(values.subspan(first, end - first));
    envelope.lower.push_back(lower);
    envelope.upper.push_back(upper);
  }
}

// One query against one candidate after another. All costs are squared.
class Cascade {
 public:
  Cascade(std::span<const double> query, int radius)
      : query_(Normalized(query)),
        length_(static_cast<int>(query.size())),
        radius_(radius),
        order_(query.size()),
        candidate_(query.size()),
        forward_(query.size()),
        backward_(query.size()),
        remaining_(query.size() + radius + 2),
        above_(query.size() + 2),
        row_(query.size() + 2) {
    AppendEnvelope(query_, radius, envelope_);
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {}, [this](int i) { return -std::abs(query_[i]); });
  }

  // The cost of DTW if it is below `best`, and otherwise infinity.
  template <class Normalize>
  double Cost(const double* values, const double* lower, const double* upper, Normalize normalize,
              double best) {
    if (LbKim(values, normalize) >= best) return kInfinity;
    const double forward = LbKeogh(forward_, best, [&](int i) {
      return Beyond(normalize(values[i]), envelope_.lower[i], envelope_.upper[i]);
    });
    if (forward >= best) return kInfinity;
    const double backward = LbKeogh(backward_, best, [&](int i) {
      return Beyond(query_[i], normalize(lower[i]), normalize(upper[i]));
    });
    if (backward >= best) return kInfinity;

    const std::vector<double>& terms = forward > backward ? forward_ : backward_;
    for (int i = length_ - 1; i >= 0; --i) remaining_[i] = remaining_[i + 1] + terms[i];
    std::transform(values, values + length_, candidate_.begin(), normalize);
    return PrunedDtw(best);
  }

 private:
  // Every path passes the first and the last cell, and a cell next to each.
  template <class Normalize>
  double LbKim(const double* values, Normalize normalize) const {
    const auto corner = [&](int end, int next) {
      const double at_end = normalize(values[end]);
      const double at_next = normalize(values[next]);
      return Square(at_end - query_[end]) +
             std::min({Square(at_next - query_[end]), Square(at_end - query_[next]),
                       Square(at_next - query_[next])});
    };
    return corner(0, 1) + corner(length_ - 1, length_ - 2);
  }

  // Stops as soon as the sum reaches `best`.
  template <class Term>
  double LbKeogh(std::vector<double>& terms, double best, Term term) const {
    double sum = 0;
    for (const int i : order_) {
      terms[i] = term(i);
      sum += terms[i];
      if (sum >= best) break;
    }
    return sum;
  }

  // Column j is at index j + 1. Only cells that can follow a live one are computed.
  double PrunedDtw(double best) {
    above_[0] = 0;
    above_[1] = kInfinity;
    int first_live = 0;
    int last_live = -1;
    for (int i = 0; i < length_; ++i) {
      const double threshold = best - remaining_[i + radius_ + 1];
      const int first = std::max(first_live, i - radius_);
      const int last = std::min(length_ - 1, i + radius_);
      const int last_below_live = std::min(last, last_live + 1);
      double left = kInfinity;
      row_[first] = kInfinity;
      int j = first;
      for (; j <= last_below_live; ++j) {
        left = Square(query_[i] - candidate_[j]) + std::min({above_[j], above_[j + 1], left});
        row_[j + 1] = left;
      }
      for (; j <= last && left < threshold; ++j) {
        left += Square(query_[i] - candidate_[j]);
        row_[j + 1] = left;
      }
      row_[j + 1] = kInfinity;
      first_live = first;
      last_live = j - 1;
      while (first_live <= last_live && row_[first_live + 1] >= threshold) ++first_live;
      if (first_live > last_live) return kInfinity;
      while (row_[last_live + 1] >= threshold) --last_live;
      above_.swap(row_);
    }
    return last_live == length_ - 1 ? above_[length_] : kInfinity;
  }

  const std::vector<double> query_;
  const int length_;
  const int radius_;
  Envelope envelope_;
  std::vector<int> order_;
  std::vector<double> candidate_;
  std::vector<double> forward_;  // The terms of each LB_Keogh.
  std::vector<double> backward_;
  std::vector<double> remaining_;  // The sum of the larger one's terms from each point on.
  std::vector<double> above_;
  std::vector<double> row_;
};

}  // namespace

Collection::Collection(const std::vector<std::vector<double>>& rows, int radius)
    : radius_(radius), size_(rows.size()) {
  for (const std::vector<double>& row : rows) {
    const std::vector<double> normalized = Normalized(row);
    values_.insert(values_.end(), normalized.begin(), normalized.end());
    AppendEnvelope(normalized, radius, envelope_);
  }
}

std::vector<Hit> Collection::Nearest(std::span<const double> query, size_t k) const {
  Cascade cascade(query, radius_);
  std::vector<Hit> hits(std::min(k, size_), {kInfinity});
  for (size_t row = 0; row < size_; ++row) {
    const size_t offset = row * query.size();
    const Hit hit = {cascade.Cost(&values_[offset], &envelope_.lower[offset],
                                  &envelope_.upper[offset], Unchanged(), hits.back().distance),
                     row};
    if (hit.distance >= hits.back().distance) continue;
    hits.pop_back();
    hits.insert(std::ranges::upper_bound(hits, hit), hit);
  }
  for (Hit& hit : hits) hit.distance = std::sqrt(hit.distance);
  return hits;
}

Recording::Recording(std::vector<double> values, int radius)
    : radius_(radius), values_(std::move(values)) {
  AppendEnvelope(values_, radius, envelope_);
}

Hit Recording::BestMatch(std::span<const double> query) const {
  constexpr size_t kStartsPerEpoch = 10'000;  // Running sums drift, so they start afresh.
  Cascade cascade(query, radius_);
  const size_t length = query.size();
  Hit best = {kInfinity};
  double sum = 0;
  double squares = 0;
  for (size_t start = 0; start + length <= values_.size(); ++start) {
    const double* values = &values_[start];
    if (start % kStartsPerEpoch == 0) {
      sum = std::reduce(values, values + length);
      squares = std::inner_product(values, values + length, values, 0.0);
    } else {
      sum += values[length - 1] - values[-1];
      squares += Square(values[length - 1]) - Square(values[-1]);
    }
    const double cost = cascade.Cost(values, &envelope_.lower[start], &envelope_.upper[start],
                                     Normalizer::FromSums(sum, squares, length), best.distance);
    if (cost < best.distance) best = {cost, start};
  }
  return {std::sqrt(best.distance), best.position};
}

}  // namespace warpkin::baseline
