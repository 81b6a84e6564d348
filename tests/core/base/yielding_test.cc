// Work on a whole collection must notice an interruption. Each test interrupts a job before the
// work starts, so the work fails unless it never polls.
#include "core/base/yielding.h"

#include <chrono>
#include <functional>
#include <thread>

#include "core/eval/evaluation_plan.h"
#include "core/eval/scoring.h"
#include "core/eval/snn_control.h"
#include "core/index/metadata_index.h"
#include "core/index/selection.h"
#include "core/snn/graph_editor.h"
#include "tests/core/model.h"

namespace warpkin::core {
namespace {

class Yielding : public ModelTest {
 protected:
  template <class Work>
  bool Stops(const Work& work) {
    bool late = false;
    const auto interruption = [&] { return late ? absl::CancelledError("") : absl::OkStatus(); };
    return absl::IsCancelled(scheduler_.Run(interruption, [&](Job& job) {
      late = true;
      while (job.Poll().ok()) std::this_thread::sleep_for(std::chrono::microseconds(100));
      return work(job);
    }));
  }
};

TEST_F(Yielding, SortAgreesWithTheStandardOne) {
  for (const size_t size : {0, 1, 4'096, 4'097, 20'001}) {
    std::vector<std::string> items(size);
    for (std::string& item : items) item = std::to_string(Below(size));
    std::vector<std::string> expected = items;
    std::ranges::sort(expected);
    ASSERT_TRUE(Try([&](Job& job) { return Sort(std::span(items), std::less(), job); }).ok());
    EXPECT_EQ(items, expected);
  }
}

TEST_F(Yielding, SortsAndLoopsStopEarly) {
  std::vector<size_t> items(500'000);
  for (size_t& item : items) item = Below(items.size());
  size_t steps = 0;
  const auto less = [&](size_t a, size_t b) {
    ++steps;
    return a < b;
  };
  EXPECT_TRUE(Stops([&](Job& job) { return Sort(std::span(items), less, job); }));
  EXPECT_TRUE(
      Stops([&](Job& job) { return ForEachIndex(items.size(), job, [&](size_t) { ++steps; }); }));
  EXPECT_LT(steps, items.size() / 5);
}

TEST_F(Yielding, EveryPassOverACollectionStops) {
  AddRandom(600);
  const std::vector<SeriesPtr> all = samples::All(snapshot_);
  const Filter filter{Filter::TagIn{"n", {1.0}}};
  const Snapshot empty(snapshot_.settings());
  const ValuesView column = all[0]->values.view();
  SearchStats stats;
  const GraphPtr graph =
      Do([&](Job& job) { return Graph::Build(snapshot_, comparison(), 5, {}, stats, job); });
  const EvaluationPlan plan =
      Do([&](Job& job) { return PlanEvaluation(snapshot_, comparison(), {}, job); });
  const std::vector<std::function<absl::Status(Job&)>> passes = {
      [&](Job& job) { return Selection::Of(snapshot_, filter, job).status(); },
      [&](Job& job) { return snapshot_.List(filter, "", 1, job).status(); },
      [&](Job& job) { return snapshot_.All(job).status(); },
      [&](Job& job) { return snapshot_.ChangesSince(empty, job).status(); },
      [&](Job& job) { return snapshot_.Relabelled(all, job).status(); },
      [&](Job& job) { return MetadataIndex::Build(all, std::vector<int>(600), job).status(); },
      [&](Job& job) {
        return DistanceColumns::Create(snapshot_.settings(), comparison(), {&column, 1}, job)
            .status();
      },
      [&](Job& job) { return PlanEvaluation(snapshot_, comparison(), {}, job).status(); },
      [&](Job& job) { return Classes::Of(plan, job).status(); },
      [&](Job& job) { return ListTies::Count(*graph, 5, job).status(); },
      [&](Job& job) {
        return GraphEditor(*graph, empty, nullptr, stats, job).Relabel({.removed = all}).status();
      },
  };
  for (size_t i = 0; i < passes.size(); ++i) EXPECT_TRUE(Stops(passes[i])) << "pass " << i;
}

}  // namespace
}  // namespace warpkin::core
