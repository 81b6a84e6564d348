// What the cascade does only with many candidates, or under a penalty.
#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "core/subsequence/find.h"
#include "tests/core/every_target.h"
#include "tests/core/reference.h"
#include "tests/core/samples.h"

namespace warpkin::core {
namespace {

using samples::Shape;
using samples::Spelled;

TEST(Cascade, EqualsBruteForceUnderAnyPenalty) {
  ForEveryTarget(30, [](uint64_t seed) {
    samples::Random random(seed);
    const Shape shape = random.AnyShape();
    const auto normalize = static_cast<Normalize>(random.Between(0, 2));
    Comparison comparison = random.AnyComparison(shape, normalize);
    comparison.measure = Measure::Parse(std::array{"adtw", "msm", "twe"}[seed % 3]).value();
    if (random.OneIn(2)) comparison.window = Window::Full();
    const int length = random.Between(1, 40);
    const int spread = random.OneIn(3) ? 4 : 0;
    const int channels = random.OneIn(3) ? 2 : 1;
    const auto draw = [&] {
      return random.Draw(shape, length + random.Between(0, spread), channels);
    };
    std::vector<SeriesPtr> series(random.OneIn(4) ? 600 : 70);
    for (size_t i = 0; i < series.size(); ++i)
      series[i] = samples::MakeSeries(std::to_string(i), draw());
    const Snapshot snapshot =
        samples::Add(Snapshot({comparison, normalize, Lengths::kNative}), series);
    const Values values = draw();
    const SearchOptions options{.comparison = comparison, .k = random.OneIn(2) ? 1U : 12U};
    const Answer answer = samples::SearchOne(snapshot, {values.view()}, options);
    ASSERT_EQ(Spelled(answer.hits),
              Spelled(reference::Search(snapshot.settings(), series, {values.view()}, options)));
    ASSERT_EQ(Accounted(answer.stats), answer.stats.candidates);
  });
}

TEST(Cascade, APenaltyNarrowsAFullWindow) {
  const std::vector<SeriesPtr> series = samples::Drawn(Shape::kSeasonal, 300, 100);
  for (const char* measure : {"adtw", "msm", "twe"}) {
    const Settings settings{samples::MakeComparison(measure, "full")};
    const Snapshot snapshot = samples::Add(Snapshot(settings), series);
    const SearchStats stats =
        samples::SearchOne(snapshot, Query::Stored(*series[0]), {settings.comparison}).stats;
    EXPECT_LT(stats.cells_computed, stats.cells_full / 2) << measure;
  }
}

// Each recording has a threshold of its own, and an exact copy in one must not narrow the others.
TEST(Cascade, TheBandWidensWhenTheThresholdRises) {
  samples::Random random(3);
  std::vector<RecordingPtr> recordings(6);
  for (size_t i = 0; i < recordings.size(); ++i) {
    recordings[i] = samples::Record(std::to_string(i), random.Draw(Shape::kWalk, 2'500));
  }
  const RecordingSet set = RecordingSet({}).With(recordings).value();
  SearchOptions options{.comparison = samples::MakeComparison("adtw", "full"), .k = 6};
  options.comparison.parameters.Set("penalty", 0.01);
  for (const RecordingPtr& source : {recordings[0], recordings[3]}) {
    const Values values = source->Read(100, 24);
    const auto distances = [&](Pruning pruning) {
      options.pruning = pruning;
      const Pattern pattern{values.view()};
      const auto find = [&](Job& job) {
        return Find(set, {&pattern, 1}, options, {.spacing = Spacing::Points(1'000'000)}, job);
      };
      const Matches result = samples::WithJob(find).value()[0];
      std::vector<double> found(result.matches.size());
      std::ranges::transform(result.matches, found.begin(), &Match::distance);
      return found;
    };
    EXPECT_EQ(distances(Pruning::kCascade), distances(Pruning::kNone));
  }
}

TEST(Cascade, EqualsBruteForceWhereBoundsStepAside) {
  for (const Shape shape : {Shape::kNoise, Shape::kSeasonal}) {
    const std::vector<SeriesPtr> series = samples::Drawn(shape, 1'500, 32);
    const Snapshot snapshot = samples::Add(Snapshot(Settings()), series);
    const Query query = Query::Stored(*series[0]);
    for (const Measure measure : Measure::All()) {
      const SearchOptions options{.comparison = {measure, Window::Radius(6)}, .k = 3};
      const Answer answer = samples::SearchOne(snapshot, query, options);
      EXPECT_EQ(Spelled(answer.hits),
                Spelled(reference::Search(snapshot.settings(), series, query, options)))
          << measure.name();
      EXPECT_EQ(Accounted(answer.stats), answer.stats.candidates);
    }
  }
}

}  // namespace
}  // namespace warpkin::core
