#include "client/report/trace.h"

#include <cmath>
#include <utility>

namespace warpkin::report {
namespace {

constexpr int64_t kColumns = 1'000;

}  // namespace

Trace::Trace(int64_t start, int64_t count) : position_(start), per_column_(count / kColumns + 1) {}

void Trace::Add(std::span<const double> values, std::span<const double> times) {
  for (size_t i = 0; i < values.size(); ++i) {
    const double value = values[i];
    const Point point{times.empty() ? static_cast<double>(position_) : times[i], value};
    ++position_;
    if (in_column_ == 0 || std::isnan(lowest_.y)) {
      lowest_ = point;
      highest_ = point;
    }
    if (value < lowest_.y) lowest_ = point;
    if (value > highest_.y) highest_ = point;
    ++in_column_;
    if (in_column_ == per_column_) CloseColumn();
  }
}

void Trace::CloseColumn() {
  if (highest_.x < lowest_.x) std::swap(lowest_, highest_);
  points_.push_back(lowest_);
  if (highest_.x != lowest_.x) points_.push_back(highest_);
  in_column_ = 0;
}

std::vector<Point> Trace::Finish() && {
  if (in_column_ > 0) CloseColumn();
  return std::move(points_);
}

std::vector<Point> TraceOf(std::span<const double> values, int64_t start,
                           std::span<const double> times) {
  Trace trace(start, std::ssize(values));
  trace.Add(values, times);
  return std::move(trace).Finish();
}

Axis AxisOf(Clock clock) {
  if (clock == Clock::kNone) return {.label = "position", .whole = true};
  if (clock == Clock::kUtc) return {.label = "time (UTC)", .dates = true};
  return {.label = "time"};
}

}  // namespace warpkin::report
