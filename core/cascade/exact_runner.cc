#include "core/cascade/exact_runner.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "common/status_macros.h"
#include "core/base/slices.h"
#include "core/kernel/envelope.h"

namespace warpkin::core {
namespace {

constexpr int kNarrowBand = 16;  // Too narrow to repay a pass over the diagonal.

// Compares estimates of the cycles that a row takes: in lanes two for each cell and a little for
// the row, and in a lone pair the longer of two steps' latency and its cells' arithmetic.
bool QuickerOneByOne(size_t pairs, Band band, int columns) {
  const int in_lanes = 2 * std::min(band.width(), columns) + 20;
  const int alone = std::max(26, 3 * band.width() / LaneCount<double>());
  return static_cast<int>(pairs) * alone < in_lanes;
}

}  // namespace

void ExactRunner::Start(const Comparison& comparison, ValuesView query) {
  comparison_ = comparison;
  gaps_.assign(query.channels, comparison.ValueOf(ParameterRole::kGapValue));
  query_ = {.measure = comparison.measure,
            .values = query.data.data(),
            .length = query.length(),
            .channels = query.channels,
            .tolerance = comparison.ValueOf(ParameterRole::kTolerance),
            .gaps = gaps_.data(),
            .penalty = comparison.StepPenalty(),
            .stiffness = comparison.ValueOf(ParameterRole::kStiffness)};
}

Lane<double> ExactRunner::LaneFor(const double* values, int length, double threshold) const {
  const double cost = comparison_.measure.traits().CostAbove(threshold, length, query_.length);
  const Band band = BandFor(comparison_, length, query_.length);
  const bool wants_limit = threshold == kNoThreshold && query_.penalty > 0 &&
                           length == query_.length && band.width() > kNarrowBand;
  const double most = wants_limit ? DiagonalCost(values) : cost;
  return {.values = values,
          .stride = length,
          .length = length,
          .band = band.Within(most, query_.penalty, length, query_.length),
          .threshold = cost};
}

// Above the cost of the path that does not warp, and so above the least.
double ExactRunner::DiagonalCost(const double* values) const {
  const MeasureTraits& traits = comparison_.measure.traits();
  const auto pair = [squares = traits.pair == PairCost::kSquared](double a, double b) {
    return squares ? (a - b) * (a - b) : std::abs(a - b);
  };
  const double* end = values + static_cast<size_t>(query_.length) * query_.channels;
  const double sum = std::transform_reduce(values, end, query_.values, 0.0, std::plus(), pair);
  return sum * (traits.pairs_lines ? 2 : 1) * (1 + 1e-8);
}

absl::Status ExactRunner::Run(std::span<Lane<double>> lanes, uint64_t& cells, Job& job) {
  return ForEachSlice(lanes, LaneCount<double>(), [&](std::span<Lane<double>> batch) {
    WK_RETURN_IF_ERROR(RunBatch(batch, cells, job));
    return job.Poll();
  });
}

absl::Status ExactRunner::RunBatch(std::span<Lane<double>> lanes, uint64_t& cells, Job& job) {
  Band band;
  int rows = 0;
  for (const Lane<double>& lane : lanes) {
    band = band.Union(lane.band);
    rows = std::max(rows, lane.length);
  }
  if (QuickerOneByOne(lanes.size(), band, query_.length)) {
    for (Lane<double>& lane : lanes) {
      WK_RETURN_IF_ERROR(RunPair(query_, lane, scratch_, cells, job));
    }
    return absl::OkStatus();
  }
  if (lanes[0].threshold == kNoThreshold || band == Band{}) {
    query_.lower = nullptr;
    query_.upper = nullptr;
  } else if (query_.lower == nullptr || band != envelope_band_ || rows > query_.envelope_length) {
    CoverWithEnvelope(band, rows);
  }
  return RunLanes(query_, lanes, scratch_, cells, job);
}

void ExactRunner::CoverWithEnvelope(Band band, int rows) {
  const size_t size = static_cast<size_t>(rows) * query_.channels;
  const auto length = static_cast<size_t>(query_.length);
  double* const lower = envelope_.Reserve(2 * size);
  double* const upper = lower + size;
  for (size_t channel = 0; channel < static_cast<size_t>(query_.channels); ++channel) {
    const std::span<const double> values(query_.values + channel * length, length);
    const size_t at = channel * rows;
    Envelope(values, band, rows, lower + at, upper + at, scratch_);
  }
  envelope_band_ = band;
  query_.lower = lower;
  query_.upper = upper;
  query_.envelope_length = rows;
}

}  // namespace warpkin::core
