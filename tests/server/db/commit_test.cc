#include <optional>
#include <thread>

#include "server/db/admin.h"
#include "server/db/items.h"
#include "server/db/settings_change.h"
#include "server/db/watch.h"
#include "tests/server/db/test_catalog.h"

namespace warpkin::server::db {
namespace {

using ::testing::ElementsAre;
using CommitTest = CatalogTest;

TEST_F(CommitTest, ListenersHearOfEachChangeOnceItIsVisible) {
  std::vector<std::string> heard;
  std::optional<CommitListeners::Subscription> subscription;
  subscription.emplace(catalog->listeners(), [&](const Commit& commit) {
    const std::string name(commit.collection);
    const absl::StatusOr<View> view = View::Open(*context, name);
    ASSERT_EQ(view.ok(), !commit.dropped);
    if (commit.dropped) return heard.push_back(name + " dropped");
    EXPECT_EQ(view->sequence(), commit.sequence);
    heard.push_back(name + " holds " + std::to_string(view->size()));
  });
  ASSERT_OK(Put("c", "a", {1}));
  ASSERT_OK(Put("c", "b", {2}));
  ASSERT_OK(Put("c", "b", {2}));
  EXPECT_REFUSED(Put("c", "b", {3}), kAlreadyExists, "stored already");
  ASSERT_OK(DeleteItems(*context, "c", {.ids = {"a"}}));
  ASSERT_OK(DeleteItems(*context, "c", {.ids = {"a"}, .ignore_missing = true}));
  ASSERT_OK(ChangeSettings(*context, "c", {{.window = core::Window::Full()}}));
  ASSERT_OK(DropCollection(*context, "c"));
  subscription.reset();
  ASSERT_OK(Put("c", "a", {1}));
  EXPECT_THAT(heard, ElementsAre("c holds 1", "c holds 2", "c holds 1", "c holds 1", "c dropped"));
}

TEST_F(CommitTest, ACollectionsCommitsAreHeardInOrderWhileManyWrite) {
  constexpr int kWriters = 8;
  constexpr int kWrites = 10;
  std::map<std::string, std::vector<int64_t>> heard;
  const CommitListeners::Subscription subscription(catalog->listeners(), [&](const Commit& commit) {
    heard[std::string(commit.collection)].push_back(commit.sequence);
  });
  std::vector<std::jthread> writers;
  for (int writer = 0; writer < kWriters; ++writer) {
    writers.emplace_back([this, writer] {
      for (int i = 0; i < kWrites; ++i) {
        EXPECT_OK(Put(i % 2 == 0 ? "a" : "b", std::to_string(writer * kWrites + i), {1}));
      }
    });
  }
  writers.clear();
  for (const char* name : {"a", "b"}) {
    const View view = View::Open(*context, name).value();
    EXPECT_EQ(view.size(), kWriters * kWrites / 2);
    EXPECT_EQ(heard[name].back(), view.sequence());
    EXPECT_EQ(std::ranges::adjacent_find(heard[name], std::greater_equal()), heard[name].end());
  }
}

TEST_F(CommitTest, AWatchEndsWhenSeriesReplaceRecordingsFromFormatOne) {
  ASSERT_OK(catalog->store().Write([](Transaction& change) {
    return change.CreateCollection("c", CollectionKind::kRecordings, {.channels = 1});
  }));
  Reopen();
  WatchSpec spec{.collection = "c", .patterns = {{{.values = {{1, 2, 3}}}}}};
  spec.options.max_distance = 1;
  const auto watch = Watch::Open(View::Open(*context, "c").value(), spec, {}, [] {}).value();
  ASSERT_OK(DropCollection(*context, "c"));
  ASSERT_OK(Put("c", "a", {1}));
  EXPECT_REFUSED(watch->Step(), kNotFound, "dropped while it was watched");
}

TEST_F(CommitTest, SequenceNumbersGoOnRisingAfterARestart) {
  const auto sequence = [&] { return View::Open(*context, "c")->sequence(); };
  ASSERT_OK(Put("c", "a", {1}));
  const int64_t first = sequence();
  ASSERT_OK(Put("c", "a", {1}));
  EXPECT_EQ(sequence(), first);
  Reopen();
  const int64_t loaded = sequence();
  EXPECT_GE(loaded, first);
  ASSERT_OK(Put("c", "b", {1}));
  EXPECT_GT(sequence(), loaded);
}

}  // namespace
}  // namespace warpkin::server::db
