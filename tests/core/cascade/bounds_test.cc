#include <algorithm>
#include <array>
#include <cmath>

#include "core/cascade/paa_query.h"
#include "core/index/segment.h"
#include "tests/core/every_target.h"
#include "tests/core/reference.h"
#include "tests/core/samples.h"

namespace warpkin::core {
namespace {

constexpr float kAnyBound = std::numeric_limits<float>::infinity();

TEST(Bounds, KeoghIsTightOnNegativeValues) {
  AlignedArray<Code> codes(3);
  const ChannelQuantizers quantizers{{-8}, 1};
  Quantize(std::vector(3, -1.0), quantizers[0], codes.data());
  QuantizedQuery query;
  query.Start(samples::MakeComparison("dtw", "1"), Values{{-5, -5, -5}}.view(),
              {.quantizers = quantizers, .shortest = 3, .longest = 3, .values = codes.data()});
  Candidate candidate{};
  ASSERT_EQ(query.PruneByKeogh({&candidate, 1}, kAnyBound), 1);
  EXPECT_EQ(candidate.bound, 48);
}

TEST(Bounds, EndPointsCountInFullUnlessPlainKeoghIsWanted) {
  AlignedArray<Code> codes(4);
  std::fill_n(codes.data(), 4, 3);
  for (const bool tight : {false, true}) {
    QuantizedQuery query;
    query.Start(samples::MakeComparison("dtw", "1"), Values{{0, 3, 3, 5}}.view(),
                {.quantizers = {{0}}, .shortest = 4, .longest = 4, .values = codes.data()}, tight);
    Candidate candidate{};
    ASSERT_EQ(query.PruneByKeogh({&candidate, 1}, kAnyBound), 1);
    EXPECT_EQ(candidate.bound, tight ? 9 + 4 : 0);
  }
}

TEST(Bounds, ASkipAmongEqualLengthsPaysThePenaltyTwice) {
  AlignedArray<Code> codes(4);
  std::fill_n(codes.data(), 4, 9);
  // Under TWE the last point, whose term is half of the others', has no line after it.
  for (const auto& [measure, bound] : {std::pair("msm", 4 * 2), std::pair("twe", 4 * 2 - 1)}) {
    QuantizedQuery query;
    query.Start(samples::MakeComparison(measure, "1"), Values{{0, 0, 0, 0}}.view(),
                {.quantizers = {{0}}, .shortest = 4, .longest = 4, .values = codes.data()});
    Candidate candidate{};
    ASSERT_EQ(query.PruneByKeogh({&candidate, 1}, kAnyBound), 1);
    EXPECT_EQ(candidate.bound, bound) << measure;
  }
}

float PaaBound(const PaaQuery& paa_query, const PaaTable& table, int entry) {
  const BlockMask whole{0, ~0U};
  std::array<Candidate, kBlockSize> all = {};
  PruneByPaa(paa_query.view(), table.view(), {&whole, 1}, kAnyBound, all.data());
  return all[entry].bound;
}

TEST(Bounds, RunningSumsSeeWhatKeoghCannotUnderErp) {
  const Settings settings{samples::MakeComparison("erp", "2"), Normalize::kNone};
  const Values ones{std::vector(98, 1.0)};
  Values fours{std::vector(98, 4.0)};
  for (size_t i = 0; i < fours.data.size(); i += 3) fours.data[i] = 1;
  const Snapshot snapshot = samples::Add(
      Snapshot(settings), {samples::MakeSeries("1", ones), samples::MakeSeries("4", fours)});
  const Segment& segment = *snapshot.segments()[0].segment;
  const int row = segment.metadata().Find("1").value();
  QuantizedQuery query;
  query.Start(settings.comparison, fours.view(), segment.rows());
  Candidate keogh{0, row};
  query.PruneByKeogh({&keogh, 1}, kAnyBound);
  EXPECT_EQ(keogh.bound, 0);
  PaaQuery paa_query;
  paa_query.Start(query, segment.paa_layout(), /*wanted=*/true);
  EXPECT_GT(query.scale().LowerBound(PaaBound(paa_query, segment.paa_table(), row), 98),
            0.9 * reference::Distance(settings.comparison, ones.view(), fours.view()));
}

// The bounds of the PAA, of LB_Keogh and of its reverse, as distances.
std::array<double, 3> StageBounds(const char* measure, const Values& stored, const Values& values) {
  const Settings settings = samples::Raw("3", measure);
  // The second series widens the quantiser's range, so that the query lies within it.
  const Snapshot snapshot =
      samples::Add(Snapshot(settings),
                   {samples::MakeSeries("stored", stored), samples::MakeSeries("query", values)});
  const Segment& segment = *snapshot.segments().front().segment;
  const int row = segment.metadata().Find("stored").value();
  QuantizedQuery query;
  query.Start(settings.comparison, values.view(), segment.rows());
  PaaQuery paa_query;
  paa_query.Start(query, segment.paa_layout(), /*wanted=*/true, /*stored=*/true);
  EXPECT_TRUE(paa_query.gives_bounds() && query.reversible());
  Candidate candidate{PaaBound(paa_query, segment.paa_table(), row), row};
  const auto bound = [&] { return query.scale().LowerBound(candidate.bound, stored.length()); };
  const double paa = bound();
  query.PruneByKeogh({&candidate, 1}, kAnyBound);
  const double forward = bound();
  query.PruneByReverseKeogh({&candidate, 1}, kAnyBound);
  return {paa, forward, bound()};
}

// 98 points at one level, of which every `period`-th is at another.
Values Comb(double level, int period, double tooth) {
  Values values{std::vector(98, level)};
  for (size_t i = 1; i < values.data.size(); i += period) values.data[i] = tooth;
  return values;
}

TEST(Bounds, MeansBoundCappedTermsAndAllowForSpikes) {
  for (const char* measure : {"edr", "lcss", "msm", "twe"}) {
    SCOPED_TRACE(measure);
    const Values query = Comb(8, 98, 8);
    const auto [of_level, keogh_of_level, unused] = StageBounds(measure, Comb(8.5, 98, 8.5), query);
    EXPECT_GT(of_level, 0.9 * keogh_of_level);
    const auto [of_spikes, keogh_of_spikes, also_unused] =
        StageBounds(measure, Comb(8, 3, 14), query);
    EXPECT_LE(of_spikes, keogh_of_spikes);
  }
}

TEST(Bounds, ColumnsWithoutAMatchCountUnderLcss) {
  const auto [paa, forward, reverse] = StageBounds("lcss", Comb(8, 98, 8), Comb(8, 2, 9));
  EXPECT_EQ(forward, 0);
  EXPECT_EQ(reverse, 0.5);
}

TEST(Bounds, LanesComeCloseToTheDistanceWithItsPenalties) {
  ForEveryTarget(3, [](uint64_t seed) {
    const Settings settings{
        samples::MakeComparison(std::array{"adtw", "msm", "twe"}[seed % 3], "9")};
    const std::vector<SeriesPtr> series = samples::Drawn(samples::Shape::kSeasonal, 2, 70);
    const Snapshot snapshot = samples::Add(Snapshot(settings), {series[0]});
    const ValuesView values = series[1]->values.view();
    const double distance =
        reference::Distance(settings, settings.comparison, values, series[0]->values.view());
    QuantizedQuery query;
    query.Start(settings.comparison, Prepare(values, 70, Normalize::kZ).view(),
                snapshot.segments()[0].segment->rows());
    Candidate candidate{};
    uint64_t cells = 0;
    ASSERT_EQ(samples::WithJob([&](Job& job) {
                return query.PruneByLanes({&candidate, 1}, distance, cells, job);
              }).value(),
              1);
    EXPECT_GT(query.scale().LowerBound(candidate.bound, 70), 0.8 * distance);
  });
}

// Checks each stage on codes against the plain recurrence, for every row of a segment.
void CheckStages(const Settings& settings, const Segment& segment, const Comparison& comparison,
                 const Values& values, Job& job) {
  const Values prepared =
      Prepare(values.view(), settings.ComparedLength(values.length()), settings.normalize);
  QuantizedQuery query;
  PaaQuery paa_query;
  for (int row = 0; row < segment.size(); ++row) {
    const double distance = reference::Distance(settings, comparison, values.view(),
                                                segment.series(row)->values.view());
    // Every other row meets the narrowest band that its distance allows.
    query.Start(comparison, prepared.view(), segment.rows(), /*tight=*/true,
                row % 2 == 0 ? kAnyBound : distance);
    paa_query.Start(query, segment.paa_layout(), /*wanted=*/true, /*stored=*/true);
    const int length = segment.rows().Length(row);
    const float threshold = query.scale().Threshold(distance, length);
    ASSERT_LE(PaaBound(paa_query, segment.boxes(), 0), paa_query.Threshold(threshold));
    Candidate candidate{PaaBound(paa_query, segment.paa_table(), row), row};
    ASSERT_LE(candidate.bound, paa_query.Threshold(threshold));
    ASSERT_EQ(query.PruneByKeogh({&candidate, 1}, threshold), 1);
    ASSERT_TRUE(!query.reversible() || query.PruneByReverseKeogh({&candidate, 1}, threshold) == 1);
    for (const double lane_threshold : {distance, 3 * distance}) {
      if (!query.LanesHelp(lane_threshold)) continue;
      uint64_t cells = 0;
      ASSERT_EQ(query.PruneByLanes({&candidate, 1}, lane_threshold, cells, job).value(), 1);
    }
    ASSERT_LE(query.scale().LowerBound(candidate.bound, length), distance);
  }
}

TEST(Bounds, NoStageOnCodesPassesTheDistance) {
  ForEveryTarget(60, [](uint64_t seed) {
    samples::Random random(seed);
    const samples::Shape shape = random.AnyShape();
    const auto normalize = static_cast<Normalize>(random.Between(0, 2));
    const Comparison comparison = random.AnyComparison(shape, normalize);
    const bool native = comparison.measure.takes_window() && random.OneIn(3);
    const Settings settings{
        {.window = random.AnyWindow()}, normalize, native ? Lengths::kNative : Lengths::kResample};
    const int length = random.Between(1, random.OneIn(4) ? 300 : 50);
    const int channels = random.Between(1, 3);
    const auto draw = [&] {
      return random.Draw(shape, length + (native ? random.Between(0, 9) : 0), channels);
    };
    std::vector<SeriesPtr> series(5);
    for (size_t i = 0; i < series.size(); ++i) {
      series[i] = samples::MakeSeries(std::to_string(i), draw());
    }
    const Snapshot snapshot = samples::Add(Snapshot(settings), series);
    samples::WithJob([&](Job& job) {
      for (const Snapshot::LiveSegment& entry : snapshot.segments()) {
        CheckStages(snapshot.settings(), *entry.segment, comparison, draw(), job);
      }
      return true;
    });
  });
}

}  // namespace
}  // namespace warpkin::core
