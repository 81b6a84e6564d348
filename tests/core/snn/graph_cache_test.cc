#include "core/snn/graph_cache.h"

#include <atomic>
#include <deque>
#include <future>
#include <thread>

#include "tests/core/model.h"

namespace warpkin::core {
namespace {

class GraphCacheTest : public ModelTest {
 protected:
  GraphCacheTest() { AddRandom(200); }

  absl::StatusOr<ObtainedGraph> Obtain(size_t s, const Comparison& asked) {
    return Try([&](Job& job) { return cache_->Obtain(snapshot_, asked, s, {}, job); });
  }
  absl::StatusOr<ObtainedGraph> Obtain(size_t s) { return Obtain(s, comparison()); }

  // A collection whose graph takes far longer to build than any test waits.
  void MakeSlow() {
    Reset({.comparison = {.window = Window::Full()}});
    std::vector<SeriesPtr> series;
    for (int i = 0; i < 100; ++i) {
      std::vector<double> values(5'000);
      for (double& value : values) value = static_cast<double>(Below(1'000));
      series.push_back(MakeSeries(std::to_string(i), values));
    }
    Add(series);
  }

  // Starts a build and is interrupted as soon as it is under way.
  absl::Status GiveUp(Scheduler& scheduler, size_t s) {
    const auto obtain = [&](Job& job) {
      return cache_->Obtain(snapshot_, comparison(), s, {}, job);
    };
    return RunOn(
               scheduler, obtain,
               [&] { return builds_ > 0 ? absl::DeadlineExceededError("late") : absl::OkStatus(); })
        .status();
  }

  std::atomic<int> builds_ = 0;
  absl::Status room_;
  const GraphCache::MakeRoom make_room_ = [this](size_t) {
    ++builds_;
    return room_;
  };
  std::unique_ptr<GraphCache> cache_ = std::make_unique<GraphCache>(scheduler_, make_room_);
};

TEST_F(GraphCacheTest, OneGraphServesEverySmallerSize) {
  const ObtainedGraph first = Obtain(10).value();
  EXPECT_EQ(first.stats.candidates, 200 * 199);
  EXPECT_EQ(Obtain(4)->graph, first.graph);
  EXPECT_EQ(Obtain(4)->stats.candidates, 0);
  EXPECT_EQ(cache_->FindReady(snapshot_, comparison(), 10), first.graph);
  EXPECT_EQ(cache_->FindReady(snapshot_, comparison(), 11), nullptr);
  EXPECT_EQ(Obtain(11)->graph->s(), 11);
  const std::vector<GraphInfo> listed = cache_->List(snapshot_);
  ASSERT_EQ(listed.size(), 1);
  EXPECT_EQ(listed[0].s, 11);
  EXPECT_EQ(listed[0].memory_bytes, Graph::MemoryBytes(200, 11));
}

TEST_F(GraphCacheTest, AnotherNormalisationOfTheSameSeriesTakesANewBuild) {
  ASSERT_TRUE(Obtain(5).ok());
  Settings settings = snapshot_.settings();
  settings.normalize = Normalize::kCenter;
  const std::vector<SeriesPtr> all = Try([&](Job& job) { return snapshot_.All(job); }).value();
  Reset(settings);
  Add(all);
  EXPECT_EQ(Obtain(5)->stats.candidates, 200 * 199);
}

TEST_F(GraphCacheTest, EachCallerGetsTheGraphOfItsOwnSnapshot) {
  ASSERT_TRUE(Obtain(5).ok());
  const Snapshot earlier = snapshot_;
  Add({RandomSeries(1'000)});
  EXPECT_EQ(cache_->FindReady(snapshot_, comparison(), 5), nullptr);
  const ObtainedGraph caught_up = Obtain(3).value();
  EXPECT_EQ(caught_up.graph->snapshot().size(), 201);
  EXPECT_EQ(caught_up.graph->s(), 5);
  EXPECT_LT(caught_up.stats.candidates, 3 * 200);
  snapshot_ = earlier;
  EXPECT_EQ(Obtain(5)->graph->snapshot().size(), 200);
}

TEST_F(GraphCacheTest, RelabellingCostsNoSearch) {
  const GraphPtr before = Obtain(5)->graph;
  for (const size_t count : {3, 200}) {
    std::vector<SeriesPtr> changed = samples::All(snapshot_);
    changed.resize(count);
    for (SeriesPtr& series : changed) series = MakeSeries(series->id, series->values.data, "new");
    snapshot_ = Do([&](Job& job) { return snapshot_.Relabelled(changed, job); });
    const ObtainedGraph after = Obtain(5).value();
    EXPECT_EQ(after.stats.candidates, 0);
    for (const SeriesPtr& series : samples::All(snapshot_)) {
      const NodeId node = after.graph->NodeOf(*series);
      EXPECT_EQ(&after.graph->series(node), series.get());
      EXPECT_EQ(before->series(node).id, series->id);
      EXPECT_EQ(after.graph->neighbors(node).back().node, before->neighbors(node).back().node);
    }
  }
}

TEST_F(GraphCacheTest, RefusesABuildBeyondTheLimitButStillCatchesUp) {
  ASSERT_TRUE(Obtain(5).ok());
  std::deque<BackgroundWork::Ticket> others;
  while (others.size() < GraphCache::kMaxBuilds) others.emplace_back(scheduler_.background());
  EXPECT_TRUE(absl::IsResourceExhausted(Obtain(6).status()));
  Add({RandomSeries(1'000)});
  EXPECT_TRUE(Obtain(5).ok());
  others.pop_back();
  EXPECT_TRUE(Obtain(6).ok());
}

TEST_F(GraphCacheTest, ABuildWhoseTurnHasNotComeGoesOnForACaller) {
  BackgroundWork::Ticket other(scheduler_.background());
  ASSERT_TRUE(other.TakeTurn());
  EXPECT_FALSE(BackgroundWork::Ticket(scheduler_.background()).TakeTurn());
  GiveUp(scheduler_, 5).IgnoreError();
  EXPECT_TRUE(Obtain(5).ok());
  EXPECT_EQ(builds_, 1);
  EXPECT_EQ(cache_->EvictAll(), 1);
}

TEST_F(GraphCacheTest, CountsTheSegmentsThatOnlyAGraphKeeps) {
  ASSERT_TRUE(Obtain(5).ok());
  EXPECT_GT(cache_->List(Snapshot(Raw()))[0].memory_bytes, cache_->List(snapshot_)[0].memory_bytes);
}

TEST_F(GraphCacheTest, ConcurrentCallersShareOneBuild) {
  std::vector<std::future<GraphPtr>> callers(8);
  for (auto& caller : callers) {
    caller = std::async(std::launch::async, [&] { return Obtain(20)->graph; });
  }
  const GraphPtr graph = Obtain(20)->graph;
  for (auto& caller : callers) EXPECT_EQ(caller.get(), graph);
  EXPECT_EQ(builds_, 1);
}

TEST_F(GraphCacheTest, ABuildOutlivesItsCallerUntilItIsEvicted) {
  MakeSlow();
  EXPECT_TRUE(absl::IsDeadlineExceeded(GiveUp(scheduler_, 50)));
  auto waiter = std::async(std::launch::async, [&] { return Obtain(20).status(); });
  while (cache_->List(snapshot_).at(0).uses < 2) std::this_thread::yield();
  EXPECT_TRUE(cache_->List(snapshot_)[0].building);
  EXPECT_TRUE(cache_->Evict(comparison()));
  EXPECT_TRUE(absl::IsAborted(waiter.get()));
  EXPECT_EQ(builds_, 1);
  EXPECT_FALSE(cache_->Evict(comparison()));
}

TEST_F(GraphCacheTest, MayBeDestroyedByTheJobThatHoldsTheOnlySlot) {
  MakeSlow();
  Scheduler single(1);
  cache_ = std::make_unique<GraphCache>(single, make_room_);
  EXPECT_TRUE(absl::IsDeadlineExceeded(GiveUp(single, 50)));
  EXPECT_TRUE(RunOn(single, [&](Job&) {
                cache_.reset();
                return absl::OkStatus();
              }).ok());
}

TEST_F(GraphCacheTest, ARefusedBuildKeepsTheSmallerGraph) {
  const GraphPtr small = Obtain(5)->graph;
  room_ = absl::ResourceExhaustedError("full");
  EXPECT_EQ(Obtain(50).status(), room_);
  EXPECT_EQ(Obtain(5, {.window = Window::Full()}).status(), room_);
  EXPECT_EQ(Obtain(5)->graph, small);
  EXPECT_EQ(cache_->List(snapshot_).size(), 1);
  EXPECT_TRUE(absl::IsInvalidArgument(Obtain(201).status()));
}

TEST_F(GraphCacheTest, EvictsTheGraphUnusedTheLongest) {
  const auto at = [](size_t radius) {
    return Comparison{.window = Window::Radius(static_cast<int>(radius))};
  };
  for (size_t radius = 0; radius <= GraphCache::kMaxGraphs; ++radius) {
    ASSERT_TRUE(Obtain(2, at(radius)).ok());
    ASSERT_TRUE(Obtain(2, at(0)).ok());
  }
  const std::vector<GraphInfo> listed = cache_->List(snapshot_);
  ASSERT_EQ(listed.size(), GraphCache::kMaxGraphs);
  EXPECT_EQ(listed.front().comparison, at(2));
  EXPECT_EQ(listed.back().comparison, at(0));
}

}  // namespace
}  // namespace warpkin::core
