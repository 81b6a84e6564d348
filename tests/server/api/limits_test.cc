#include <arpa/inet.h>
#include <spdlog/sinks/ostream_sink.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include <future>
#include <sstream>
#include <thread>

#include "server/machine.h"
#include "tests/server/fixture.h"

namespace warpkin {
namespace {

using std::chrono::milliseconds;
using testing::HasSubstr;

class LimitsTest : public ServerTest {
 protected:
  // One pair whose distance takes many seconds.
  void StoreLongPair() { Store(Walks(2, 100'000), Raw("full")); }

  // Returns once the server, which admits one call, is free. The test's own timeout bounds it.
  void AwaitIdle() {
    while (!client().GetStatus().ok()) std::this_thread::sleep_for(milliseconds(1));
  }

  std::string Scrape() {
    const int connection = socket(AF_INET, SOCK_STREAM, 0);
    const sockaddr_in peer{AF_INET, htons(server().metrics_port()), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(connection, reinterpret_cast<const sockaddr*>(&peer), sizeof(peer)), 0);
    const std::string request = "GET /metrics HTTP/1.0\r\n\r\n";
    EXPECT_GT(send(connection, request.data(), request.size(), 0), 0);
    std::string page(1 << 16, '\0');
    page.resize(recv(connection, page.data(), page.size(), MSG_WAITALL));
    close(connection);
    return page;
  }

  // Restarts with one call at a time and a metrics endpoint, which says how calls ended.
  void RestartNarrow() {
    config.max_calls = 1;
    config.metrics_listen = "127.0.0.1:0";
    Restart();
  }
};

TEST_F(LimitsTest, AbandonedWorkStopsOnTheServer) {
  RestartNarrow();
  StoreLongPair();
  EXPECT_REFUSED(client().WithTimeout(milliseconds(100)).Distance("c", {"0"}, {"1"}),
                 kDeadlineExceeded, "");
  AwaitIdle();
  EXPECT_REFUSED(client().BuildGraph("c", 2, {}, [](auto&) { return absl::AbortedError("gone"); }),
                 kAborted, "gone");
  AwaitIdle();
  EXPECT_TRUE(client().GetCollection("c")->graphs.at(0).building.has_value());
  EXPECT_THAT(Scrape(), testing::Not(HasSubstr(R"(code="OK",method="Distance")")));
  EXPECT_THAT(Scrape(), HasSubstr(R"(code="CANCELLED",method="BuildGraph")"));
}

TEST_F(LimitsTest, ALongQueryStarvesNeitherShortOnesNorShutdown) {
  config.threads = 1;
  Restart();
  StoreLongPair();
  ASSERT_OK(client().Write("small", Walks(2, 4), Raw()));
  auto long_query = std::async(std::launch::async,
                               [other = Connect()] { return other.Distance("c", {"0"}, {"1"}); });
  for (int i = 0; i < 100; ++i) ASSERT_OK(client().Search("small", {"0"}));
  Stop();
  EXPECT_FALSE(long_query.get().ok());
  EXPECT_REFUSED(client().GetStatus(), kUnavailable, address());
}

TEST_F(LimitsTest, OverloadIsRefusedAtOnce) {
  RestartNarrow();
  StoreLongPair();
  auto long_query = std::async(std::launch::async,
                               [other = Connect()] { return other.Distance("c", {"0"}, {"1"}); });
  while (Scrape().find("warpkin_working_calls 1") == std::string::npos) std::this_thread::yield();
  EXPECT_REFUSED(client().GetStatus(), kResourceExhausted, "busy");
  Stop();
  EXPECT_FALSE(long_query.get().ok());
}

TEST_F(LimitsTest, AFullServerRefusesWritesAndStillAnswers) {
  config.memory_budget = 16 << 20;
  Restart();
  int next = 0;
  const Source<Series> endless = [&] { return Make(std::to_string(++next), Walk(1'000, 0)); };
  EXPECT_REFUSED(client().Write("c", endless, Raw()), kResourceExhausted, "--memory-budget");
  const Source<RecordingPiece> tape = [] {
    return RecordingPiece{.id = "r", .values = {Walk(1'000, 0)}};
  };
  EXPECT_REFUSED(client().Append("r", tape, Raw()), kResourceExhausted, "--memory-budget");
  // Short series are small until they are resampled to the length of the last.
  std::vector<Series> uneven = Walks(1'000, 2);
  uneven.push_back(Make("long", Walk(100'000, 0)));
  EXPECT_REFUSED(client().Write("c", uneven, Raw()), kResourceExhausted, "--memory-budget");
  EXPECT_EQ(client().GetStatus()->memory_bytes, 0);

  absl::Status status;
  while (status.ok()) {
    int left = 64;
    status =
        client().Write("c", [&] { return left-- > 0 ? endless() : std::nullopt; }, Raw()).status();
  }
  EXPECT_REFUSED(status, kResourceExhausted, "--memory-budget");
  EXPECT_GT(client().GetStatus()->memory_bytes, 12 << 20);
  EXPECT_OK(client().Search("c", Of({1, 2}), {.k = 10'000}));
  ASSERT_OK(client().DeleteWhere("c", {}));
  Store(Walks(64, 1'000));
}

TEST_F(LimitsTest, GraphsCountAndAreEvictedForData) {
  config.memory_budget = 16 << 20;
  Restart();
  Store(Walks(2'000, 4));
  EXPECT_REFUSED(client().BuildGraph("c", 2'000), kResourceExhausted, "--memory-budget");
  const uint64_t before = client().GetStatus()->memory_bytes;
  const Graph graph = client().BuildGraph("c", 200).value().graph;
  EXPECT_EQ(client().GetStatus()->memory_bytes, before + graph.memory_bytes);
  for (int i = 0; !client().GetCollection("c")->graphs.empty(); ++i) {
    ASSERT_OK(client().Write("more" + std::to_string(i), Walks(64, 1'000), Raw()));
  }
}

TEST_F(LimitsTest, APortOrAFolderInUseIsRefused) {
  EXPECT_REFUSED(server::Server::Start(config), kFailedPrecondition, config.data_dir);
  config.data_dir = folder() / "other";
  config.metrics_listen = address();
  EXPECT_REFUSED(server::Server::Start(config), kFailedPrecondition, address());
  config.metrics_listen = "";
  config.listen = address();
  EXPECT_REFUSED(server::Server::Start(config), kFailedPrecondition, address());
}

TEST_F(LimitsTest, MetricsAndTheSlowLogDescribeCalls) {
  config.slow_call_ms = 0;
  config.api_key = "secret-key";
  RestartNarrow();
  std::ostringstream log;
  const auto usual = spdlog::default_logger();
  spdlog::set_default_logger(std::make_shared<spdlog::logger>(
      "test", std::make_shared<spdlog::sinks::ostream_sink_mt>(log)));
  spdlog::set_level(spdlog::level::debug);
  Store(Walks(10, 16));
  EXPECT_OK(client().Search("c", {"0"}));
  EXPECT_FALSE(client().Search("two\nlines", {"0"}).ok());
  EXPECT_FALSE(Connect({.api_key = "secret-guess"}).GetStatus().ok());
  spdlog::set_default_logger(usual);

  EXPECT_THAT(log.str(), HasSubstr(R"(slow call: method=Search collection="c" queries=1)"));
  EXPECT_THAT(log.str(), testing::Not(testing::AnyOf(HasSubstr("secret"), HasSubstr("\nlines"))));
  const std::string page = Scrape();
  EXPECT_THAT(page,
              HasSubstr("warpkin_calls_total{code=\"UNAUTHENTICATED\",method=\"GetStatus\"} 1\n"));
  EXPECT_THAT(page, HasSubstr("warpkin_call_seconds_count{method=\"Search\"} 2\n"));
  EXPECT_THAT(page, HasSubstr("warpkin_candidates_total{collection=\"c\"} 9\n"));
  EXPECT_THAT(page, HasSubstr("warpkin_pruned_total{collection=\"c\",stage=\"lb_keogh\"}"));
}

TEST_F(LimitsTest, MetricsFollowACollectionsCommitsUntilItIsDropped) {
  RestartNarrow();
  Store(Walks(2, 16));
  Store(Walks(2, 16));  // It changes nothing, and so is no commit.
  EXPECT_OK(client().Delete("c", {"0"}));
  EXPECT_THAT(Scrape(), HasSubstr("warpkin_commits_total{collection=\"c\"} 2\n"));
  EXPECT_THAT(Scrape(), HasSubstr("warpkin_last_commit_timestamp_seconds{collection=\"c\"} "));
  EXPECT_OK(client().DropCollection("c"));
  EXPECT_THAT(Scrape(), testing::Not(HasSubstr("collection=\"c\"")));
}

TEST(MachineTest, TakesTheTightestLimitOfTheControlGroups) {
  const server::TemporaryFolder root;
  const auto write = [&](const std::string& path, const char* content) {
    std::filesystem::create_directories((root.path() / path).parent_path());
    server::WriteFile(root.path() / path, content);
  };
  write("proc/self/cgroup", "0::/outer/inner\n");
  write("sys/fs/cgroup/outer/memory.max", "5000000\n");
  write("sys/fs/cgroup/outer/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/outer/inner/memory.max", "max\n");
  write("sys/fs/cgroup/outer/inner/cpu.max", "50000 100000\n");
  EXPECT_EQ(server::Machine::Probe(root.path()).memory_bytes, 5'000'000);
  EXPECT_EQ(server::Machine::Probe(root.path()).cores, 1);

  write("sys/fs/cgroup/outer/inner/memory.high", "4000000\n");
  EXPECT_EQ(server::Machine::Probe(root.path()).memory_bytes, 4'000'000);

  write("proc/self/cgroup", "4:memory:/box\n3:cpu,cpuacct:/box\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000000\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(server::Machine::Probe(root.path()).memory_bytes, 7'000'000);
  EXPECT_EQ(server::Machine::Probe(root.path()).cores, 1);
}

}  // namespace
}  // namespace warpkin
