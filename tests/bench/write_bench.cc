// Rates of single-series writes from one client and from many, also beside long searches.
//   write_bench [SECONDS]    for each of the six cases; default 5
// It fails unless 64 clients reach 5 times one client's rate or half that of empty calls, and a
// third of that beside the searches.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "common/stopwatch.h"
#include "proto/transport.h"
#include "tests/bench/must.h"
#include "tests/server/local_server.h"
#include "tests/server/store/server_process.h"

namespace warpkin::bench {
namespace {

constexpr int kLength = 128;
constexpr int kClients = 64;
constexpr int kSearchers = 16;
constexpr int kSearchedLength = 1'024;

using Call = std::function<void(int client)>;

// Threads that each repeat `call` until they are destroyed.
std::vector<std::jthread> Repeat(int clients, const Call& call) {
  std::vector<std::jthread> threads;
  threads.reserve(clients);
  for (int client = 0; client < clients; ++client) {
    threads.emplace_back([call, client](const std::stop_token& stop) {
      while (!stop.stop_requested()) call(client);
    });
  }
  return threads;
}

double Rate(const char* name, int clients, double seconds, const Call& call) {
  std::atomic<int> calls = 0;
  const Stopwatch stopwatch;
  std::vector<std::jthread> threads = Repeat(clients, [&](int client) {
    call(client);
    ++calls;
  });
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  const double rate = calls / stopwatch.Seconds();
  for (std::jthread& thread : threads) thread.request_stop();
  std::printf("%-46s %8.0f a second\n", name, rate);
  return rate;
}

int Run(double seconds) {
  transport::TurnOffDeadlockDetection();
  const server::TemporaryFolder folder;
  server::ServerProcess process(folder.path());
  const Client client = Must(process.Connect());
  Must(client.Write("searched", Walks(2'000, kSearchedLength), {.create = true}));
  const std::vector<Series> walks = Walks(1'000, kLength);
  std::atomic<size_t> written = 0;
  const auto write_to = [&](const std::string& collection) {
    const size_t number = written++;
    const Series series{std::to_string(number), "", {}, walks[number % walks.size()].values};
    Must(client.Write(collection, {series}, {.create = true}));
  };
  const Call write = [&](int) { write_to("c"); };

  const double empty =
      Rate("Empty calls, 64 clients", kClients, seconds, [&](int) { Must(client.GetStatus()); });
  const double one = Rate("Writes, 1 client", 1, seconds, write);
  const double many = Rate("Writes, 64 clients", kClients, seconds, write);
  Rate("Writes, 200 clients", 200, seconds, write);
  Rate("Writes, 64 clients with a collection each", kClients, seconds,
       [&](int number) { write_to("c" + std::to_string(number)); });

  const Query query{.values = {Walk(kSearchedLength, -1)}};
  const std::vector<std::jthread> searchers = Repeat(kSearchers, [&](int) {
    Must(client.Search("searched", query, {.k = 200, .comparison = {.window = "100%"}}));
  });
  const double beside =
      Rate("Writes, 64 clients beside 16 long searches", kClients, seconds, write);

  const double goal = std::min(5 * one, empty / 2);
  std::printf("The goals are %.0f, and %.0f beside the searches\n", goal, goal / 3);
  return many >= goal && beside >= goal / 3 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace warpkin::bench

int main(int argc, char** argv) { return warpkin::bench::Run(argc > 1 ? std::stod(argv[1]) : 5); }
