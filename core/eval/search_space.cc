#include "core/eval/search_space.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"

namespace warpkin::core {
namespace {

// Files that were normalised before the import differ by less than this, through rounding.
constexpr double kNegligible = 0.01;

struct ValueRange {
  void Add(double value) {
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }
  double spread() const { return greatest - least; }

  double least = std::numeric_limits<double>::infinity();
  double greatest = -std::numeric_limits<double>::infinity();
};

double Median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// The double nearest to a decimal, which prints as briefly as it is spelled.
double Decimal(const std::string& text) {
  double value = 0;
  return absl::SimpleAtod(text, &value) ? value : 0;
}

// The rungs of the ladder 0.1, 0.3, 1, 3, 10 are numbered so that 1 is rung 0.
int RungNear(double value) { return static_cast<int>(std::lround(2 * std::log10(value))); }
double ValueAt(int rung) {
  const int odd = std::abs(rung % 2);
  return Decimal(absl::StrCat(1 + 2 * odd, "e", (rung - odd) / 2));
}

// The rung of a typical difference between two points: for a tolerance as it is, and for a cost as
// the measure counts it.
int UnitRung(const Scale& scale, Measure measure, const Parameter& parameter, Normalize normalize) {
  const int difference = normalize == Normalize::kZ ? 0 : RungNear(scale.deviation);
  if (parameter.role == ParameterRole::kTolerance) return difference;
  const int power = measure.traits().pair == PairCost::kSquared ? 2 : 1;
  return power * difference + RungNear(scale.channels);
}

// The lowest and the highest that are worth trying.
std::pair<int, int> RungsAroundUnit(ParameterRole role) {
  // From a thirtieth of a typical difference, which little meets, to a whole one.
  if (role == ParameterRole::kTolerance) return {-3, 0};
  // Every pair pays it for each sample of shift, so little of it goes far.
  if (role == ParameterRole::kStiffness) return {-8, -2};
  // From a thousandth, which hardly counts, to ten, which all but forbids its step.
  return {-6, 2};
}

}  // namespace

std::vector<Measure> LockStepFirst() {
  std::vector<Measure> measures = Measure::All();
  const auto place = [](Measure measure) {
    return std::pair(measure.takes_window(), measure.index());
  };
  std::ranges::sort(measures, {}, place);
  return measures;
}

ComparisonChoice ChoiceFor(Measure measure, const ComparisonChoice& parameters) {
  ComparisonChoice choice{.measure = measure};
  if (measure.takes_window()) choice.window = parameters.window;
  for (const Parameter& parameter : measure.parameters()) {
    const std::optional<double> value = parameters.parameters.Get(parameter.name);
    if (value) choice.parameters.Set(parameter.name, *value);
  }
  return choice;
}

absl::StatusOr<Scale> Scale::Of(std::span<const SeriesPtr> series, Job& job) {
  constexpr size_t kValuesForMedian = 4'096;
  Scale scale{.channels = series.front()->values.channels};
  const size_t stride = 1 + series.size() * scale.channels / kValuesForMedian;
  std::vector<double> means;
  std::vector<double> deviations;
  std::vector<ValueRange> means_by_channel(scale.channels);
  ValueRange all_deviations;
  for (size_t i = 0; i < series.size(); ++i) {
    WK_RETURN_IF_ERROR(job.Poll());
    const ValuesView given = series[i]->values.view();
    const Values centred = Prepare(given, given.length(), Normalize::kCenter);
    for (int channel = 0; channel < scale.channels; ++channel) {
      const std::span<const double> values = centred.view().channel(channel);
      double squares = 0;
      for (const double value : values) squares += value * value;
      const double mean = given.channel(channel).front() - values.front();
      const double deviation = std::sqrt(squares / given.length());
      means_by_channel[channel].Add(mean);
      if (deviation > 0) all_deviations.Add(deviation);
      if (i % stride != 0) continue;
      means.push_back(mean);
      if (deviation > 0) deviations.push_back(deviation);
    }
  }
  scale.level = Median(std::move(means));
  if (!deviations.empty()) scale.deviation = Median(std::move(deviations));
  // If all series are flat, any difference between their means counts.
  const double negligible = all_deviations.greatest > 0 ? kNegligible * scale.deviation : 0;
  scale.same_deviation = all_deviations.spread() <= negligible;
  scale.same_level =
      std::ranges::max(means_by_channel, {}, &ValueRange::spread).spread() <= negligible;
  return scale;
}

std::vector<Normalize> Scale::Normalizations(Normalize first) const {
  // What a normalisation does to these series: whether it moves them, and whether it scales them.
  const auto effect = [this](Normalize normalize) {
    return std::pair(normalize != Normalize::kNone && !same_level,
                     normalize == Normalize::kZ && !same_deviation);
  };
  std::vector<Normalize> distinct = {first};
  for (const Normalize next : {Normalize::kZ, Normalize::kCenter, Normalize::kNone}) {
    if (std::ranges::count(distinct, effect(next), effect) == 0) distinct.push_back(next);
  }
  return distinct;
}

double Scale::StartFor(Measure measure, const Parameter& parameter, Normalize normalize) const {
  if (parameter.default_value <= 0) return parameter.default_value;
  const int rung =
      RungNear(parameter.default_value) + UnitRung(*this, measure, parameter, normalize);
  return std::clamp(ValueAt(rung), parameter.min, parameter.max);
}

std::vector<double> Scale::ValuesFor(Measure measure, const Parameter& parameter,
                                     Normalize normalize) const {
  if (parameter.role == ParameterRole::kGapValue) {
    if (normalize != Normalize::kNone) return {0};
    return {0, Decimal(absl::StrCat(level))};
  }
  const auto [lowest, highest] = RungsAroundUnit(parameter.role);
  const int unit = UnitRung(*this, measure, parameter, normalize);
  std::vector<double> values;
  for (int rung = unit + highest; rung >= unit + lowest; --rung) {
    values.push_back(std::clamp(ValueAt(rung), parameter.min, parameter.max));
  }
  return values;
}

}  // namespace warpkin::core
