#include "core/eval/tune.h"

#include <set>
#include <utility>

#include "gtest/gtest.h"
#include "tests/core/reference.h"
#include "tests/core/samples.h"

namespace warpkin::core {
namespace {

using samples::MakeSeries;

absl::StatusOr<Tuning> Tune(const Snapshot& snapshot, const std::vector<SeriesPtr>& queries) {
  return samples::WithJob(
      [&](Job& job) {
        return TuneWindow(snapshot, snapshot.settings().comparison, queries, {}, job);
      },
      2);
}

TEST(Tune, EqualsLeaveOneOutAtEveryWindow) {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    samples::Random random(seed);
    const samples::Shape shape = random.AnyShape();
    Settings settings{random.AnyComparison(shape, Normalize::kZ)};
    if (!settings.comparison.measure.takes_window()) settings.comparison.measure = Measure();
    settings.lengths = seed % 3 == 0 ? Lengths::kNative : Lengths::kResample;
    std::vector<SeriesPtr> labelled;
    for (int i = 0; i < 12; ++i) {
      labelled.push_back(MakeSeries(std::to_string(i), random.Draw(shape, random.Between(14, 22)),
                                    i == 0 ? "alone" : std::to_string(i % 3)));
    }
    std::vector<SeriesPtr> all = labelled;
    all.push_back(MakeSeries("unlabelled", labelled[1]->values));
    const Snapshot snapshot = samples::Add(Snapshot(settings), all);

    const Tuning tuning = Tune(snapshot, labelled).value();
    std::set<std::pair<size_t, int>> scored;  // Errors and percentages.
    for (int percent = 0; percent <= 100; ++percent) {
      SearchOptions options{settings.comparison, SearchOptions::kEverything};
      options.comparison.window = Window::Percent(percent);
      ErrorTally expected;
      for (const SeriesPtr& query : labelled) {
        auto hits =
            reference::Search(snapshot.settings(), labelled, Query::Stored(*query), options);
        std::erase_if(hits,
                      [least = hits[0].distance](const Hit& hit) { return hit.distance > least; });
        const auto own = [&](const Hit& hit) { return hit.series->label == query->label; };
        const auto own_count = static_cast<size_t>(std::ranges::count_if(hits, own));
        expected.Add(Outcome::OfNearest(!own(hits[0]), own_count, hits.size() - own_count));
      }
      ASSERT_EQ(tuning.curve[percent].leave_one_out, expected) << percent << "%";
      ASSERT_GT(tuning.curve[percent].cell_share, 0);
      if (expected.Check(settings.comparison).ok()) scored.emplace(expected.errors(), percent);
    }
    EXPECT_EQ(tuning.BestPercent(settings.comparison).value_or(-1),
              scored.empty() ? -1 : scored.begin()->second);
  }
}

TEST(Tune, RefusesWhatCannotBeTuned) {
  const SeriesPtr a = MakeSeries("a", {{1, 2}}, "x");
  const SeriesPtr b = MakeSeries("b", {{2, 1}});
  const Snapshot one_labelled = samples::Add(Snapshot({}), {a, b});
  EXPECT_TRUE(absl::IsFailedPrecondition(Tune(one_labelled, {a}).status()));
  EXPECT_TRUE(absl::IsFailedPrecondition(Tune(one_labelled, {}).status()));
  const Snapshot lock_step =
      samples::Add(Snapshot({samples::MakeComparison("euclidean", "0")}), {a});
  EXPECT_TRUE(absl::IsInvalidArgument(Tune(lock_step, {a}).status()));
}

}  // namespace
}  // namespace warpkin::core
