#include "core/cascade/quantized_query.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "common/status_macros.h"
#include "core/kernel/envelope.h"

namespace warpkin::core {
namespace {

constexpr size_t kPadding = kVectorBytes / sizeof(Code);
// A smaller matrix takes no longer in lanes than its candidate's envelope does to compute. Nor does
// one that a penalty trims.
constexpr int64_t kCellsWorthAnEnvelope = 8192;

// Makes intervals that are at no distance from anything.
void SetUnbounded(Code* low, Code* high, size_t count) {
  std::fill_n(low, count, Code{0});
  std::fill_n(high, count, kMaxCode);
}

// The least that one channel of the query costs for its values outside the quantiser's range,
// whichever row it is compared with. It rules out whole tables of rows that are of another
// magnitude.
double Excess(const Comparison& comparison, std::span<const double> values, Quantizer quantizer) {
  const MeasureTraits& traits = comparison.measure.traits();
  const double span = (kMaxCode + 1) * quantizer.step;  // A step wider, for rounding.
  const auto beyond = [&](double value) {
    const double offset = value - quantizer.origin;
    return std::max({offset - span, -offset - quantizer.step, 0.0});
  };
  const auto [low, high] = ExtentOf(values);
  if (traits.pair == PairCost::kMismatch || beyond(low) + beyond(high) == 0) return 0;
  const double gap = comparison.ValueOf(ParameterRole::kGapValue);
  double excess = 0;
  double before = 0;
  for (const double value : values) {
    double apart = beyond(value);
    // A skip that looks back pays only for going farther out.
    if (traits.looks_back()) apart = std::max(apart - std::exchange(before, apart), 0.0);
    if (traits.skips_first()) apart = std::clamp(std::abs(value - gap) - span, 0.0, apart);
    excess += traits.pair == PairCost::kSquared ? apart * apart : apart;
  }
  return excess * (1 - 1e-9);
}

// The narrowest band that holds the band of every row.
Band BandOverRows(const Comparison& comparison, const QuantizedRows& rows, int query_length) {
  // Each side of the band is widest at one end of the range of lengths.
  const Band of_shortest = BandFor(comparison, rows.shortest, query_length);
  if (rows.shortest == rows.longest) return of_shortest;
  const Band of_longest = BandFor(comparison, rows.longest, query_length);
  const int radius = comparison.window.RadiusFor(std::max(rows.longest, query_length));
  return of_shortest.Union(of_longest).Union({.before = radius, .after = radius});
}

}  // namespace

void QuantizedQuery::Start(const Comparison& comparison, ValuesView query,
                           const QuantizedRows& rows, bool tight, double threshold) {
  comparison_ = comparison;
  rows_ = rows;
  length_ = query.length();
  penalty_ = comparison.StepPenalty();
  const Band whole = BandOverRows(comparison, rows, length_);
  band_ = BandWithin(whole, threshold);
  band_threshold_ = threshold;
  double excess = 0;
  for (int channel = 0; tight && channel < query.channels; ++channel) {
    excess += Excess(comparison, query.channel(channel), rows.quantizers[channel]);
  }
  scale_ = CodeScale(comparison, rows, length_, excess);
  envelopes_fit_ = rows.envelopes != nullptr && rows.shortest == length_ &&
                   rows.longest == length_ && band_.before <= rows.envelope_radius;
  if (2 * band_.width() < whole.width()) envelopes_fit_ = false;  // They are far too loose.
  const bool worth_an_envelope =
      penalty_ == 0 && int64_t{band_.width()} * length_ >= kCellsWorthAnEnvelope;
  // If columns are skipped for free, each that finds no match still leaves a row without one,
  // unless there are fewer rows.
  const bool columns_count = traits().column_skip != SkipCost::kFree || rows.shortest >= length_;
  reversible_ = band_ != Band{} && columns_count && (envelopes_fit_ || worth_an_envelope);
  SetCodes(query, tight);
  const double tolerance = scale_.Tolerance(comparison.ValueOf(ParameterRole::kTolerance));
  tolerance_ = static_cast<Code>(std::min<double>(tolerance, kMaxCode));
  stiffness_ = comparison.ValueOf(ParameterRole::kStiffness);
  lanes_threshold_ = NAN;
  SetGaps();
}

Band QuantizedQuery::BandWithin(Band band, double threshold) const {
  const auto for_rows = [&](int rows) {
    return band.Within(traits().CostAbove(threshold, rows, length_), penalty_, rows, length_);
  };
  return for_rows(rows_.shortest).Union(for_rows(rows_.longest));
}

void QuantizedQuery::SetGaps() {
  Code* const gaps =
      gaps_.Reserve(static_cast<size_t>(1 + rows_.longest + length_) * rows_.channels);
  if (traits().row_skip != SkipCost::kToGap) return;
  const double gap = comparison_.ValueOf(ParameterRole::kGapValue);
  Code* in_row = gaps + rows_.channels;
  Code* in_query = in_row + rows_.row_size();
  for (int channel = 0; channel < rows_.channels; ++channel) {
    Quantize({&gap, 1}, rows_.quantizers[channel], &gaps[channel]);
    in_row = std::fill_n(in_row, rows_.longest, gaps[channel]);
    in_query = std::fill_n(in_query, length_, gaps[channel]);
  }
}

void QuantizedQuery::SetCodes(ValuesView query, bool tight) {
  const size_t size = query.data.size();
  const auto length = static_cast<size_t>(length_);
  const auto longest = static_cast<size_t>(rows_.longest);
  const size_t stride = (std::max(size, rows_.row_size()) / kPadding + 2) * kPadding;
  Code* const low = codes_.Reserve(7 * stride);
  Code* const high = low + stride;
  Code* const lower = high + stride;
  Code* const upper = lower + stride;
  Code* const inner_low = upper + stride;
  Code* const inner_high = inner_low + stride;
  Code* const unused = inner_high + stride;

  for (size_t channel = 0; channel < static_cast<size_t>(query.channels); ++channel) {
    const size_t at = channel * length;
    const size_t row_at = channel * longest;
    Quantize(query.data.subspan(at, length), rows_.quantizers[channel], low + at);
    Envelope<Code>({low + at, length}, band_, rows_.longest, lower + row_at, upper + row_at,
                   scratch_);
    if (reversible_ && !traits().skips()) {
      const Band back = band_.Transposed();
      Envelope<Code>({lower + row_at, longest}, back, length_, unused, inner_low + at, scratch_);
      Envelope<Code>({upper + row_at, longest}, back, length_, inner_high + at, unused, scratch_);
    }
    if (tight && !traits().skips()) {
      // Every path has the first and the last cell. As in LB_Kim, the forward bound counts their
      // whole cost, and so the reverse bound must add nothing for them.
      const auto pin = [&](size_t row, size_t column) {
        const Code point = low[at + column];
        lower[row_at + row] = point;
        upper[row_at + row] = point;
        inner_low[at + column] = point;
        inner_high[at + column] = point;
      };
      pin(0, 0);
      if (rows_.shortest == rows_.longest) pin(longest - 1, length - 1);
    }
    // Not every row has these points.
    SetUnbounded(lower + row_at + rows_.shortest, upper + row_at + rows_.shortest,
                 longest - rows_.shortest);
  }
  std::copy_n(low, size, high);
  SetUnbounded(low + size, high + size, kPadding);
  SetUnbounded(inner_low + size, inner_high + size, kPadding);
  SetUnbounded(lower + rows_.row_size(), upper + rows_.row_size(), kPadding);
  points_ = {.low = low, .high = high};
  inner_envelope_ = {.low = inner_low, .high = inner_high};
  envelope_ = {.low = lower, .high = upper};
}

// The terms for the points of a series of up to `length`, where a skip pays so many `penalties`.
TermCost QuantizedQuery::Terms(SkipCost skip, const Code* gaps, int length,
                               double penalties) const {
  const double penalty = penalties * scale_.InCodes(penalty_) / rows_.channels;
  return {.pair = traits().pair,
          .skip = skip,
          .tolerance = tolerance_,
          .gaps = gaps,
          .penalty = static_cast<Code>(std::min<double>(penalty, kMaxCode)),
          .channels = rows_.channels,
          .length = length};
}

TermCost QuantizedQuery::RowTerms() const {
  // Unless the row is longer, each of its skips takes one in the query to make up for it.
  const double penalties = rows_.longest <= length_ ? 2 : 1;
  return Terms(traits().row_skip, gaps_.data() + rows_.channels, rows_.longest, penalties);
}

size_t QuantizedQuery::PruneByKeogh(std::span<Candidate> candidates, float threshold) const {
  return core::PruneByKeogh(RowTerms(), envelope_, rows_.values, candidates, threshold);
}

void QuantizedQuery::MeasureDiagonals(std::span<Candidate> candidates) const {
  core::PruneByKeogh(Terms(SkipCost::kForbidden, nullptr, length_), points_, rows_.values,
                     candidates, std::numeric_limits<float>::infinity());
}

size_t QuantizedQuery::PruneByReverseKeogh(std::span<Candidate> candidates, float threshold) {
  const Code* gaps = gaps_.data() + rows_.channels + rows_.row_size();
  const TermCost terms =
      Terms(traits().column_skip, gaps, length_, length_ <= rows_.shortest ? 2 : 1);
  if (envelopes_fit_) {
    return core::PruneByReverseKeogh(terms, points_, inner_envelope_, rows_.envelopes, candidates,
                                     threshold);
  }
  // No stored envelope fits, so each candidate's is computed.
  const size_t size = static_cast<size_t>(length_) * rows_.channels;
  Code* const envelope = row_envelope_.Reserve(2 * size);
  size_t count = 0;
  for (const Candidate candidate : candidates) {
    const Code* row = rows_.values + candidate.index * rows_.row_size();
    const auto length = static_cast<size_t>(rows_.Length(candidate.index));
    for (size_t at = 0; at < size; at += length_) {
      Envelope<Code>({row, length}, band_.Transposed(), length_, envelope + at,
                     envelope + size + at, scratch_);
      row += rows_.longest;
    }
    Candidate alone{.bound = candidate.bound, .index = 0};
    const size_t kept = core::PruneByReverseKeogh(terms, points_, inner_envelope_, envelope,
                                                  {&alone, 1}, threshold);
    if (kept == 0) continue;
    candidates[count] = {.bound = alone.bound, .index = candidate.index};
    ++count;
  }
  return count;
}

bool QuantizedQuery::LanesHelp(double threshold) {
  if (band_ == Band{} && !traits().looks_back()) return false;
  if (threshold == lanes_threshold_) return lane_query_.gain != 0;
  const uint32_t gain = scale_.Gain(scale_.Threshold(threshold, rows_.longest));
  lanes_threshold_ = threshold;
  lane_query_.gain = gain;
  if (gain == 0) return false;
  lane_query_ = {.measure = comparison_.measure,
                 .values = points_.low,
                 .length = length_,
                 .channels = rows_.channels,
                 .tolerance = tolerance_,
                 .gaps = gaps_.data(),
                 .penalty = static_cast<Code>(scale_.InLanes(penalty_, gain)),
                 .stiffness = scale_.InLanes(stiffness_, gain),
                 .lower = envelope_.low,
                 .upper = envelope_.high,
                 .envelope_length = rows_.longest,
                 .gain = gain};
  lane_ = LaneFor(rows_.longest);
  return true;
}

// A lane that lacks only its values.
Lane<Code> QuantizedQuery::LaneFor(int length) const {
  const double cost = traits().CostAbove(lanes_threshold_, length, length_);
  const float bound_threshold = scale_.Threshold(lanes_threshold_, length);
  return {.stride = rows_.longest,
          .length = length,
          .band = BandFor(comparison_, length, length_).Within(cost, penalty_, length, length_),
          .threshold = scale_.LaneThreshold(bound_threshold, lane_query_.gain)};
}

absl::StatusOr<size_t> QuantizedQuery::PruneByLanes(std::span<Candidate> candidates,
                                                    double threshold, uint64_t& cells, Job& job) {
  if (!LanesHelp(threshold)) return candidates.size();
  std::array<Lane<Code>, kMaxLanes> lanes;
  for (size_t i = 0; i < candidates.size(); ++i) {
    const int row = candidates[i].index;
    if (rows_.Length(row) != lane_.length) lane_ = LaneFor(rows_.Length(row));
    lanes[i] = lane_;
    lanes[i].values = rows_.values + row * rows_.row_size();
  }
  WK_RETURN_IF_ERROR(
      RunLanes(lane_query_, std::span(lanes).first(candidates.size()), scratch_, cells, job));
  size_t count = 0;
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (lanes[i].cost >= lanes[i].threshold) continue;
    const auto bound = static_cast<float>(scale_.LaneBound(lanes[i].cost, lane_query_.gain));
    candidates[count] = {.bound = std::max(bound, candidates[i].bound),
                         .index = candidates[i].index};
    ++count;
  }
  return count;
}

}  // namespace warpkin::core
