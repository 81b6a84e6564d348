// Keeps a server at its memory budget with writes, replacements, appends, deletes, searches and
// large messages. scripts/soak runs it against a server in a small control group.
//   churn_bench HOST:PORT SECONDS
// In each round all writers run until the server is full. Then some of the data is deleted, and a
// write of half as much must be accepted at once.

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <optional>
#include <random>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "common/stopwatch.h"
#include "proto/transport.h"
#include "tests/bench/must.h"
#include "tests/server/local_server.h"
#include "warpkin/client.h"

namespace warpkin::bench {
namespace {

constexpr int kLabels = 20;
constexpr int kLength = 256;
constexpr int kBytesInSeries = 4'000;

class Churn {
 public:
  explicit Churn(Client client) : client_(std::move(client)) {
    Must(Put("short", 100, kLength, next_id_.fetch_add(100)));
    Must(Put("long", 1, kLongLength, 0));
    Must(Append("first", 10));
  }

  // Writes in all ways at once until the budget refuses each writer, or the time is up.
  void Fill(const std::function<bool()>& time_is_up) {
    std::vector<std::jthread> writers;
    const auto until_full = [&](int threads, const std::function<absl::Status(int)>& write) {
      for (int i = 0; i < threads; ++i) {
        writers.emplace_back([&, write, seed = random_()] {
          std::mt19937 random(seed);
          while (!full_ && !time_is_up()) Count(write(static_cast<int>(random() >> 1U)));
        });
      }
    };
    full_ = false;
    refusals_ = 0;
    until_full(8, [&](int) { return Put("short", 1, kLength, next_id_++); });
    until_full(2, [&](int) { return Put("short", 500, kLength, next_id_.fetch_add(500)); });
    until_full(2, [&](int any) { return Put("short", 200, kLength, any % next_id_); });
    until_full(1, [&](int any) { return Put("long", 10, kLongLength, any % 100); });
    until_full(2, [&](int any) { return Append("small" + std::to_string(any % 100), 50); });
    until_full(2, [&](int any) { return Append("large" + std::to_string(any % 8), 1'000'000); });
    until_full(2, [&](int any) {
      return client_.Search("short", {.values = {Walk(kLength, any)}}, {.k = 5}).status();
    });
  }

  // Deletes between 5% and 45% of the short series, and writes half as many.
  void DeleteAndWrite() {
    Filter::LabelIn doomed;
    for (size_t i = 0, count = 1 + random_() % 9; i < count; ++i) {
      doomed.labels.push_back(std::to_string(random_() % kLabels));
    }
    const auto count = static_cast<int>(Must(client_.DeleteWhere("short", {doomed})) / 2);
    if (count * kBytesInSeries > 1 << 20)
      Must(Put("short", count, kLength, next_id_.fetch_add(count)));
    for (int i = 0; i < 8; ++i) {
      if (random_() % 4 == 0) continue;
      Must(client_.Delete("recordings", {"large" + std::to_string(i)}, /*ignore_missing=*/true));
    }
    Must(client_.Delete("recordings", {"small" + std::to_string(random_() % 100)}, true));
    Must(Append("first", 1'000));
  }

  int64_t calls() const { return calls_; }

 private:
  static constexpr int kLongLength = 20'000;

  absl::Status Put(const std::string& collection, int count, int length, int first_id) {
    std::vector<double> walk = Walk(length, ++versions_);
    int made = 0;
    const Source<Series> source = [&]() -> std::optional<Series> {
      if (made == count) return std::nullopt;
      const int id = first_id + made++;
      walk[id % length] += 1;
      return Series{std::to_string(id), std::to_string(id % kLabels), {}, {walk}};
    };
    return client_.Write(collection, source, {.create = true, .replace = true}).status();
  }

  absl::Status Append(const std::string& id, int points) const {
    const RecordingPiece piece{.id = id, .values = {std::vector<double>(points, 1)}};
    return client_.AppendAtEnd("recordings", piece, {.create = true}).status();
  }

  // Large writes are refused first, so the server is full only after many refusals.
  void Count(const absl::Status& status) {
    constexpr int kRefusalsWhenFull = 100;
    ++calls_;
    if (!absl::IsResourceExhausted(status)) return Must(status);
    if (++refusals_ >= kRefusalsWhenFull) full_ = true;
  }

  const Client client_;
  std::mt19937 random_{1};
  std::atomic<int> next_id_ = 0;
  std::atomic<int> versions_ = 0;
  std::atomic<int> refusals_ = 0;
  std::atomic<bool> full_ = false;
  std::atomic<int64_t> calls_ = 0;
};

void Run(const std::string& address, double seconds) {
  transport::TurnOffDeadlockDetection();
  const Client client = Must(Client::Connect({.address = address}));
  const Stopwatch stopwatch;
  const auto time_is_up = [&] { return stopwatch.Seconds() >= seconds; };
  Churn churn(client);
  for (int round = 1; !time_is_up(); ++round) {
    churn.Fill(time_is_up);
    const ServerStatus status = Must(client.GetStatus());
    churn.DeleteAndWrite();
    std::printf("%5.0f s: round %d filled %lu of %lu MiB; %ld calls so far\n", stopwatch.Seconds(),
                round, status.memory_bytes >> 20U, status.memory_budget_bytes >> 20U,
                churn.calls());
    std::fflush(stdout);
  }
}

}  // namespace
}  // namespace warpkin::bench

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: churn_bench HOST:PORT SECONDS\n", stderr);
    return EXIT_FAILURE;
  }
  warpkin::bench::Run(argv[1], std::stod(argv[2]));
}
