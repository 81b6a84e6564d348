#include "core/index/snapshot.h"

#include "core/index/segment.h"
#include "gmock/gmock.h"
#include "tests/core/samples.h"

namespace warpkin::core {
namespace {

using samples::Add;
using samples::MakeSeries;
using samples::WithJob;
using testing::ElementsAre;
using testing::UnorderedElementsAre;

Snapshot Remove(const Snapshot& snapshot, const std::vector<std::string>& ids) {
  return WithJob([&](Job& job) { return snapshot.Without(ids, job); }).value();
}

TEST(Snapshot, TheFirstWriteSettlesTheShape) {
  const Snapshot snapshot =
      Add(Snapshot({}), {MakeSeries("a", {{1, 2}}), MakeSeries("b", {{1, 2, 3}})});
  EXPECT_EQ(snapshot.settings().length, 3);
  EXPECT_EQ(Add(snapshot, {MakeSeries("c", {{1, 2, 3, 4}})}).settings().length, 3);
  const auto other =
      WithJob([&](Job& job) { return snapshot.With({MakeSeries("c", {{1, 2}, 2})}, job); });
  EXPECT_THAT(other.status().ToString(), testing::HasSubstr("\"c\" has 2 channels"));
}

TEST(Snapshot, ChangesLeaveEarlierVersionsAloneAndCanBeListed) {
  const SeriesPtr a = MakeSeries("a", {{1}});
  const SeriesPtr b = MakeSeries("b", {{2}});
  const SeriesPtr c = MakeSeries("c", {{3}});
  const SeriesPtr new_b = MakeSeries("b", {{4}});
  const Snapshot before = Add(Snapshot({}), {c, a, b});
  const Snapshot after = Remove(Add(before, {new_b}), {"a", "absent"});
  EXPECT_THAT(samples::All(before), ElementsAre(a, b, c));
  EXPECT_THAT(samples::All(after), ElementsAre(new_b, c));
  EXPECT_EQ(after.Find("a"), nullptr);
  EXPECT_EQ(after.Find("b"), new_b);
  const Snapshot::Changes changes =
      WithJob([&](Job& job) { return after.ChangesSince(before, job); }).value();
  EXPECT_THAT(changes.removed, UnorderedElementsAre(a, b));
  EXPECT_THAT(changes.added, ElementsAre(new_b));
}

TEST(Snapshot, ListsInIdOrderWhereverTheIdsDiffer) {
  for (const std::string prefix : {"", "a long common start/"}) {
    std::vector<SeriesPtr> series;
    for (const char* middle : {"é", "z", "", "same for a while/", "same for a while."}) {
      for (int i = 120; i > 0; i -= 7) {
        series.push_back(MakeSeries(prefix + middle + std::to_string(i), {{0, 1, 1.0 * (i % 5)}}));
      }
    }
    const Snapshot snapshot = Add(Snapshot({}), series);
    std::ranges::sort(series, IdLess, &Series::id);
    EXPECT_EQ(samples::All(snapshot), series);
    for (const SeriesPtr& one : series) EXPECT_EQ(snapshot.Find(one->id), one);
  }
}

TEST(Snapshot, SingleWritesLeaveFewSegmentsAndDeletesFreeMemory) {
  Snapshot snapshot({});
  std::vector<std::string> ids;
  for (int i = 0; i < 500; ++i) {
    ids.push_back(std::to_string(i));
    snapshot =
        Add(snapshot, {MakeSeries(ids.back(), {{0, 1, 1.0 * i}}, i % 2 == 0 ? "even" : "odd")});
    ASSERT_LE(snapshot.segments().size(), 9);
  }
  const auto list = [&](Job& job) {
    return snapshot.List({Filter::LabelIn{{"odd"}}}, "97", 2, job);
  };
  EXPECT_THAT(WithJob(list).value(), ElementsAre(snapshot.Find("99"), snapshot.Find("101")));
  ids.resize(480);
  EXPECT_LT(Remove(snapshot, ids).MemoryBytes(), snapshot.MemoryBytes() / 4);
}

TEST(Snapshot, RelabellingManySeriesKeepsTheIndexOfTheirValues) {
  std::vector<SeriesPtr> series(200);
  for (size_t i = 0; i < series.size(); ++i) {
    series[i] = MakeSeries(std::to_string(i), {{0, 1, static_cast<double>(i % 2)}}, "old");
  }
  const Snapshot before = Add(Snapshot({}), series);
  const auto with_label = [](const Snapshot& snapshot, const char* label) {
    const Filter filter{Filter::LabelIn{{label}}};
    return WithJob([&](Job& job) { return snapshot.List(filter, "", 1'000, job); }).value();
  };
  for (const size_t count : {1, 199}) {
    std::vector<SeriesPtr> changed(count);
    for (size_t i = 0; i < count; ++i)
      changed[i] = MakeSeries(series[i]->id, series[i]->values, "new");
    const Snapshot after =
        WithJob([&](Job& job) { return before.Relabelled(changed, job); }).value();
    EXPECT_EQ(with_label(after, "new"), changed);
    EXPECT_EQ(with_label(after, "old").size(), series.size() - count);
    EXPECT_EQ(after.segments().size(), count == 1 ? 2 : 1);
    EXPECT_EQ(after.segments()[0].segment->rows().values,
              before.segments()[0].segment->rows().values);
  }
  EXPECT_EQ(with_label(before, "old"), series);
}

}  // namespace
}  // namespace warpkin::core
