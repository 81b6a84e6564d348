#include "core/subsequence/watcher.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "tests/core/every_target.h"
#include "tests/core/model.h"
#include "tests/core/samples.h"
#include "tests/core/subsequence/distance_at.h"

namespace warpkin::core {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Report =
    std::tuple<int, int64_t, int, int64_t, double>;  // Leg, due, pattern, start, distance.

constexpr double kGap = NAN;

// The distance at every start; NaN where there is no candidate.
std::vector<double> Distances(const Recording& recording, const Values& pattern,
                              const Comparison& comparison, Normalize normalize) {
  const int length = pattern.length();
  std::vector<double> distances;
  for (int64_t start = 0; start + length <= recording.length(); ++start) {
    distances.push_back(
        DistanceAt({.normalize = normalize}, comparison, pattern.view(), recording, start));
  }
  return distances;
}

// The starts that the definition of a watch reports.
std::vector<int64_t> Reported(const std::vector<double>& profile, double limit, int64_t spacing) {
  std::vector<int64_t> reported;
  int64_t held = -1;
  for (int64_t start = 0; start < std::ssize(profile); ++start) {
    if (profile[start] <= limit && (held < 0 || profile[start] < profile[held])) held = start;
    if (held >= 0 && start >= held + spacing - 1) reported.push_back(std::exchange(held, -1));
  }
  return reported;
}

// Takes each track over up to `most` more points at a time, until all are at their ends.
std::vector<Report> WatchAll(const Watcher& watcher, const std::vector<RecordingPtr>& recordings,
                             int most, samples::Random& random) {
  std::vector<Track> tracks(recordings.size());
  std::vector<Report> reports;
  const auto advance = [&](Job& job) {
    std::vector<Leg> legs;
    bool more = false;
    for (size_t i = 0; i < tracks.size(); ++i) {
      const int64_t wanted = tracks[i].passed + random.Between(0, most);
      legs.push_back({recordings[i].get(), &tracks[i], std::min(wanted, recordings[i]->length())});
      more |= legs[i].until < recordings[i]->length();
    }
    const std::vector<Track> before = tracks;
    SearchStats stats;
    const std::vector<LegMatch> reported = watcher.Advance(legs, stats, job).value();
    for (const auto& [leg, match] : reported) {
      const int64_t due = watcher.DueAt(match);
      EXPECT_TRUE(before[leg].passed < due && due <= legs[leg].until);
      reports.emplace_back(leg, due, match.pattern, match.start, match.distance);
    }
    EXPECT_EQ(Accounted(stats), stats.candidates);
    return more;
  };
  samples::WithJob([&](Job& job) {
    while (advance(job)) {
    }
    return true;
  });
  StableSortBy(reports, [](const Report& report) { return std::get<0>(report); });
  return reports;
}

// With gaps, flat parts, and repeats that tie.
RecordingPtr AnyRecording(samples::Random& random, samples::Shape shape, int length, int channels) {
  Values values = random.Draw(shape, length, channels);
  const int size = static_cast<int>(values.data.size());
  if (random.OneIn(2)) {
    const int period = random.Between(1, 9);
    const int from = random.Between(period, std::max(period, size));
    for (int i = from; i < std::min(size, from + 70); ++i) values.data[i] = values.data[i - period];
  }
  for (int gaps = random.Between(-2, 2); gaps > 0; --gaps) {
    values.data[random.Between(0, size - 1)] = kGap;
  }
  return samples::Record("r", values);
}

// Of two lengths. Some are cut from `source`.
std::vector<WatchPattern> AnyPatterns(samples::Random& random, samples::Shape shape, size_t count,
                                      const Recording& source) {
  const std::vector<int> lengths = {random.Between(1, 24), random.Between(1, 24)};
  std::vector<WatchPattern> patterns(count);
  for (WatchPattern& pattern : patterns) {
    pattern.values = random.Draw(shape, lengths[random.Between(0, 1)], source.channels());
    if (!random.OneIn(3)) continue;
    const int start = random.Between(0, 15);
    pattern = {source.Read(start, pattern.values.length()), source.incarnation(), start};
    std::ranges::replace_if(pattern.values.data, [](double v) { return std::isnan(v); }, 0);
  }
  return patterns;
}

// `profiles` are shaped [recording][pattern].
std::vector<Report> ExpectedReports(const std::vector<RecordingPtr>& recordings,
                                    const std::vector<WatchPattern>& patterns,
                                    const std::vector<std::vector<double>>& profiles, double limit,
                                    Spacing spacing) {
  std::vector<Report> expected;
  for (int i = 0; i < std::ssize(profiles); ++i) {
    const auto [leg, pattern] = std::div(i, static_cast<int>(patterns.size()));
    const int length = patterns[pattern].values.length();
    const int64_t points = spacing.PointsFor(length);
    std::vector<double> profile = profiles[i];
    if (patterns[pattern].source_incarnation == recordings[leg]->incarnation()) {
      for (int64_t start = 0; start < std::ssize(profile); ++start) {
        if (std::abs(start - patterns[pattern].source_start) < points) profile[start] = NAN;
      }
    }
    for (const int64_t start : Reported(profile, limit, points)) {
      expected.emplace_back(leg, start + points - 1 + length, pattern, start, profiles[i][start]);
    }
  }
  std::ranges::sort(expected);
  return expected;
}

SearchOptions AnyOptions(samples::Random& random, uint64_t seed, samples::Shape shape,
                         Normalize normalize) {
  SearchOptions options{random.AnyComparison(shape, normalize)};
  // The band then follows the threshold, which rises between overlap groups.
  if (seed % 3 == 1) {
    options.comparison = samples::MakeComparison(seed % 2 == 0 ? "adtw" : "msm", "full");
  }
  if (random.OneIn(8)) options.pruning = random.OneIn(2) ? Pruning::kNone : Pruning::kKeoghOnly;
  return options;
}

TEST(Watcher, EqualsBruteForceBitForBitHoweverThePointsArrive) {
  ForEveryTarget(10, [](uint64_t seed) {
    samples::Random random(seed);
    const samples::Shape shape = random.AnyShape();
    const int channels = random.OneIn(4) ? 2 : 1;
    const auto normalize = static_cast<Normalize>(random.Between(0, 2));
    const bool many = random.OneIn(2);  // Enough recordings and patterns for an index.
    std::vector<RecordingPtr> recordings(many ? 12 : 2);
    for (RecordingPtr& recording : recordings) {
      recording = AnyRecording(random, shape, random.Between(40, many ? 90 : 600), channels);
    }
    const std::vector<WatchPattern> patterns =
        AnyPatterns(random, shape, many ? 8 : 3, *recordings[0]);
    SearchOptions options = AnyOptions(random, seed, shape, normalize);
    std::vector<std::vector<double>> profiles;
    for (const RecordingPtr& recording : recordings) {
      for (const WatchPattern& pattern : patterns) {
        profiles.push_back(Distances(*recording, pattern.values, options.comparison, normalize));
      }
    }

    for (const Spacing spacing : {Spacing(), Spacing::Points(random.Between(1, 6)),
                                  Spacing::Points(random.Between(7, 50))}) {
      const std::vector<double>& some = profiles[random.Between(0, 5)];
      const double limit = some[random.Between(0, static_cast<int>(some.size()) - 1)];
      options.max_distance = std::isnan(limit) ? 0 : limit;
      const std::vector<Report> expected =
          ExpectedReports(recordings, patterns, profiles, options.max_distance, spacing);
      const Watcher watcher(patterns, options, spacing, normalize);
      for (const int most : {2, 40, 5000}) {
        ASSERT_EQ(WatchAll(watcher, recordings, most, random), expected) << most << " at a time";
      }
    }
  });
}

class SmallWatch : public testing::Test {
 protected:
  // Reports the points within 5 of zero, by the rule, at a spacing of 3.
  std::vector<LegMatch> Advance(const Recording& recording) {
    const Leg leg{&recording, &track_, recording.length()};
    SearchStats stats;
    return samples::WithJob([&](Job& job) { return watcher_.Advance({&leg, 1}, stats, job); })
        .value();
  }

  std::vector<int64_t> Starts(const Values& values) {
    std::vector<int64_t> starts;
    for (const LegMatch& one : Advance(*samples::Record("r", values))) {
      starts.push_back(one.match.start);
    }
    return starts;
  }

  const Watcher watcher_{{{Values{{0}}}},
                         {.comparison = samples::MakeComparison("dtw", "0"), .max_distance = 5},
                         Spacing::Points(3),
                         Normalize::kNone};
  Track track_;
};

TEST_F(SmallWatch, FollowsEverNearerSubsequencesToTheLast) {
  EXPECT_THAT(Starts({{5, 9, 4, 9, 3, 9, 2, 9, 9}}), ElementsAre(6));
}

TEST_F(SmallWatch, KeepsTheFirstOfATieAndStartsAfreshBeyondItsReach) {
  EXPECT_THAT(Starts({{9, 1, 1, 1, 1, 1, 4, 3, 9, 9}}), ElementsAre(1, 4, 7));
}

TEST_F(SmallWatch, WaitsForTheLastStartThatClashesAndCountsGaps) {
  EXPECT_THAT(Starts({{1, kGap}}), IsEmpty());
  EXPECT_THAT(Starts({{1, kGap, kGap}}), ElementsAre(0));
  EXPECT_THAT(track_.held, IsEmpty());
}

TEST_F(SmallWatch, ReportsAHeldSubsequenceWhosePointsHaveExpired) {
  EXPECT_THAT(Advance(*samples::Record("r", {{9, 2}}, {10, 20})), IsEmpty());
  Recording later = *samples::Record("r", {{9, 2, 1, 9}}, {10, 20, 30, 40});
  later.Trim(3);
  const std::vector<LegMatch> reports = Advance(later);
  ASSERT_EQ(reports.size(), 1);
  EXPECT_EQ(reports[0].match, (WatchMatch{0, 1, 2, 20, 20}));
}

}  // namespace
}  // namespace warpkin::core
