#include "server/db/compaction.h"

#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "server/db/items.h"
#include "tests/server/db/test_catalog.h"

namespace warpkin::server::db {
namespace {

constexpr int kLength = 2'000;

class CompactionTest : public CatalogTest {
 protected:
  // So that only the test compacts.
  CompactionTest() { catalog->upkeep().Stop(); }

  absl::Status PutWalks(int first, int count, int length = kLength) const {
    std::vector<core::SeriesPtr> batch;
    for (int i = first; i < first + count; ++i) {
      batch.push_back(
          std::make_shared<core::Series>(core::Series{{std::to_string(i)}, {Walk(length, i)}}));
    }
    return PutAll("c", batch);
  }

  // Deletes the first `of_twenty` in every twenty series below `end`.
  size_t DeleteSome(int end, int of_twenty) const {
    std::vector<std::string> ids;
    for (int i = 0; i < end; ++i) {
      if (i % 20 < of_twenty) ids.push_back(std::to_string(i));
    }
    return DeleteItems(*context, "c", {.ids = {ids.begin(), ids.end()}, .ignore_missing = true})
        .value();
  }

  core::Snapshot Series() const { return catalog->Find("c")->Current()->series(); }
};

TEST_F(CompactionTest, AFullServerTakesAWriteRightAfterADeleteAndStaysInItsBudget) {
  int count = 0;
  while (PutWalks(count, 100).ok()) count += 100;
  EXPECT_REFUSED(PutWalks(count, 100), kResourceExhausted, "memory budget");
  const auto deleted = static_cast<int>(DeleteSome(count, 9));
  ASSERT_OK(PutWalks(count, deleted * 9 / 10));
  EXPECT_LE(catalog->budget().Used(), kBudget + kBudget / 32);
  EXPECT_EQ(Series().size(), count - deleted + deleted * 9 / 10);
}

TEST_F(CompactionTest, FreesDeletedSeriesAndKeepsTheRestAndTheGraphs) {
  ASSERT_OK(PutWalks(0, 400, 64));
  const CollectionPtr collection = catalog->Find("c");
  ASSERT_OK(context->Compute(
      [&](core::Job& job) { return collection->Graphs().Obtain(Series(), {}, 5, {}, job); }));
  const size_t before = Series().MemoryBytes();
  const size_t deleted = DeleteSome(400, 9);
  const int64_t sequence = collection->Current()->sequence;
  ASSERT_OK(Compact(*catalog, {}));
  EXPECT_LT(Series().MemoryBytes(), before * 6 / 10);
  EXPECT_EQ(Series().size(), 400 - deleted);
  EXPECT_EQ(collection->Current()->sequence, sequence);
  while (!collection->Graphs().FindReady(Series(), {}, 5)) {
    ASSERT_EQ(collection->Describe().graphs.size(), 1);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

TEST_F(CompactionTest, WhatIsDeletedDuringARebuildStaysDeleted) {
  ASSERT_OK(PutWalks(0, 200, 16));
  DeleteSome(200, 2);
  const core::Snapshot part = Series().OnlySegment(0);
  const core::Snapshot compacted =
      context->Compute([&](core::Job& job) { return part.Compacted(job); }).value();
  DeleteSome(200, 4);
  const core::Snapshot next = Series().WithCompacted(part, compacted);
  EXPECT_LT(next.MemoryBytes(), Series().MemoryBytes());
  EXPECT_EQ(next.size(), 160);
  for (int i = 0; i < 200; ++i) {
    EXPECT_EQ(next.Find(std::to_string(i)), Series().Find(std::to_string(i))) << i;
  }
}

TEST_F(CompactionTest, MergesWhatManyWritesLeftOnceAndKeepsWhatChangedMeanwhile) {
  constexpr int kEach = 17'000;  // Too many for a write to merge with as many more.
  const auto put = [&](int first, int count, double last) {
    std::vector<core::SeriesPtr> batch;
    for (int i = first; i < first + count; ++i) {
      const core::Values values{{0, 1, last + 0.001 * (i % 1'000)}};
      batch.push_back(std::make_shared<core::Series>(core::Series{{std::to_string(i)}, values}));
    }
    return PutAll("c", batch);
  };
  for (int part = 0; part < 4; ++part) {
    EXPECT_TRUE(part == 0 || Series().WorthMerging().segments().empty());
    ASSERT_OK(put(part * kEach, kEach, 2));
  }
  const core::Snapshot part = Series().WorthMerging();
  ASSERT_EQ(part.segments().size(), 4);
  const core::Snapshot merged =
      context->Compute([&](core::Job& job) { return part.Compacted(job); }).value();
  DeleteSome(4 * kEach, 1);
  ASSERT_OK(put(0, 1, 3));
  const core::Snapshot before = Series();
  ASSERT_OK(Compact(*catalog, {}));
  for (const core::Snapshot& after : {before.WithCompacted(part, merged), Series()}) {
    EXPECT_EQ(after.segments().size(), 2);
    EXPECT_TRUE(after.WorthMerging().segments().empty());
    for (int i = 0; i < 4 * kEach; ++i) {
      ASSERT_EQ(after.Find(std::to_string(i)), before.Find(std::to_string(i))) << i;
    }
  }
}

}  // namespace
}  // namespace warpkin::server::db
