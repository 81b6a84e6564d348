// A node between its catalog and a real PostgreSQL, without a server around it.
#include <atomic>
#include <future>
#include <thread>

#include "common/stopwatch.h"
#include "server/db/admin.h"
#include "server/db/items.h"
#include "server/db/start_node.h"
#include "server/store/postgres/postgres_store.h"
#include "tests/server/db/run_together.h"
#include "tests/server/db/test_catalog.h"
#include "tests/server/store/postgres/database.h"

namespace warpkin::server {
namespace {

bool Eventually(const std::function<bool()>& holds) {
  for (const Stopwatch waited; !holds();) {
    if (waited.Seconds() > 60) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

struct TestNode {
  explicit TestNode(const TestDatabase& database, ShardNumber shard = {}, size_t budget = 64 << 20)
      : catalog(OpenPostgresStore(database.url()).value(), 1, budget),
        node(db::StartNode(catalog, static_cast<SharedStore&>(catalog.store()), shard)) {}

  CollectionHead Head() { return node->ReadHead(context, "c").value(); }
  absl::StatusOr<db::Part> At(const CollectionHead& head) {
    return node->PartAt(context, "c", head.version);
  }
  absl::Status Put(const std::string& id, size_t length = 3,
                   const core::Interruption& stop = absl::OkStatus) {
    const core::Series series{{id}, {std::vector<double>(length, 1)}};
    return PutRaw(catalog, "c", {std::make_shared<core::Series>(series)}, stop);
  }

  db::Catalog catalog;
  std::unique_ptr<db::Node> node;
  db::Context context{catalog, absl::OkStatus};
};

class NodeTest : public testing::Test {
 protected:
  NodeTest() { EXPECT_OK(writer.catalog.Load({})); }

  TestDatabase database;
  TestNode writer{database};
};

TEST_F(NodeTest, ShardsAnswerAtExactlyTheVersionThatIsAsked) {
  std::vector<CollectionHead> heads;
  for (int i = 0; i < 12; ++i) {
    ASSERT_OK(writer.Put(std::to_string(i)));
    heads.push_back(writer.Head());
  }
  ASSERT_OK(db::DeleteItems(writer.context, "c", {.ids = {"0", "1", "2"}}));
  heads.push_back(writer.Head());
  TestNode left(database, {0, 2});
  TestNode right(database, {1, 2});
  ASSERT_OK(right.catalog.Load({}));  // One is ahead of each version, and the other behind.
  for (const CollectionHead& head : heads) {
    const db::VersionPtr a = left.At(head).value().version;
    const db::VersionPtr b = right.At(head).value().version;
    EXPECT_EQ(a->size() + b->size(), head.size);
    EXPECT_EQ(a->points + b->points, head.points);
    EXPECT_EQ(left.node->WholeAt(left.context, head).value().version->size(), head.size);
  }
  ASSERT_OK(writer.node->store().Purge(std::chrono::seconds(0), {}));
  TestNode late(database);
  EXPECT_REFUSED(late.At(heads.front()), kAborted, "try again");
}

TEST_F(NodeTest, ListenersHearOfOtherNodesCommitsEvenWithoutANotification) {
  TestNode other(database);
  ASSERT_OK(other.catalog.Load({}));
  std::atomic<int64_t> heard = 0;
  const db::CommitListeners::Subscription subscription(
      other.catalog.listeners(),
      [&](const db::Commit& commit) { heard = commit.dropped ? -1 : commit.sequence; });
  ASSERT_OK(writer.Put("a"));
  const int64_t sequence = writer.Head().version.sequence;
  ASSERT_TRUE(Eventually([&] { return heard == sequence; }));
  EXPECT_EQ(other.catalog.Find("c")->Current()->size(), 1);
  database.Run("DELETE FROM collections");
  EXPECT_TRUE(Eventually([&] { return heard == -1; }));
}

TEST_F(NodeTest, KeepsWhatItHoldsThroughACrashOfTheDatabase) {
  ASSERT_OK(writer.Put("a"));
  const core::SeriesPtr before = writer.At(writer.Head()).value().version->series().Find("a");
  TestDatabase::Crash();
  EXPECT_REFUSED(writer.Put("b"), kUnavailable, "the store");
  EXPECT_TRUE(Eventually([&] { return !writer.node->lag().trouble.ok(); }));
  TestDatabase::Restart();
  ASSERT_OK(writer.Put("b"));
  EXPECT_EQ(writer.At(writer.Head()).value().version->series().Find("a"), before);
  EXPECT_TRUE(Eventually([&] { return writer.node->lag().trouble.ok(); }));
}

TEST_F(NodeTest, GivesUpACommitThatAFailoverLostAndWhoseNumberIsUsedAgain) {
  ASSERT_OK(writer.Put("a"));
  database.Run("CREATE TABLE saved AS SELECT * FROM collections");
  ASSERT_OK(writer.Put("lost"));
  const CollectionHead lost = writer.Head();
  TestNode reader(database);
  ASSERT_OK(reader.At(lost));
  const std::string number = std::to_string(lost.version.sequence);
  database.Run(
      "DELETE FROM collections; INSERT INTO collections SELECT * FROM saved;"
      "DELETE FROM series WHERE born = " +
      number + "; DELETE FROM commits WHERE sequence = " + number + "; SELECT setval('sequence', " +
      number + " - 1)");
  ASSERT_OK(writer.Put("b"));
  ASSERT_EQ(writer.Head().version.sequence, lost.version.sequence);
  const db::VersionPtr version = reader.At(writer.Head()).value().version;
  EXPECT_EQ(version->series().Find("lost"), nullptr);
  EXPECT_NE(version->series().Find("b"), nullptr);
}

TEST_F(NodeTest, SaysThatItsShardExceedsItsBudgetUntilDataIsDeleted) {
  for (const char* id : {"a", "b", "c"}) ASSERT_OK(writer.Put(id, 40'000));
  TestNode small(database, {}, 1 << 20);
  ASSERT_OK(small.catalog.Load({}));
  EXPECT_REFUSED(small.node->lag().trouble, kResourceExhausted,
                 "shard 0/1 of collection \"c\" exceeds");
  EXPECT_REFUSED(small.At(small.Head()), kResourceExhausted, "--memory-budget");
  ASSERT_OK(db::DeleteItems(small.context, "c", {.ids = {"a", "b"}}));
  EXPECT_OK(small.At(small.Head()));
  EXPECT_OK(small.node->lag().trouble);
}

TEST_F(NodeTest, ForgetsDamageAtOnceWhenTheCollectionIsReplaced) {
  ASSERT_OK(writer.Put("a"));
  const core::SeriesPtr sound = writer.At(writer.Head()).value().version->series().Find("a");
  database.Run("UPDATE series SET checksum = 0");
  TestNode reader(database);
  const CollectionHead damaged = reader.Head();
  EXPECT_REFUSED(reader.At(damaged), kDataLoss, "series \"a\"");
  ASSERT_OK(writer.node->store().Write([&](Transaction& change) {
    WK_RETURN_IF_ERROR(change.DropCollection("c"));
    WK_RETURN_IF_ERROR(change.CreateCollection("c", damaged.kind, damaged.settings));
    return change.PutSeries("c", std::vector{sound});
  }));
  EXPECT_OK(reader.At(reader.Head()));
}

TEST_F(NodeTest, WritesOfOneStoredIdThatShareACommitAreJudgedInOrder) {
  ASSERT_OK(writer.Put("x"));
  const auto putting = [&](const char* id) {
    return [&, id](const core::Interruption& stop) { return writer.Put(id, 3, stop); };
  };
  const auto deleting = [&](const core::Interruption& stop) {
    db::Context own(writer.catalog, stop);
    return db::DeleteItems(own, "c", {.ids = {"x"}}).status();
  };
  EXPECT_THAT(db::RunTogether(writer.catalog, {deleting, putting("x"), putting("x")}),
              testing::Each(absl::StatusCode::kOk));
  EXPECT_EQ(writer.Head().size, 1);
}

TEST_F(NodeTest, EntersAndLeavesTheTableOfNodes) {
  TestNode other(database, {1, 2});
  other.node->Announce("there:1");
  ASSERT_OK(other.catalog.Load({}));
  const std::vector<NodeEntry> nodes = writer.node->ReadNodes(writer.context).value();
  ASSERT_EQ(nodes.size(), 1);
  EXPECT_TRUE(nodes[0].address == "there:1" && nodes[0].ready && nodes[0].shard.index == 1);
  other.node->Leave();
  EXPECT_TRUE(writer.node->ReadNodes(writer.context).value().empty());
}

TEST_F(NodeTest, AStalledNodeLosesItsLock) {
  const auto stalled = OpenPostgresStore(database.url()).value();  // It has no heartbeat.
  const auto transaction = stalled->Begin({}).value();
  ASSERT_OK(transaction->CreateCollection("c", CollectionKind::kRecordings, {}));
  EXPECT_OK(writer.Put("a"));
  EXPECT_REFUSED(transaction->Commit(), kUnavailable, "lost the connection");
}

TEST_F(NodeTest, ADeleteByFilterIsAtomicAgainstWritesOnOtherNodes) {
  constexpr int kWrites = 60;
  TestNode other(database, {1, 2});
  ASSERT_OK(writer.Put("first"));
  auto writing = std::async(std::launch::async, [&] {
    for (int i = 0; i < kWrites; ++i) EXPECT_OK(writer.Put(std::to_string(i)));
  });
  size_t deleted = 0;
  while (writing.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    deleted += db::DeleteItems(other.context, "c", {}).value();
  }
  EXPECT_EQ(deleted + writer.Head().size, kWrites + 1);
}

}  // namespace
}  // namespace warpkin::server
