// What nodes do beyond answering rightly: sharing work, failing over, and keeping to a key's
// rights.
#include <atomic>
#include <fstream>
#include <thread>
#include <utility>

#include "tests/server/cluster/test_cluster.h"

namespace warpkin {
namespace {

using ::testing::ElementsAre;

class NodesTest : public ClusterTest {
 protected:
  void Fill(int count) {
    Change([&](const Client& client) {
      return client.Write("c", Walks(count, 32), {.create = true}).status();
    });
  }

  void StopNode(size_t index) { nodes_[index].Stop(); }
  const Client& client() { return nodes_.front().client(); }
};

TEST_F(NodesTest, AStreamKeepsItsVersionWhileItsNodesGo) {
  AddSet(2);
  AddNode("1/2");
  AddSet(3);
  Fill(100);
  const SearchOptions options{.k = 4, .snn = Snn{5}};
  const Query query = Of(Walk(32, 1'000));
  const std::vector<Neighbor> expected = one_.client().Search("c", query, options)->neighbors;

  // Queries that soon fill a message go first, until the stream has begun.
  const Query long_query = Of(Walk(100'000, 7));
  std::atomic<int> answers = 0;
  bool sent_last = false;
  const Source<Query> queries = [&]() -> std::optional<Query> {
    if (answers == 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      return long_query;
    }
    if (std::exchange(sent_last, true)) return std::nullopt;
    EXPECT_OK(nodes_[3].client().Delete("c", {expected.front().id}));
    StopNode(1);
    StopNode(2);
    return query;
  };
  std::vector<Neighbor> last;
  ASSERT_OK(client().SearchBatch("c", queries, options, [&](const Answer& answer) {
    ++answers;
    last = answer.neighbors;
    return absl::OkStatus();
  }));
  EXPECT_EQ(IdsOf(last), IdsOf(expected));

  StopNode(5);
  EXPECT_REFUSED(client().Search("c", query), kUnavailable, "shard 1/2 has no live node");
  EXPECT_THAT(client().GetStatus()->missing_shards, ElementsAre("1/2"));
  EXPECT_EQ(client().GetCollection("c")->series_count, 99);
}

TEST_F(NodesTest, ASmallWriteCostsAGraphLittle) {
  AddSet(3);
  Fill(1'500);
  const uint64_t to_build = client().BuildGraph("c", 10)->report.candidates;
  EXPECT_EQ(to_build, 1'500 * 1'499);
  EXPECT_EQ(client().BuildGraph("c", 10)->report.candidates, 0);
  Change([](const Client& any) {
    return any.Write("c", {Make("7", Walk(32, 9'999))}, {.replace = true}).status();
  });
  const uint64_t to_catch_up = client().BuildGraph("c", 10)->report.candidates;
  EXPECT_GT(to_catch_up, 0);
  EXPECT_LT(to_catch_up, to_build / 20);
  EXPECT_OK(
      ExpectSame("Search", "collection: 'c' query { id: '7' } options { k: 50 snn { s: 10 } }"));
  EXPECT_EQ(client().GetCollection("c")->graphs.size(), 1);
  EXPECT_OK(ExpectSame("DropGraphs", "collection: 'c'"));
  EXPECT_EQ(client().BuildGraph("c", 10)->report.candidates, to_build);
}

TEST_F(NodesTest, LaterShardsPruneWithTheFirstOnesThreshold) {
  AddSet(8);
  Fill(4'000);
  const auto completed = [](const Client& any) {
    std::vector<Query> queries;
    for (int i = 0; i < 40; ++i) queries.push_back(Of(Walk(32, 5'000 + i)));
    std::vector<Answer> answers;
    EXPECT_OK(any.SearchBatch("c", SourceOf(queries), {.k = 10}, SinkInto(answers)));
    uint64_t sum = 0;
    for (const Answer& answer : answers) sum += answer.report.completed;
    return sum;
  };
  // Alone, each shard would complete at least k.
  EXPECT_LT(completed(client()), 40 * 8 * 10);
}

TEST_F(NodesTest, NodesThatAllCoordinateStillServeEachOther) {
  one_.config.max_calls = 1;
  AddSet(3);
  Fill(200);
  std::vector<std::jthread> callers;
  for (LocalServer& node : nodes_) {
    callers.emplace_back([&node] {
      for (int s = 2; s < 12; ++s) {
        EXPECT_OK(node.client().Search("c", {.id = std::to_string(s)}, {.snn = Snn{s}}));
      }
    });
  }
}

TEST_F(NodesTest, AKeyGetsNoMoreFromANodeThanFromTheApi) {
  const std::string keys = one_.folder() / "keys";
  std::ofstream(keys) << "for-c collections=c\n";
  one_.config.api_key = "for-all";
  AddSet(2);
  for (LocalServer& node : nodes_) {
    node.config.read_key_file = keys;
    node.Restart();
  }
  for (const char* name : {"c", "d"})
    ASSERT_OK(client().Write(name, Walks(20, 8), {.create = true}));
  const Client limited = nodes_[1].Connect({.api_key = "for-c"});
  EXPECT_EQ(limited.Search("c", {.id = "1"}, {.k = 99, .snn = Snn{20}})->neighbors.size(), 19);
  EXPECT_EQ(limited.ListCollections()->size(), 1);
  EXPECT_TRUE(limited.GetStatus()->missing_shards.empty());

  const auto ask = [&](const std::string& text, const std::string& key) {
    return CallMethod(nodes_[0].address(), "warpkin.node.v1.Node.Ask", text, key).status;
  };
  const std::string part = "part { shard_count: 2 }";
  EXPECT_REFUSED(ask("question {" + part + " report {} }", ""), kUnauthenticated, "key");
  EXPECT_OK(ask("ids: 'c' versions {} question {" + part + " report {} }", "for-c"));
  EXPECT_REFUSED(ask("ids: 'd' versions {} question {" + part + " report {} }", "for-c"),
                 kPermissionDenied, "");
  EXPECT_REFUSED(ask("collection: 'd' question {" + part + " fetch {} }", "for-c"),
                 kPermissionDenied, "");
  EXPECT_REFUSED(ask("collection: 'c' question {" + part + " fetch {} }", "for-c"), kAborted, "");
  EXPECT_REFUSED(ask("question { part { shard_count: 3 } report {} }", "for-c"), kUnavailable,
                 "0/2");
}

}  // namespace
}  // namespace warpkin
