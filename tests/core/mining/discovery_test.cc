#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <numbers>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "core/mining/period.h"
#include "gtest/gtest.h"
#include "tests/core/every_target.h"
#include "tests/core/mining/brute_force.h"

namespace warpkin::core {
namespace {

using brute_force::Spelled;
using samples::Shape;
using samples::WithJob;

RecordingSet SetOf(const Values& values) {
  return RecordingSet(Settings()).With({samples::Record("r", values)}).value();
}

Values Tabulated(int count, const std::function<double(int)>& value_at) {
  Values values;
  for (int i = 0; i < count; ++i) values.data.push_back(value_at(i));
  return values;
}

Values Waves(int count, double period, double noise) {
  samples::Random random(1);
  return Tabulated(count, [&](int i) {
    return std::sin(2 * std::numbers::pi * i / period) + noise * random.Normal();
  });
}

template <class Collection>
absl::StatusOr<Motifs> MotifsOf(const Collection& collection, const MotifOptions& options,
                                int threads = 1) {
  return WithJob([&](Job& job) { return FindMotifs(collection, options, job); }, threads);
}

template <class Collection>
absl::StatusOr<Anomalies> AnomaliesOf(const Collection& collection, const AnomalyOptions& options,
                                      int threads = 1) {
  return WithJob([&](Job& job) { return FindAnomalies(collection, options, job); }, threads);
}

absl::StatusOr<SuggestedLength> Suggested(const Values& values) {
  return WithJob([&](Job& job) { return SuggestLength(SetOf(values), {}, {}, job); });
}

// The pairs that got past the bounds on blocks.
uint64_t Seen(SearchStats stats) { return stats.candidates - stats.PrunedAt(Stage::kBlock); }

TEST(Discovery, TiesInRecordingsTakeLinearWork) {
  constexpr int kPoints = 20'000;
  const std::vector<std::function<double(int)>> kinds = {
      [](int /*i*/) { return 7; }, [](int i) { return i; }, [](int i) { return i * i % 10; }};
  for (size_t kind = 0; kind < kinds.size(); ++kind) {
    const RecordingSet set = SetOf(Tabulated(kPoints, kinds[kind]));
    for (const Measure measure : Measure::All()) {
      SCOPED_TRACE(testing::Message() << kind << " " << measure.name());
      DiscoveryOptions options{.comparison = {.measure = measure}, .k = 2, .length = 50};
      options.comparison.parameters.Set("epsilon", 0.001);
      const Motifs motifs = MotifsOf(set, {options}).value();
      const std::vector<std::string> expected = {"r@0 r@50 0x0p+0", "r@100 r@150 0x0p+0"};
      EXPECT_EQ(Spelled(motifs.motifs), kind == 0 ? std::vector<std::string>() : expected);
      EXPECT_LT(Seen(motifs.stats), 20 * kPoints);
      const Anomalies anomalies = AnomaliesOf(set, {options}).value();
      EXPECT_EQ(Spelled(anomalies.anomalies),
                (std::vector<std::string>{"r@0 r@50 0x0p+0", "r@50 r@0 0x0p+0"}));
      EXPECT_LT(Seen(anomalies.stats), 20 * kPoints);
    }
  }
}

TEST(Discovery, TiesAmongSeriesTakeLinearWork) {
  constexpr int kCount = 5'000;
  std::vector<SeriesPtr> series(kCount);
  for (int i = 0; i < kCount; ++i) series[i] = samples::MakeSeries(std::to_string(i), {{1, 2, 4}});
  const Snapshot snapshot = samples::Add(Snapshot(Settings()), series);
  const Motifs motifs = MotifsOf(snapshot, {{.k = 2}}).value();
  EXPECT_EQ(Spelled(motifs.motifs), (std::vector<std::string>{"0@0 1@0 0x0p+0", "2@0 3@0 0x0p+0"}));
  EXPECT_LT(Seen(motifs.stats), 20 * kCount);
  const Anomalies anomalies = AnomaliesOf(snapshot, {}).value();
  EXPECT_EQ(Spelled(anomalies.anomalies), std::vector<std::string>{"0@0 1@0 0x0p+0"});
  EXPECT_LT(Seen(anomalies.stats), 300 * kCount);
}

TEST(Discovery, AnAnomalyThatHappenedTwiceShowsByItsSecondNeighbor) {
  Values values = Waves(6'000, 50, 0.02);
  for (int i = 0; i < 20; ++i) values.data[1'010 + i] = values.data[4'010 + i] = 3 - i % 7;
  values.data[2'500] += 1;
  const RecordingSet set = SetOf(values);
  AnomalyOptions options{{.k = 1, .length = 50}};
  EXPECT_NEAR(AnomaliesOf(set, options)->anomalies.at(0).item.start, 2'475, 25);
  options.neighbor = 2;
  EXPECT_NEAR(AnomaliesOf(set, options)->anomalies.at(0).item.start % 3'000, 1'000, 50);
}

TEST(Discovery, ThreadsChangeNothing) {
  const RecordingSet set = SetOf(samples::Random(3).Draw(Shape::kWalk, 12'000));
  const DiscoveryOptions options{.k = 5, .length = 100};
  EXPECT_EQ(Spelled(MotifsOf(set, {options}, 1)->motifs),
            Spelled(MotifsOf(set, {options}, 4)->motifs));
  EXPECT_EQ(Spelled(AnomaliesOf(set, {options}, 1)->anomalies),
            Spelled(AnomaliesOf(set, {options}, 4)->anomalies));
}

TEST(Discovery, ReportsProgressAndStopsWhenInterrupted) {
  const RecordingSet set = SetOf(samples::Random(3).Draw(Shape::kWalk, 12'000));
  std::vector<double> shares;
  std::atomic<bool> begun = false;
  DiscoveryOptions options{.k = 2, .length = 64};
  options.progress = [&](size_t done, size_t total) {
    shares.push_back(static_cast<double>(done) / static_cast<double>(total));
    begun = true;
  };
  const Interruption once_begun = [&] { return begun ? absl::CancelledError() : absl::OkStatus(); };
  const std::vector<std::function<absl::Status(Job&)>> searches = {
      [&](Job& job) { return FindMotifs(set, {options}, job).status(); },
      [&](Job& job) { return FindAnomalies(set, {options}, job).status(); }};
  for (const auto& search : searches) {
    shares.clear();
    EXPECT_TRUE(WithJob(search, 2).ok());
    EXPECT_GT(shares.size(), 2);
    EXPECT_TRUE(std::ranges::is_sorted(shares));
    EXPECT_EQ(shares.back(), 1);
    begun = false;
    EXPECT_TRUE(absl::IsCancelled(WithJob(search, 2, once_begun)));
  }
}

TEST(Discovery, RefusesBadInput) {
  Values values = Waves(100, 10, 0.1);
  values.data[60] = NAN;
  const RecordingSet set = SetOf(values);
  const absl::Status too_long = MotifsOf(set, {{.length = 61}}).status();
  EXPECT_TRUE(absl::IsFailedPrecondition(too_long));
  EXPECT_TRUE(absl::EndsWith(too_long.message(), "the longest has 60 points")) << too_long;
  EXPECT_TRUE(
      absl::IsFailedPrecondition(AnomaliesOf(RecordingSet(Settings()), {{.length = 5}}).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(MotifsOf(set, {{.length = 1}}).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(MotifsOf(set, {{.k = 0, .length = 5}}).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(MotifsOf(set, {{.length = 5}, 1, NAN}).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(AnomaliesOf(set, {{.length = 5}, 0}).status()));

  const RecordingSet two_channels = SetOf({{1, 2, 3, 4, 5, 6}, 2});
  const Snapshot empty((Settings()));
  const auto against = [](Reference reference) {
    return AnomalyOptions{{.length = 3}, 1, std::move(reference)};
  };
  EXPECT_TRUE(absl::IsInvalidArgument(AnomaliesOf(set, against({&two_channels})).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(AnomaliesOf(set, against({nullptr, &empty})).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(AnomaliesOf(empty, against({&set})).status()));
  EXPECT_TRUE(absl::IsFailedPrecondition(AnomaliesOf(empty, against({nullptr, &empty})).status()));
  EXPECT_TRUE(MotifsOf(empty, {})->motifs.empty());
  EXPECT_TRUE(AnomaliesOf(empty, {})->anomalies.empty());
  EXPECT_TRUE(AnomaliesOf(set, {{.length = 60}})->anomalies.empty());
}

TEST(Discovery, MemoryIsLinearAndFollowsTheRange) {
  const RecordingSet set = SetOf(Waves(400'000, 50, 0));
  const auto bytes = [&](int64_t points) {
    return MotifMemoryBytes(set, {{.length = 256, .range = {.to_position = points}}}, 1);
  };
  EXPECT_GT(bytes(400'000), 2 * bytes(100'000));
  EXPECT_LT(bytes(400'000), 4 * bytes(100'000));
  EXPECT_LT(AnomalyMemoryBytes(set, {{.length = 256}}, 1), 64 * 400'000);
}

TEST(SuggestLength, FindsThePeriodUnderNoiseTrendAndGaps) {
  for (const int period : {12, 97, 1'440}) {
    Values values = Waves(20'000, period, 0.7);
    for (size_t i = 0; i < values.data.size(); ++i) values.data[i] += 0.01 * static_cast<double>(i);
    values.data[9'000] = NAN;
    const SuggestedLength suggested = Suggested(values).value();
    EXPECT_NEAR(suggested.period, period, 0.03 * period);
    EXPECT_EQ(suggested.length, suggested.period);
    EXPECT_GT(suggested.correlation, 0.3);
  }
  EXPECT_EQ(Suggested(Tabulated(500, [](int i) { return i % 3; }))->length, 9);
}

TEST(SuggestLength, GuessesWithoutAPeriod) {
  for (const Values& values : {samples::Random(1).Draw(Shape::kNoise, 5'000),
                               Tabulated(5'000, [](int /*i*/) { return 1; }),
                               Tabulated(5'000, [](int i) { return 0.1 * i; })}) {
    EXPECT_EQ(Suggested(values)->period, 0);
    EXPECT_EQ(Suggested(values)->length, 100);
  }
  EXPECT_EQ(Suggested({{1, 2, 3}})->length, 2);
  EXPECT_TRUE(absl::IsFailedPrecondition(Suggested({{1, NAN, 3}}).status()));
}

}  // namespace
}  // namespace warpkin::core
