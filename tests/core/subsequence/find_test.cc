#include "core/subsequence/find.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <set>
#include <tuple>

#include "core/subsequence/profile.h"
#include "gmock/gmock.h"
#include "tests/core/every_target.h"
#include "tests/core/reference.h"
#include "tests/core/samples.h"
#include "tests/core/subsequence/distance_at.h"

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
                                             const SearchOptions& options,
                                             const FindOptions& find_options = {},
                                             int threads = 2) {
  return samples::WithJob(
      [&](Job& job) { return Find(set, {&pattern, 1}, options, find_options, job); }, threads);
}

std::vector<Found> Spelled(const std::vector<Match>& matches) {
  std::vector<Found> found;
  found.reserve(matches.size());
  for (const Match& match : matches) {
    found.emplace_back(match.distance, match.recording->metadata().id, match.start);
  }
  return found;
}

std::vector<Found> FindAll(const RecordingSet& set, const Pattern& pattern,
                           const SearchOptions& options, const FindOptions& find_options = {}) {
  const Matches result = TryFind(set, pattern, options, find_options).value()[0];
  EXPECT_EQ(Accounted(result.stats), result.stats.candidates);
  return Spelled(result.matches);
}

// Every candidate, best first.
std::vector<Found> Ranking(const RecordingSet& set, const Pattern& pattern,
                           const Comparison& comparison, const FindOptions& find_options) {
  const int width = pattern.values.length();
  const int64_t spacing = find_options.spacing.PointsFor(width);
  const SearchRange& range = find_options.range;
  std::vector<Found> all;
  for (const RecordingPtr& recording : set.recordings()) {
    for (int64_t start = recording->first(); start + width <= recording->length(); ++start) {
      if (start < range.from_position.value_or(0)) continue;
      if (range.to_position && start + width - 1 > *range.to_position) continue;
      if (recording.get() == pattern.source && std::abs(start - pattern.source_start) < spacing) {
        continue;
      }
      const double distance =
          DistanceAt(set.settings(), comparison, pattern.values, *recording, start);
      if (!std::isnan(distance)) all.emplace_back(distance, recording->metadata().id, start);
    }
  }
  std::ranges::sort(all);
  return all;
}

struct Expected {
  std::vector<Found> matches;
  std::vector<Found> crowded_out;
};

Expected TakeBestFirst(const std::vector<Found>& ranking, const SearchOptions& options,
                       Spacing spacing, int width) {
  using Starts = std::set<std::pair<std::string, int64_t>>;
  Starts taken;
  Starts better;
  Expected expected;
  for (const auto& [distance, id, start] : ranking) {
    if (expected.matches.size() == options.k || distance > options.max_distance) break;
    const std::pair place(id, start);
    const auto any_within = [&place](const Starts& starts, int64_t radius) {
      return starts.lower_bound({place.first, place.second - radius}) !=
             starts.upper_bound({place.first, place.second + radius});
    };
    if (!any_within(taken, spacing.PointsFor(width) - 1)) {
      taken.insert(place);
      expected.matches.emplace_back(distance, id, start);
    } else if (!any_within(better, OccurrenceRadius(width))) {
      expected.crowded_out.emplace_back(distance, id, start);
    }
    better.insert(place);
  }
  return expected;
}

std::vector<Found> BruteForce(const RecordingSet& set, const Pattern& pattern,
                              const SearchOptions& options) {
  const std::vector<Found> ranking = Ranking(set, pattern, options.comparison, {});
  return TakeBestFirst(ranking, options, {}, pattern.values.length()).matches;
}

// Overwrites a part with values whose subsequences tie, or would but for rounding.
void AddTies(samples::Random& random, Values& values) {
  const int from = random.OneIn(2) ? 0 : random.Between(0, values.length() - 1);
  const int end = random.OneIn(2) ? values.length() : random.Between(from, values.length());
  const int period = random.Between(1, random.OneIn(2) ? 3 : 90);
  const double slope = std::array{0.0, 0.0, 1.0, 0.1, -0.0137}[random.Between(0, 4)];
  for (int channel = 0; channel < values.channels; ++channel) {
    if (channel > 0 && random.OneIn(4)) continue;
    double* const points = &values.data[channel * values.length() + from];
    for (int i = period; i < end - from; ++i)
      points[i] = points[i % period] + slope * std::div(i, period).quot;
  }
}

// Appended in parts, with gaps, ties and spikes. Its first points may have expired.
RecordingPtr AnyRecording(samples::Random& random, const std::string& id, samples::Shape shape,
                          int channels) {
  Recording recording({id}, channels, Clock::kNone,
                      {.first = random.OneIn(5) ? (int64_t{1} << 32U) - 100 : 0});
  for (int part = random.Between(1, 3); part > 0; --part) {
    Values values = random.Draw(shape, random.Between(1, random.OneIn(4) ? 2500 : 300), channels);
    const auto anywhere = [&] {
      return values.data.begin() + random.Between(0, static_cast<int>(values.data.size()) - 1);
    };
    if (const auto from = anywhere(); random.OneIn(3)) {
      std::fill_n(from, std::min<ptrdiff_t>(60, values.data.end() - from), double{*from});
    }
    if (random.OneIn(2)) AddTies(random, values);
    if (random.OneIn(4)) *anywhere() = std::pow(10, random.Between(1, 9));
    for (int gaps = random.Between(-3, 3); gaps > 0; --gaps) *anywhere() = kGap;
    recording = recording.Appended(values.view(), {}).value();
  }
  if (random.OneIn(5)) recording.Trim(recording.first() + random.Between(0, 100));
  return std::make_shared<const Recording>(recording);
}

Spacing AnySpacing(samples::Random& random) {
  const int kind = random.Between(0, 5);
  if (kind == 0) return {};
  if (kind == 1) return Spacing::Points(Amount::kMaxPoints);
  return Spacing::Points(random.Between(1, std::array{3, 40, 300, 4000}[kind - 2]));
}

// A range that has not expired in any recording.
SearchRange AnyRange(samples::Random& random, const RecordingSet& set) {
  int64_t first = 0;
  for (const RecordingPtr& recording : set.recordings())
    first = std::max(first, recording->first());
  SearchRange range;
  if (random.OneIn(6)) range.from_position = first + random.Between(0, 200);
  if (random.OneIn(6)) range.to_position = first + random.Between(200, 3000);
  return range;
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
    if (const Recording& source = *set.recordings()[0]; random.OneIn(3) && source.held() >= width) {
      const int offset = random.Between(0, static_cast<int>(source.held()) - width);
      pattern = {{}, &source, source.first() + offset};
      values = source.Read(pattern.source_start, width);
      std::ranges::replace_if(values.data, [](double v) { return std::isnan(v); }, 0);
    }
    if (random.OneIn(8)) std::ranges::fill(values.data, 2);
    pattern.values = values.view();
    SearchOptions options{random.AnyComparison(shape, normalize),
                          static_cast<size_t>(random.Between(1, random.OneIn(3) ? 200 : 8))};
    if (random.OneIn(8)) options.pruning = random.OneIn(2) ? Pruning::kNone : Pruning::kKeoghOnly;
    FindOptions find_options{AnyRange(random, set), AnySpacing(random)};
    const std::vector<Found> ranking = Ranking(set, pattern, options.comparison, find_options);
    Expected expected = TakeBestFirst(ranking, options, find_options.spacing, width);
    ASSERT_EQ(FindAll(set, pattern, options, find_options), expected.matches);
    if (ranking.empty()) return;

    if (random.OneIn(2)) options.k = SearchOptions::kEverything;
    const int any_rank = random.Between(0, static_cast<int>(ranking.size()) - 1);
    options.max_distance =
        std::get<0>(random.OneIn(2) ? expected.matches.back() : ranking[any_rank]);
    expected = TakeBestFirst(ranking, options, find_options.spacing, width);
    ASSERT_EQ(FindAll(set, pattern, options, find_options), expected.matches);
    find_options.lists_crowded_out = true;
    const Matches result = TryFind(set, pattern, options, find_options).value()[0];
    ASSERT_EQ(Spelled(result.matches), expected.matches);
    ASSERT_EQ(Spelled(result.crowded_out), expected.crowded_out);
  });
}

TEST(DistanceProfile, EqualsBruteForceBitForBit) {
  ForEveryTarget(8, [](uint64_t seed) {
    samples::Random random(seed);
    const samples::Shape shape = random.AnyShape();
    const int channels = random.OneIn(4) ? 2 : 1;
    const Settings settings{.normalize = static_cast<Normalize>(random.Between(0, 2))};
    const RecordingPtr recording = AnyRecording(random, "r", shape, channels);
    Values pattern = random.Draw(shape, random.Between(1, 40), channels);
    if (random.OneIn(5)) std::ranges::fill(pattern.data, 2);
    const Comparison comparison = random.AnyComparison(shape, settings.normalize);
    const PositionRange starts{recording->first() + random.Between(0, 9),
                               recording->length() - pattern.length() + 1};
    if (starts.end < starts.start) return;
    const auto measure = [&](Job& job) {
      return DistanceProfile(*recording, starts, pattern.view(), settings.normalize, comparison,
                             job);
    };
    const Profile profile = samples::WithJob(measure, 2).value();
    std::vector<double> expected;
    for (int64_t start = starts.start; start < starts.end; ++start) {
      expected.push_back(DistanceAt(settings, comparison, pattern.view(), *recording, start));
    }
    const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    ASSERT_TRUE(std::ranges::equal(profile.distances, expected, same));
    ASSERT_EQ(profile.stats.completed, profile.stats.candidates);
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
  EXPECT_THAT(none.note.text, HasSubstr("gap-free"));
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

// The lengths lie around whole vectors, and whole slices of the bound.
TEST(Find, BoundsInPlaceKeepASubsequenceAtTheLimit) {
  samples::Random random(8);
  for (const int width : {15, 16, 17, 63, 64, 65, 130}) {
    for (const Normalize normalize : {Normalize::kZ, Normalize::kNone}) {
      const int channels = random.Between(1, 3);
      const RecordingSet set =
          SetOf(normalize, {Record("r", random.Draw(samples::Shape::kWalk, 600, channels))});
      const Values pattern = random.Draw(samples::Shape::kWalk, width, channels);
      SearchOptions options = Best(1000, "2");
      std::vector<Found> expected = Ranking(set, {pattern.view()}, options.comparison, {});
      expected.resize(random.Between(1, 100));
      options.max_distance = std::get<0>(expected.back());
      const FindOptions every_start{.spacing = Spacing::Points(1)};
      EXPECT_EQ(FindAll(set, {pattern.view()}, options, every_start), expected) << width;
    }
  }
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

TEST(Find, PrunesAtASpacingThatLeavesFewerMatchesThanAsked) {
  samples::Random random(6);
  const RecordingSet set =
      SetOf(Normalize::kZ, {Record("r", random.Draw(samples::Shape::kWalk, 200'000))});
  const Values pattern = random.Draw(samples::Shape::kWalk, 64);
  const FindOptions one_each{.spacing = Spacing::Points(1'000'000)};
  Matches result = TryFind(set, {pattern.view()}, Best(10, "3"), one_each, 1).value()[0];
  EXPECT_EQ(result.matches.size(), 1);
  EXPECT_GT(result.stats.PrunedAt(Stage::kPaa), 180'000);
}

TEST(Find, MeasuresFewOfManyTiedSubsequences) {
  constexpr int kWidth = 32;
  const Values shape = samples::Random(7).Draw(samples::Shape::kWalk, kWidth);
  const Values flat{std::vector(kWidth, 3.0)};
  const std::array<std::function<double(int)>, 5> kinds = {
      [](int) { return 5.0; }, [](int i) { return i; }, [](int i) { return 3 + 0.0137 * i; },
      [](int i) { return i % 7 * 0.3; },
      [](int i) { return i % 5000 < 200 ? std::sin(i) : std::floor(i / 5000.0); }};
  for (const auto& kind : kinds) {
    Values values;
    for (int i = 0; i < 200'000; ++i) values.data.push_back(kind(i));
    const RecordingSet set = SetOf(Normalize::kZ, {Record("r", values)});
    for (const ValuesView pattern : {shape.view(), flat.view()}) {
      const SearchStats stats = TryFind(set, {pattern}, Best(5, "2"), {}, 1).value()[0].stats;
      EXPECT_LT(stats.cells_computed, stats.candidates * kWidth / 4) << values.data[9];
    }
  }
}

TEST(Find, RefusesARangeThatHasExpired) {
  Recording recording = *Record("r", {{1, 2, 3, 4, 5, 6}}, {10, 20, 30, 40, 50, 60});
  recording.Trim(2);
  const auto code = [&](const SearchRange& range) {
    return PointsWithin(recording, range).status().code();
  };
  for (const SearchRange& range :
       {SearchRange{.from_position = 1}, SearchRange{.to_position = 1},
        SearchRange{.times = {.from = 20}}, SearchRange{.times = {.to = 20}}}) {
    EXPECT_EQ(code(range), absl::StatusCode::kOutOfRange);
  }
  for (const SearchRange& range :
       {SearchRange{}, SearchRange{.from_position = 2}, SearchRange{.to_position = 2},
        SearchRange{.times = {.from = 21}}, SearchRange{.times = {.to = 30}}}) {
    EXPECT_EQ(code(range), absl::StatusCode::kOk);
  }
}

TEST(Find, KeepsToATimeRange) {
  const Values values{{1, 2, 0, 1, 2, 0, 1, 2}};
  const RecordingSet set =
      SetOf(Normalize::kNone, {Record("r", values, {10, 20, 30, 40, 50, 60, 70, 80})});
  const Values pattern{{1, 2}};
  SearchOptions copies = Best(9, "0");
  copies.max_distance = 0;
  EXPECT_THAT(FindAll(set, {pattern.view()}, copies, {{{11, 79}}}), ElementsAre(Found(0, "r", 3)));
  EXPECT_EQ(FindAll(set, {pattern.view()}, copies, {{{10, 80}}}).size(), 3);
  const RecordingSet untimed = SetOf(Normalize::kNone, {Record("r", values)});
  EXPECT_THAT(TryFind(untimed, {pattern.view()}, copies, {{{0, 1}}}).status().ToString(),
              HasSubstr("no times"));
}

}  // namespace
}  // namespace warpkin::core
