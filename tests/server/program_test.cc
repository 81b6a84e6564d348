// Tests of warpkin-server as a process of its own.
#include <future>
#include <iostream>
#include <map>

#include "server/machine.h"
#include "tests/server/fixture.h"
#include "tests/server/store/server_process.h"

namespace warpkin {
namespace {

using server::ReadFile;
using testing::HasSubstr;

class ProgramTest : public testing::Test {
 protected:
  absl::StatusOr<Client> Start(const std::map<std::string, std::string>& variables = {}) {
    for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
    process.emplace(folder.path());
    for (const auto& [name, value] : variables) unsetenv(name.c_str());
    return process->Connect();
  }

  Client Another(std::string key = "") {
    return Client::Connect({process->address(), std::move(key)}).value();
  }

  int64_t PeakMebibytes() { return process->PeakBytes() >> 20; }

  server::TemporaryFolder folder;
  std::optional<server::ServerProcess> process;
};

TEST_F(ProgramTest, TakesItsFlagsFromTheEnvironmentAndStopsCleanly) {
  server::WriteFile(folder.path() / "key", "full-secret\n");
  const auto keyless = Start({{"WARPKIN_API_KEY_FILE", folder.path() / "key"},
                              {"WARPKIN_READ_KEY", "read-secret"},
                              {"WARPKIN_THREADS", "3"},
                              {"WARPKIN_MEMORY_BUDGET", "1.5GB"},
                              {"WARPKIN_SLOW_CALL_MS", "0"},
                              {"WARPKIN_LOG_JSON", "1"}});
  EXPECT_REFUSED(keyless.value().GetStatus(), kUnauthenticated, "key");
  const ServerStatus status = Another("full-secret").GetStatus().value();
  EXPECT_EQ(std::tuple(status.threads, status.memory_budget_bytes, status.read_only),
            std::tuple(3, 3ULL << 29, false));
  EXPECT_REFUSED(Another("read-secret").GetCollection("c"), kNotFound, "");
  EXPECT_EQ(process->End(SIGTERM), 0);

  const std::string log = ReadFile(folder.path() / "log");
  EXPECT_THAT(
      log, HasSubstr(
               R"("level":"warning","message":"slow call: method=GetCollection collection=\"c\")"));
  EXPECT_THAT(log, testing::Not(HasSubstr("secret")));
}

TEST_F(ProgramTest, ARestartBetweenCallsFailsNone) {
  const Client client = Start().value();
  EXPECT_TRUE(client.GetStatus().ok());
  const std::string address = process->address();
  std::this_thread::sleep_for(std::chrono::milliseconds(600));
  EXPECT_TRUE(process.emplace(folder.path(), "", address).Connect().ok());
  EXPECT_EQ(client.GetStatus().status(), absl::OkStatus());
}

TEST_F(ProgramTest, RefusesToStartWithBadSettings) {
  server::WriteFile(folder.path() / "blank", "\n");
  EXPECT_REFUSED(Start({{"WARPKIN_API_KEY_FILE", folder.path() / "blank"}}), kAborted,
                 "holds no key");
  EXPECT_REFUSED(Start({{"WARPKIN_API_KEY_FILE", folder.path() / "missing"}}), kAborted, "missing");
  EXPECT_REFUSED(Start({{"WARPKIN_TLS_CERT", folder.path() / "blank"}}), kAborted, "--tls-key");
  EXPECT_REFUSED(Start({{"WARPKIN_THREADS", "0"}}), kAborted, "--threads");
  EXPECT_REFUSED(Start({{"WARPKIN_MEMORY_BUDGET", "lots"}}), kAborted, "--memory-budget");
}

TEST_F(ProgramTest, TheExampleFindsThePeak) {
  ASSERT_OK(Start());
  const std::string output = folder.path() / "output";
  const std::string command =
      "'" WARPKIN_EXAMPLE_PROGRAM "' " + process->address() + " > '" + output + "'";
  ASSERT_EQ(std::system(command.c_str()), 0);
  EXPECT_THAT(ReadFile(output), testing::StartsWith("peak at 0\n"));
}

// A container would end the process if its resident memory ever passed the cap.
TEST_F(ProgramTest, StaysWithinAContainersMemoryPastEveryLimit) {
  constexpr size_t kCapMebibytes = 512;
  const size_t budget = server::Machine{.memory_bytes = kCapMebibytes << 20}.DefaultBudget();
  const Client client =
      Start({{"WARPKIN_MEMORY_BUDGET", std::to_string(budget)}, {"WARPKIN_THREADS", "2"}}).value();
  const auto refused = [&](const char* what, absl::StatusCode code, const auto& call) {
    const auto start = std::chrono::steady_clock::now();
    EXPECT_EQ(StatusOf(call()).code(), code) << what;
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    std::cout << what << ": " << time.count() << " s, peak " << PeakMebibytes() << " MiB\n";
  };
  constexpr auto kExhausted = absl::StatusCode::kResourceExhausted;
  constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
  const std::vector<double> walk = Walk(1'000, 0);
  int next = 0;
  const Source<Series> endless = [&] {
    ++next;
    return Make(std::to_string(next), walk, next % 2 == 0 ? "x" : "y");
  };
  const Source<RecordingPiece> tape = [&] {
    return RecordingPiece{.id = "r", .values = {std::vector(100'000, 1.0)}};
  };
  refused("an endless write", kExhausted, [&] { return client.Write("c", endless, Raw()); });
  refused("an endless append", kExhausted, [&] { return client.Append("r", tape, Raw()); });
  for (int left = 0; left <= 0;) {
    left = 1'000;
    const auto written =
        client.Write("c", [&] { return --left > 0 ? endless() : std::nullopt; }, Raw());
    if (!written.ok()) break;
  }
  ASSERT_GT(client.GetStatus()->memory_bytes, budget * 9 / 10);

  const Query longest = Of(std::vector(100'001, 1.0));
  const MatrixOptions wide{.rows = std::vector(15, Of(std::vector(130'000, 1.0)))};
  const auto ignore = [](const auto&) { return absl::OkStatus(); };
  refused("a long query", kInvalid, [&] { return client.Search("c", longest); });
  refused("a large message", kExhausted,
          [&] { return client.Search("c", Of(std::vector(3'000'000, 1.0))); });
  refused("a large graph", kExhausted, [&] { return client.BuildGraph("c", 10'000); });
  refused("a large matrix", kExhausted,
          [&] { return client.DistanceMatrix("c", {}, ignore, ignore); });
  refused("a large tuning", kExhausted, [&] { return client.Tune("c"); });
  refused("a second index", kExhausted,
          [&] { return client.UpdateCollection("c", {.window = "9"}); });
  refused("32 large messages at once", absl::StatusCode::kOk, [&] {
    std::vector<std::future<absl::Status>> calls(32);
    for (auto& call : calls) {
      call = std::async(std::launch::async,
                        [&] { return Another().DistanceMatrix("c", wide, ignore, ignore); });
    }
    for (auto& call : calls) EXPECT_FALSE(call.get().ok());
    return absl::OkStatus();
  });
  EXPECT_OK(client.GetStatus());
  EXPECT_EQ(Another().Search("c", Of(walk)).value().neighbors.at(0).distance, 0);
  EXPECT_LT(PeakMebibytes(), kCapMebibytes);
}

}  // namespace
}  // namespace warpkin
