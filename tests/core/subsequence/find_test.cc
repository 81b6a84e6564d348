#include "core/subsequence/find.h"

#include <cmath>
#include <tuple>

#include "gmock/gmock.h"
#include "tests/core/every_target.h"
#include "tests/core/reference.h"
#include "tests/core/samples.h"

namespace warpkin::core {
namespace {

using samples::Record;
using testing::ElementsAre;
using testing::HasSubstr;
using Found = std::tuple<double, std::string, int64_t>;  // Distance, id, start.

constexpr double kGap = NAN;

RecordingSet SetOf(Normalize normalize, std::vector<RecordingPtr> recordings) {
  return RecordingSet({.normalize = normalize}).With(std::move(recordings)).value();
}

absl::StatusOr<std::vector<Matches>> TryFind(const RecordingSet& set, const Pattern& pattern,
                                             const SearchOptions& options, TimeRange times = {},
                                             int threads = 2) {
  return samples::WithJob([&](Job& job) { return Find(set, {&pattern, 1}, options, times, job); },
                          threads);
}

std::vector<Found> FindAll(const RecordingSet& set, const Pattern& pattern,
                           const SearchOptions& options, TimeRange times = {}) {
  const Matches result = TryFind(set, pattern, options, times).value()[0];
  EXPECT_EQ(Accounted(result.stats), result.stats.candidates);
  std::vector<Found> found;
  for (const Match& match : result.matches) {
    found.emplace_back(match.distance, match.recording->metadata().id, match.start);
  }
  return found;
}

std::vector<Found> BruteForce(const RecordingSet& set, const Pattern& pattern,
                              const SearchOptions& options) {
  const int width = pattern.values.length();
  std::vector<Found> all;
  for (const RecordingPtr& recording : set.recordings()) {
    for (int64_t start = 0; start + width <= recording->length(); ++start) {
      const Values subsequence = recording->Read(start, width);
      if (std::ranges::any_of(subsequence.data, [](double v) { return std::isnan(v); })) continue;
      if (recording.get() == pattern.source && std::abs(start - pattern.source_start) < width) {
        continue;
      }
      all.emplace_back(reference::Distance(set.settings(), options.comparison, pattern.values,
                                           subsequence.view()),
                       recording->metadata().id, start);
    }
  }
  std::ranges::sort(all);
  std::vector<Found> taken;
  for (const Found& next : all) {
    if (taken.size() == options.k || std::get<0>(next) > options.max_distance) break;
    const auto overlaps = [&](const Found& other) {
      return std::get<1>(other) == std::get<1>(next) &&
             std::abs(std::get<2>(other) - std::get<2>(next)) < width;
    };
    if (std::ranges::none_of(taken, overlaps)) taken.push_back(next);
  }
  return taken;
}

// Appended in parts, with gaps, flat subsequences and spikes.
RecordingPtr AnyRecording(samples::Random& random, const std::string& id, samples::Shape shape,
                          int channels) {
  Recording recording({id}, channels, Clock::kNone);
  for (int part = random.Between(1, 3); part > 0; --part) {
    Values values = random.Draw(shape, random.Between(1, random.OneIn(4) ? 2500 : 300), channels);
    const auto anywhere = [&] {
      return values.data.begin() + random.Between(0, static_cast<int>(values.data.size()) - 1);
    };
    if (const auto from = anywhere(); random.OneIn(3)) {
      std::fill_n(from, std::min<ptrdiff_t>(60, values.data.end() - from), double{*from});
    }
    if (random.OneIn(4)) *anywhere() = std::pow(10, random.Between(1, 9));
    for (int gaps = random.Between(-3, 3); gaps > 0; --gaps) *anywhere() = kGap;
    recording = recording.Appended(values.view(), {}).value();
  }
  return std::make_shared<const Recording>(recording);
}

TEST(Find, EqualsBruteForceBitForBit) {
  ForEveryTarget(25, [](uint64_t seed) {
    samples::Random random(seed);
    const samples::Shape shape = random.AnyShape();
    const int channels = random.OneIn(4) ? 2 : 1;
    const auto normalize = static_cast<Normalize>(random.Between(0, 2));
    const RecordingSet set = SetOf(normalize, {AnyRecording(random, "b", shape, channels),
                                               AnyRecording(random, "a", shape, channels)});
    const int width = random.Between(1, 2) * random.Between(1, 35);
    Values values = random.Draw(shape, width, channels);
    Pattern pattern;
    if (const Recording& source = *set.recordings()[0];
        random.OneIn(3) && source.length() >= width) {
      pattern = {{}, &source, random.Between(0, static_cast<int>(source.length()) - width)};
      values = source.Read(pattern.source_start, width);
      std::ranges::replace_if(values.data, [](double v) { return std::isnan(v); }, 0);
    }
    pattern.values = values.view();
    SearchOptions options{random.AnyComparison(shape, normalize),
                          static_cast<size_t>(random.Between(1, random.OneIn(3) ? 200 : 8))};
    if (random.OneIn(8)) options.pruning = random.OneIn(2) ? Pruning::kNone : Pruning::kKeoghOnly;
    const std::vector<Found> expected = BruteForce(set, pattern, options);
    ASSERT_EQ(FindAll(set, pattern, options), expected);
    if (expected.empty()) return;
    options.k = SearchOptions::kEverything;
    options.max_distance = std::get<0>(expected.back());
    ASSERT_EQ(FindAll(set, pattern, options), BruteForce(set, pattern, options));
  });
}

SearchOptions Best(size_t k, const std::string& window) {
  return {samples::MakeComparison("dtw", window), k};
}

TEST(Find, TakesMatchesBestFirst) {
  const RecordingSet set = SetOf(Normalize::kNone, {Record("r", {{2, 4, 3, 2, 0, 1}})});
  EXPECT_THAT(FindAll(set, {Values{{0, 0}}.view()}, Best(2, "0")),
              ElementsAre(Found(1, "r", 4), Found(std::sqrt(13), "r", 2)));
}

TEST(Find, SpansNoGap) {
  const RecordingSet set = SetOf(Normalize::kNone, {Record("r", {{1, 2, kGap, 0, 1, 2, 1, 0}})});
  EXPECT_THAT(FindAll(set, {Values{{1, 2, 1}}.view()}, Best(9, "1")),
              ElementsAre(Found(0, "r", 4)));
  const Matches none = TryFind(set, {Values{std::vector(6, 1.0)}.view()}, Best(1, "1")).value()[0];
  EXPECT_TRUE(none.matches.empty());
  EXPECT_THAT(none.note, HasSubstr("gap-free"));
}

TEST(Find, SpansAppendsButNotRecordings) {
  const RecordingPtr first = Record("s1", {{9, 9, 1, 2}});
  const RecordingSet set = SetOf(Normalize::kNone, {first, Record("s2", {{1, 9, 1, 2, 1}})});
  const Values pattern{{1, 2, 1}};
  EXPECT_THAT(FindAll(set, {pattern.view()}, Best(1, "0")), ElementsAre(Found(0, "s2", 2)));
  const auto longer =
      std::make_shared<const Recording>(first->Appended(Values{{1}}.view(), {}).value());
  EXPECT_THAT(FindAll(set.With({longer}).value(), {pattern.view()}, Best(2, "0")),
              ElementsAre(Found(0, "s1", 2), Found(0, "s2", 2)));
}

TEST(Find, StatisticsDoNotDriftAfterASpike) {
  Values values = samples::Random(1).Draw(samples::Shape::kNoise, 5000);
  values.data[10] = values.data[4800] = 1e9;
  const RecordingSet set = SetOf(Normalize::kZ, {Record("r", values)});
  EXPECT_THAT(FindAll(set, {{std::span(values.data).subspan(4900, 32)}}, Best(1, "5%")),
              ElementsAre(Found(0, "r", 4900)));
}

TEST(Find, PrunesBesideGlitchesAndInFlatSubsequences) {
  samples::Random random(4);
  Values values = random.Draw(samples::Shape::kWalk, 12'000);
  for (size_t i = 500; i < values.data.size(); i += 1000) values.data[i] = 1e9;
  std::fill_n(&values.data[3000], 4000, 7.0);
  const RecordingSet set = SetOf(Normalize::kZ, {Record("r", values)});
  const Pattern pattern{{std::span(values.data).subspan(100, 48)}};
  EXPECT_EQ(FindAll(set, pattern, Best(3, "2")), BruteForce(set, pattern, Best(3, "2")));
  SearchStats stats = TryFind(set, pattern, Best(1, "2"), {}, 1).value()[0].stats;
  EXPECT_GT(stats.PrunedAt(Stage::kPaa), stats.candidates * 9 / 10);
}

TEST(Find, MeasuresFewSubsequencesForAsManyMatchesAsFit) {
  samples::Random random(5);
  const RecordingSet set =
      SetOf(Normalize::kZ, {Record("r", random.Draw(samples::Shape::kWalk, 10'000))});
  const Values pattern = random.Draw(samples::Shape::kWalk, 128);
  const SearchOptions all = Best(1000, "3");
  EXPECT_EQ(FindAll(set, {pattern.view()}, all), BruteForce(set, {pattern.view()}, all));
  const SearchStats stats = TryFind(set, {pattern.view()}, all).value()[0].stats;
  EXPECT_LT(stats.completed, stats.candidates / 5);
}

TEST(Find, PrunesARecordingThatDriftsTowardsThePattern) {
  Values ramp{std::vector<double>(400'000)};
  std::iota(ramp.data.begin(), ramp.data.end(), 0);
  const RecordingSet set = SetOf(Normalize::kNone, {Record("r", ramp)});
  Matches result = TryFind(set, {{std::span(ramp.data).last(32)}}, Best(1, "2"), {}, 1).value()[0];
  EXPECT_EQ(result.matches[0].start, 399'968);
  EXPECT_GT(result.stats.PrunedAt(Stage::kPaa), 350'000);
}

TEST(Find, KeepsToATimeRange) {
  const Values values{{1, 2, 0, 1, 2, 0, 1, 2}};
  const RecordingSet set =
      SetOf(Normalize::kNone, {Record("r", values, {10, 20, 30, 40, 50, 60, 70, 80})});
  const Values pattern{{1, 2}};
  SearchOptions copies = Best(9, "0");
  copies.max_distance = 0;
  EXPECT_THAT(FindAll(set, {pattern.view()}, copies, {11, 79}), ElementsAre(Found(0, "r", 3)));
  EXPECT_EQ(FindAll(set, {pattern.view()}, copies, {10, 80}).size(), 3);
  const RecordingSet untimed = SetOf(Normalize::kNone, {Record("r", values)});
  EXPECT_THAT(TryFind(untimed, {pattern.view()}, copies, {0, 1}).status().ToString(),
              HasSubstr("no times"));
}

}  // namespace
}  // namespace warpkin::core
