#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "core/kernel/adjacent.h"
#include "gtest/gtest.h"
#include "tests/core/every_target.h"
#include "tests/core/mining/brute_force.h"
#include "tests/core/reference.h"
#include "tests/core/world.h"

namespace warpkin::core {
namespace {

using brute_force::List;
using brute_force::Spelled;
using brute_force::Table;
using samples::WithJob;

// Random settings and options, and recordings with gaps, flat stretches and repeats.
struct RecordedWorld : World {
  explicit RecordedWorld(uint64_t seed) : World(seed) {
    length = random.OneIn(2) ? random.Between(48, 150) : random.Between(2, 20);
    options = {.comparison = random.AnyComparison(shape, settings.normalize),
               .k = static_cast<size_t>(random.OneIn(6) ? 30 : random.Between(1, 4)),
               .length = length};
    if (length > 20) options.comparison.window = Window::Radius(random.Between(0, 6));
    if (random.OneIn(2)) options.spacing = Spacing::Points(random.Between(1, 2 * length));
    if (random.OneIn(4)) options.filter = Labelled("x");
    if (random.OneIn(5)) options.range = AnyRange();
  }

  static Filter Labelled(const std::string& label) { return {Filter::LabelIn{{label}}}; }

  SearchRange AnyRange() {
    return {.from_position = random.Between(0, 30),
            .to_position = length + random.Between(30, 200)};
  }

  void Disturb(Values& values) {
    const int size = values.length();
    const int count = random.Between(1, std::min(size, length + 8));
    const int from = random.Between(0, size - count);
    const int to = random.Between(0, size - count);
    const int kind = random.Between(0, 3);
    for (int channel = 0; channel < channels; ++channel) {
      double* const points = &values.data[static_cast<size_t>(channel) * size];
      if (kind == 0 && random.OneIn(channels)) points[to] = NAN;
      if (kind == 1 && !random.OneIn(5)) std::fill_n(points + to, count, points[to]);
      for (int i = 0; kind >= 2 && i < count; ++i) {
        points[to + i] = points[from + i] * (kind == 2 ? 1 : 1 + 0.01 * random.Normal());
      }
    }
  }

  RecordingSet DrawSet(int starts = 240) {
    std::vector<RecordingPtr> recordings;
    const int count = random.OneIn(2) ? 1 : random.Between(2, 7);
    for (int i = 0; i < count; ++i) {
      const int size = length + random.Between(starts / count / 2, starts / count);
      Values values = random.Draw(shape, i == 3 ? length - 1 : size, channels);
      for (int left = random.Between(0, 3); left > 0; --left) Disturb(values);
      const Metadata metadata{.id = std::to_string(7 * i), .label = i % 3 == 1 ? "y" : "x"};
      recordings.push_back(std::make_shared<const Recording>(
          samples::Record(metadata.id, values)->WithMetadata(metadata)));
    }
    return RecordingSet(settings).With(recordings).value();
  }

  Snapshot DrawSnapshot(int count) {
    std::vector<SeriesPtr> series;
    for (int i = 0; i < count; ++i) {
      const Values values =
          i > 0 && random.OneIn(20) ? series[random.Between(0, i - 1)]->values : Draw();
      series.push_back(samples::MakeSeries(std::to_string(i), values, i % 3 == 1 ? "y" : "x"));
    }
    return samples::Add(Snapshot(settings), series);
  }

  // Turns to options for series.
  void ForSeries() {
    length = random.Between(1, 16);
    options = {.comparison = AnyComparison(), .k = options.k, .filter = options.filter};
  }

  MotifOptions AnyMotifOptions() {
    MotifOptions all{options};
    if (random.OneIn(3)) all.occurrences = random.Between(1, 4);
    if (random.OneIn(2)) all.occurrence_radius = random.Between(0, 30);
    return all;
  }

  AnomalyOptions AnyAnomalyOptions() {
    AnomalyOptions all{options};
    if (random.OneIn(3)) all.neighbor = random.Between(2, 3);
    if (random.OneIn(3)) all.reference = Reference();
    if (all.reference && random.OneIn(2)) all.reference->filter = Labelled("x");
    return all;
  }

  DiscoveryOptions options;
};

template <class Collection>
void ExpectMotifs(const Collection& collection, const brute_force::Listed& listed,
                  const MotifOptions& options, int threads) {
  const auto found =
      WithJob([&](Job& job) { return FindMotifs(collection, options, job); }, threads);
  if (listed.items.empty() && options.length > 0) {
    EXPECT_EQ(found.status().code(), absl::StatusCode::kFailedPrecondition);
    return;
  }
  ASSERT_TRUE(found.ok()) << found.status();
  const Table table(collection.settings(), options, listed, listed);
  EXPECT_EQ(Spelled(found->motifs), Spelled(table.Motifs(options)))
      << options.comparison.measure.name();
  EXPECT_EQ(found->stats.candidates, Accounted(found->stats));
}

template <class Collection>
void ExpectAnomalies(const Collection& collection, const Settings& settings,
                     const brute_force::Listed& listed, const brute_force::Listed& neighbors,
                     const AnomalyOptions& options, int threads) {
  const auto found =
      WithJob([&](Job& job) { return FindAnomalies(collection, options, job); }, threads);
  if (listed.items.empty() || neighbors.items.empty()) {
    EXPECT_EQ(found.status().code(), absl::StatusCode::kFailedPrecondition);
    return;
  }
  ASSERT_TRUE(found.ok()) << found.status();
  const Table table(settings, options, listed, neighbors);
  EXPECT_EQ(Spelled(found->anomalies), Spelled(table.Anomalies(options)))
      << options.comparison.measure.name();
  EXPECT_EQ(found->items, listed.items.size());
  EXPECT_EQ(found->stats.candidates, Accounted(found->stats));
}

TEST(DiscoveryProperty, MotifsOfRecordingsEqualBruteForce) {
  ForEveryTarget(25, [](uint64_t seed) {
    RecordedWorld world(seed);
    const RecordingSet set = world.DrawSet();
    const MotifOptions options = world.AnyMotifOptions();
    ExpectMotifs(set, List(set, options.filter, options.range, options.length), options,
                 world.random.Between(1, 3));
  });
}

TEST(DiscoveryProperty, AnomaliesOfRecordingsEqualBruteForce) {
  ForEveryTarget(20, [](uint64_t seed) {
    RecordedWorld world(seed);
    const RecordingSet set = world.DrawSet();
    world.settings.normalize = world.random.OneIn(2) ? Normalize::kZ : world.settings.normalize;
    const RecordingSet other = world.DrawSet();
    AnomalyOptions options = world.AnyAnomalyOptions();
    Reference normal{.filter = options.filter, .range = options.range};
    if (options.reference) {
      if (world.random.OneIn(2)) options.reference->recordings = &other;
      if (world.random.OneIn(2)) options.reference->range = world.AnyRange();
      normal = *options.reference;
    }
    const RecordingSet& whole = normal.recordings != nullptr ? other : set;
    ExpectAnomalies(set, whole.settings(), List(set, options.filter, options.range, options.length),
                    List(whole, normal.filter, normal.range, options.length), options,
                    world.random.Between(1, 3));
  });
}

// Enough items for several sweeps' worth of blocks, scans in parts, and more than one box of boxes.
TEST(DiscoveryProperty, LongRecordingsEqualBruteForce) {
  ForEveryTarget(1, [](uint64_t seed) {
    RecordedWorld world(seed + 1'000);
    world.length = 8;
    world.options = {.comparison = world.options.comparison, .k = 3, .length = world.length};
    const RecordingSet set = world.DrawSet(1'600);
    const brute_force::Listed listed = List(set, {}, {}, world.length);
    ExpectMotifs(set, listed, {world.options}, 2);
    ExpectAnomalies(set, set.settings(), listed, listed, {world.options}, 2);
  });
}

TEST(DiscoveryProperty, MotifsOfSeriesEqualBruteForce) {
  ForEveryTarget(10, [](uint64_t seed) {
    RecordedWorld world(seed);
    world.ForSeries();
    const Snapshot snapshot = world.DrawSnapshot(world.random.Between(1, 120));
    const MotifOptions options = world.AnyMotifOptions();
    ExpectMotifs(snapshot, List(snapshot, options.filter), options, world.random.Between(1, 3));
  });
}

TEST(DiscoveryProperty, AnomaliesOfSeriesEqualBruteForce) {
  ForEveryTarget(8, [](uint64_t seed) {
    RecordedWorld world(seed);
    world.ForSeries();
    // The large ones are searched through samples.
    const Snapshot snapshot =
        world.DrawSnapshot(seed % 8 == 0 ? 1'100 : world.random.Between(1, 80));
    const Snapshot other = world.DrawSnapshot(world.random.Between(1, 80));
    AnomalyOptions options = world.AnyAnomalyOptions();
    const bool elsewhere = options.reference && world.random.OneIn(2);
    if (elsewhere) options.reference->snapshot = &other;
    const Snapshot& whole = elsewhere ? other : snapshot;
    ExpectAnomalies(snapshot, whole.settings(), List(snapshot, options.filter),
                    List(whole, options.reference ? options.reference->filter : options.filter),
                    options, world.random.Between(1, 3));
  });
}

TEST(DiscoveryProperty, AdjacentDistancesHaveTheBitsOfASearch) {
  ForEveryTarget(60, [](uint64_t seed) {
    RecordedWorld world(seed);
    world.settings.lengths = Lengths::kNative;
    const int length = world.random.Between(2, 40);
    const Comparison comparison = world.random.AnyComparison(world.shape, world.settings.normalize);
    std::array<RecordingPtr, 2> recordings;
    std::array<AdjacentSubsequences, 2> sides;
    for (size_t side = 0; side < 2; ++side) {
      Values values = world.random.Draw(world.shape, length + kAdjacentCount - 1, world.channels);
      if (world.random.OneIn(4)) std::fill_n(values.data.begin() + 3, length + 2, values.data[0]);
      sides[side].Prepare(values.view(), length, world.settings.normalize);
      recordings[side] = samples::Record("r", values);
    }
    WithJob([&](Job& job) {
      std::array<double, kAdjacentCount> distances;
      AlignedArray<double> scratch;
      EXPECT_TRUE(AdjacentDistances(comparison, sides[0], sides[1], distances, scratch, job).ok());
      for (int i = 0; i < kAdjacentCount; ++i) {
        const Values a = recordings[0]->Read(i, length);
        const Values b = recordings[1]->Read(i, length);
        EXPECT_EQ(distances[i],
                  Distance(world.settings, comparison, a.view(), b.view(), job).value())
            << comparison.measure.name();
        if (i > 0) continue;
        const double plain = reference::Distance(world.settings, comparison, a.view(), b.view());
        EXPECT_NEAR(distances[i], plain, 1e-9 * plain + 1e-12);
      }
      return 0;
    });
  });
}

}  // namespace
}  // namespace warpkin::core
