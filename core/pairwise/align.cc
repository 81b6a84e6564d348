#include "core/pairwise/align.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/status_macros.h"
#include "core/measure/band.h"
#include "core/measure/scalar_rules.h"

namespace warpkin::core {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The cells of one matrix row that lie in the band. Column 0 stands before the series.
struct Row {
  int first = 0;
  std::vector<double> cells;

  double operator[](int column) const {
    if (column < first || column >= first + std::ssize(cells)) return kInfinity;
    return cells[column - first];
  }
};

// One point of a series, on every channel.
struct Point {
  const double* data;
  ptrdiff_t stride;
  bool first = false;

  double operator[](int channel) const { return data[channel * stride]; }
  Point Before() const { return {.data = data - 1, .stride = stride}; }
};

// Walks a cheapest path back from the last cell. It keeps only a few rows of the matrix, and
// computes the rows between two of them again when the path gets there.
template <class Rule>
class Tracer {
 public:
  Tracer(const Comparison& comparison, ValuesView a, ValuesView b)
      : tolerance_(comparison.ValueOf(ParameterRole::kTolerance)),
        gap_(comparison.ValueOf(ParameterRole::kGapValue)),
        penalty_(comparison.StepPenalty()),
        stiffness_(comparison.ValueOf(ParameterRole::kStiffness)),
        a_(a),
        b_(b),
        rows_(a.length()),
        columns_(b.length()),
        band_(BandFor(comparison, rows_, columns_)),
        column_(columns_) {}

  absl::StatusOr<std::vector<PointPair>> Trace(Job& job) && {
    Row top{.first = 0, .cells = {0}};
    for (int column = 1; column <= std::min(columns_, band_.after); ++column) {
      top.cells.push_back(top.cells.back() + SkipAtStart(kTraits.column_skip, b_, column));
    }
    WK_RETURN_IF_ERROR(TraceRows(top, 0, rows_, job));
    std::ranges::reverse(path_);
    return std::move(path_);
  }

 private:
  static constexpr MeasureTraits kTraits = Rule::kTraits;
  static constexpr int kFewestKeptRows = 48;  // The longest series recurses three deep.
  static constexpr int kKeptCells = 1 << 17;

  // Moves the path from row `to` up to row `from`, whose cells are `top`.
  absl::Status TraceRows(const Row& top, int from, int to, Job& job) {
    const int most_kept = std::max(kFewestKeptRows, kKeptCells / band_.width());
    const int step = (to - from + most_kept - 1) / most_kept;
    std::vector<Row> kept = {top};
    Row latest = top;
    for (int row = from + 1; row <= to; ++row) {
      WK_RETURN_IF_ERROR(job.Poll());
      latest = Next(latest, row);
      if ((row - from) % step == 0) kept.push_back(latest);
    }
    for (int i = (to - from - 1) / step; i >= 0; --i) {
      const int start = from + i * step;
      if (step == 1) {
        Climb(kept[i], kept[i + 1], start + 1);
      } else {
        WK_RETURN_IF_ERROR(TraceRows(kept[i], start, std::min(to, start + step), job));
      }
    }
    return absl::OkStatus();
  }

  // No column right of the path matters any more.
  Row Next(const Row& above, int row) const {
    Row next{.first = std::max(0, row - band_.before)};
    const int last = std::min(column_, row + band_.after);
    next.cells.reserve(std::max(last - next.first + 1, 0));
    double left = kInfinity;
    for (int column = next.first; column <= last; ++column) {
      if (column == 0) {
        left = above[0] + SkipAtStart(kTraits.row_skip, a_, row);
      } else {
        left = Rule::Cell(Inputs(row, column, above[column - 1], above[column], left));
      }
      next.cells.push_back(left);
    }
    return next;
  }

  // Follows the path through `row` into the one above, preferring the diagonal on ties.
  void Climb(const Row& above, const Row& cells, int row) {
    for (; column_ > 0; --column_) {
      const auto inputs = Inputs(row, column_, above[column_ - 1], kInfinity, kInfinity);
      const bool diagonal = Rule::Cell(inputs) == cells[column_];
      const bool unmatched = kTraits.column_skip == SkipCost::kFree && inputs.pair > 0;
      if (!kTraits.skips_first() || (diagonal && !unmatched)) {
        path_.push_back({.a = row - 1, .b = column_ - 1});
      }
      if (diagonal) {
        --column_;
        return;
      }
      const auto from_above = Inputs(row, column_, kInfinity, above[column_], kInfinity);
      if (Rule::Cell(from_above) == cells[column_]) return;
    }
  }

  CellInputs<double> Inputs(int row, int column, double diagonal, double above, double left) const {
    const Point a{.data = &a_.data[row - 1], .stride = rows_, .first = row == 1};
    const Point b{.data = &b_.data[column - 1], .stride = columns_, .first = column == 1};
    double pair = Apart(a, b);
    if (kTraits.pairs_lines && !a.first && !b.first) {
      pair += Apart(a.Before(), b.Before());
      pair += 2 * stiffness_ * std::abs(row - column);
    }
    return {.diagonal = diagonal,
            .above = above,
            .left = left,
            .pair = pair,
            .row_skip = Skip(kTraits.row_skip, a, b),
            .column_skip = Skip(kTraits.column_skip, b, a),
            .penalty = penalty_};
  }

  template <class Difference>
  double Cost(Difference difference) const {
    double cost = 0;
    for (int channel = 0; channel < a_.channels; ++channel) {
      const double apart = std::abs(difference(channel));
      if (kTraits.pair != PairCost::kMismatch) {
        cost += kTraits.pair == PairCost::kSquared ? apart * apart : apart;
      } else if (apart > tolerance_) {
        return 1;
      }
    }
    return cost;
  }

  double Apart(Point a, Point b) const {
    return Cost([&](int channel) { return a[channel] - b[channel]; });
  }

  // `other` is the other series' latest point.
  double Skip(SkipCost skip, Point point, Point other) const {
    if (!kTraits.skips() || (kTraits.looks_back() && point.first)) return kInfinity;
    if (skip == SkipCost::kToGap) return Cost([&](int channel) { return point[channel] - gap_; });
    if (skip == SkipCost::kToPrevious) return Apart(point, point.Before()) + penalty_;
    if (skip != SkipCost::kToInterval) return skip == SkipCost::kOne ? 1 : 0;
    return penalty_ + Cost([&](int channel) {
             const auto [low, high] = std::minmax({point.Before()[channel], other[channel]});
             return point[channel] - std::clamp(point[channel], low, high);
           });
  }

  double SkipAtStart(SkipCost skip, ValuesView values, int number) const {
    const Point point{.data = &values.data[number - 1], .stride = values.length()};
    return kTraits.skips_first() ? Skip(skip, point, point) : kInfinity;
  }

  double tolerance_;
  double gap_;
  double penalty_;
  double stiffness_;
  ValuesView a_;
  ValuesView b_;
  int rows_;
  int columns_;
  Band band_;
  int column_;  // Where the path has got to.
  std::vector<PointPair> path_;
};

}  // namespace

absl::StatusOr<std::vector<PointPair>> Align(const Settings& settings, const Comparison& comparison,
                                             ValuesView a, ValuesView b, Job& job) {
  Settings settled = settings;
  for (const ValuesView values : {a, b}) {
    WK_RETURN_IF_ERROR(ValidateShape(settled, values, "a series"));
    settled.channels = values.channels;
  }
  const Values x = Prepare(a, settings.ComparedLength(a.length()), settings.normalize);
  const Values y = Prepare(b, settings.ComparedLength(b.length()), settings.normalize);
  WK_RETURN_IF_ERROR(ValidateLengths(comparison.measure, x.length(), y.length()));
  return scalar::WithRule(comparison.measure.index(), [&]<class Rule>(Rule) {
    return Tracer<Rule>(comparison, x.view(), y.view()).Trace(job);
  });
}

}  // namespace warpkin::core
