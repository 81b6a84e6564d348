#include "core/eval/choose.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <set>
#include <string>
#include <vector>

#include "core/eval/margins.h"
#include "core/eval/search_space.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/core/reference.h"
#include "tests/core/samples.h"

namespace warpkin::core {
namespace {

using samples::MakeSeries;
using testing::ElementsAre;
using testing::Pointwise;
using enum Normalize;

// Noisy series of two classes. `value` gives the signal from the class, the position and a shift.
std::vector<SeriesPtr> TwoClasses(int count, const std::function<double(int, int, int)>& value) {
  samples::Random random(1);
  std::vector<SeriesPtr> series;
  for (int i = 0; i < count; ++i) {
    const int label = 2 * i / count;
    const int shift = random.Between(0, 6);
    Values values;
    for (int t = 0; t < 16; ++t)
      values.data.push_back(value(label, t, shift) + random.Normal() / 9);
    series.push_back(MakeSeries(std::to_string(i), values, std::to_string(label)));
  }
  return series;
}

// The classes have one peak or two, at any of several places.
std::vector<SeriesPtr> Peaks(int count) {
  return TwoClasses(count, [](int label, int t, int shift) {
    return t == 3 + shift || (label == 1 && t == 6 + shift) ? 1.0 : 0.0;
  });
}

absl::StatusOr<std::vector<ScoredSettings>> Choose(const std::vector<SeriesPtr>& series,
                                                   const ChooseOptions& options = {},
                                                   int threads = 1) {
  const Snapshot snapshot = samples::Add(Snapshot({}), series);
  const EvaluationPlan plan{series, series, 2};
  return samples::WithJob(
      [&](Job& job) { return ChooseSettings(snapshot.settings(), plan, options, {}, job); },
      threads);
}

Scale ScaleOf(const std::vector<std::vector<double>>& rows) {
  std::vector<SeriesPtr> series;
  series.reserve(rows.size());
  for (const std::vector<double>& row : rows) series.push_back(MakeSeries("", {row}));
  return samples::WithJob([&](Job& job) { return Scale::Of(series, job); }).value();
}

std::vector<double> Smoothed(const std::vector<double>& values) {
  std::vector<Margin> margins;
  margins.reserve(values.size());
  for (const double value : values) margins.push_back({value, Outcome::Decided(value < 0)});
  return SmoothedErrors(margins);
}

TEST(Margins, EqualThoseOfBruteForce) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    samples::Random random(seed);
    const samples::Shape shape = random.AnyShape();
    const Settings settings{random.AnyComparison(shape, kZ)};
    std::vector<SeriesPtr> series;
    series.reserve(12);
    for (int i = 0; i < 12; ++i) {
      series.push_back(MakeSeries(std::to_string(i), random.Draw(shape, 9), std::to_string(i % 3)));
    }
    const Snapshot snapshot = samples::Add(Snapshot(settings), series);
    const Series& query = *series.front();
    const std::vector<Hit> hits =
        reference::Search(snapshot.settings(), series, Query::Stored(query),
                          {settings.comparison, SearchOptions::kEverything});
    const auto is_own = [&](const Hit& hit) { return hit.series->label == query.label; };
    const double own = std::ranges::find_if(hits, is_own)->distance;
    const double other = std::ranges::find_if_not(hits, is_own)->distance;
    const auto nearest = std::ranges::equal_range(hits, hits[0].distance, {}, &Hit::distance);
    const auto own_nearest = static_cast<size_t>(std::ranges::count_if(nearest, is_own));

    const Margin margin = samples::WithJob([&](Job& job) {
                            return MarginOf(snapshot, settings.comparison, query, job);
                          }).value();
    EXPECT_DOUBLE_EQ(margin.value, own == other ? 0 : std::log(other / own));
    EXPECT_EQ(margin.outcome.error, !is_own(hits[0]));
    EXPECT_EQ(margin.outcome.error_chance,
              Outcome::OfNearest(false, own_nearest, nearest.size() - own_nearest).error_chance);
  }
}

TEST(Margins, SmoothingFavoursClearWinsAndIgnoresPowersOfTheDistance) {
  const std::vector<double> errors = Smoothed({-1, 0.1, 1, 4});
  EXPECT_TRUE(std::ranges::is_sorted(errors, std::greater()));
  EXPECT_GT(errors[1], 0.4);
  EXPECT_DOUBLE_EQ(errors[0] + errors[2], 1);
  EXPECT_THAT(Smoothed({-2, 0.2, 2, 8}), Pointwise(testing::DoubleEq(), errors));

  const double infinity = std::numeric_limits<double>::infinity();
  EXPECT_THAT(Smoothed({infinity, -infinity, 2, 2}), ElementsAre(0, 1, 0, 0));
}

TEST(Margins, OnlyASteadyDifferenceIsClear) {
  const std::vector<double> rival = {0, 1, 0, 0};
  EXPECT_TRUE(IsClearlyWorse(std::vector{0.1, 1.1, 0.1, 0.2}, rival));
  EXPECT_FALSE(IsClearlyWorse(std::vector{1.0, 0.0, 1.0, 0.0}, rival));
  EXPECT_FALSE(IsClearlyWorse(rival, rival));
}

TEST(SearchSpace, HasOnlyTheNormalisationsThatMakeADifference) {
  EXPECT_THAT(ScaleOf({{4, 6}, {6, 4}}).Normalizations(kNone), ElementsAre(kNone));
  EXPECT_THAT(ScaleOf({{4, 6}, {7, 5}}).Normalizations(kZ), ElementsAre(kZ, kNone));
  EXPECT_THAT(ScaleOf({{4, 6}, {7, 3}}).Normalizations(kZ), ElementsAre(kZ, kCenter));
  EXPECT_THAT(ScaleOf({{4, 6}, {9, 3}}).Normalizations(kCenter), ElementsAre(kCenter, kZ, kNone));
  EXPECT_THAT(ScaleOf({{1e-9}, {2e-9}}).Normalizations(kZ), ElementsAre(kZ, kNone));
}

TEST(SearchSpace, ParametersFollowTheSizeOfTheValuesAndStayInRange) {
  const Measure edr = Measure::Parse("edr").value();
  const Scale scale = ScaleOf({{0, 200}});
  EXPECT_THAT(scale.ValuesFor(edr, edr.parameters()[0], kZ), ElementsAre(1, 0.3, 0.1, 0.03));
  EXPECT_THAT(scale.ValuesFor(edr, edr.parameters()[0], kNone), ElementsAre(100, 30, 10, 3));
  for (const double size : {1e-300, 1e100}) {
    for (const Measure measure : Measure::All()) {
      for (const Parameter& parameter : measure.parameters()) {
        EXPECT_THAT(
            ScaleOf({{-size, size}}).ValuesFor(measure, parameter, kNone),
            testing::Each(testing::AllOf(testing::Ge(parameter.min), testing::Le(parameter.max))));
      }
    }
  }
}

TEST(Choose, WarpsWhereShiftsHideTheClassesAndStopsLosersEarly) {
  const std::vector<ScoredSettings> candidates = Choose(Peaks(50), {.normalize = kZ}).value();
  const ScoredSettings& best = candidates.front();
  EXPECT_EQ(best.leave_one_out.queries(), 50);
  EXPECT_GT(best.comparison.window.RadiusFor(16), 0);
  EXPECT_TRUE(best.comparison.measure.takes_window());
  std::set<int> measures;
  size_t stopped = 0;
  for (const ScoredSettings& candidate : candidates) {
    measures.insert(candidate.comparison.measure.index());
    if (candidate.leave_one_out.queries() < 50) {
      ++stopped;
    } else {
      EXPECT_FALSE(candidate.smoothed_error < best.smoothed_error);
    }
  }
  EXPECT_EQ(measures.size(), Measure::All().size());
  EXPECT_GT(stopped, 0);
}

TEST(Choose, KeepsTheLevelWhereItIsTheClassOnAnyNumberOfThreads) {
  const auto series = TwoClasses(40, [](int label, int, int) { return label; });
  const ChooseOptions options{.measures = {Measure()}};
  const std::vector<ScoredSettings> candidates = Choose(series, options).value();
  EXPECT_EQ(candidates.front().normalize, kNone);
  EXPECT_EQ(candidates.front().leave_one_out.errors(), 0);
  EXPECT_EQ(std::ranges::find(candidates, kZ, &ScoredSettings::normalize)->leave_one_out.queries(),
            40);
  const auto same = [](const ScoredSettings& a, const ScoredSettings& b) {
    return a.comparison == b.comparison && a.smoothed_error == b.smoothed_error;
  };
  EXPECT_TRUE(std::ranges::equal(candidates, Choose(series, options, 3).value(), same));
}

TEST(Choose, RefusesSeriesThatNoSettingTellsApart) {
  std::vector<SeriesPtr> series;
  series.reserve(8);
  for (int i = 0; i < 8; ++i) {
    series.push_back(MakeSeries(std::to_string(i), {{1, 2}}, std::to_string(i % 2)));
  }
  EXPECT_TRUE(absl::IsFailedPrecondition(Choose(series).status()));
}

}  // namespace
}  // namespace warpkin::core
