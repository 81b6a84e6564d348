// What the layers above the engine cost, from the C++ client to a server process on loopback.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "proto/transport.h"
#include "tests/server/local_server.h"
#include "tests/server/store/server_process.h"

namespace warpkin {
namespace {

constexpr int kLength = 128;

// Reports the median and the 99th percentile of call(number), in microseconds.
template <class Call>
void TimeEach(benchmark::State& state, const Call& call) {
  std::vector<double> times;
  for ([[maybe_unused]] auto step : state) {
    const auto start = std::chrono::steady_clock::now();
    if (!call(times.size()).ok()) return state.SkipWithError("a call failed");
    times.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
            .count());
  }
  std::ranges::sort(times);
  state.counters["median_us"] = times[times.size() / 2];
  state.counters["p99_us"] = times[times.size() * 99 / 100];
}

// A server with `count` walks as the collection "c".
struct Filled {
  explicit Filled(int count) {
    transport::TurnOffDeadlockDetection();
    client.Write("c", Walks(count, kLength), {.create = true}).value();
    for (int i = 0; i < 2'000; ++i) queries.push_back({.values = {Walk(kLength, count + i)}});
  }

  void TimeSearches(benchmark::State& state) const {
    TimeEach(state, [&](size_t i) { return client.Search("c", queries[i % queries.size()]); });
  }

  server::TemporaryFolder folder;
  server::ServerProcess process{folder.path()};
  Client client = process.Connect().value();
  std::vector<Query> queries;
};

void EmptyCall(benchmark::State& state) {
  const Filled filled(0);
  TimeEach(state, [&](size_t) { return filled.client.GetStatus(); });
}

void Search(benchmark::State& state) {
  Filled(static_cast<int>(state.range(0))).TimeSearches(state);
}

void SearchBesideAWriter(benchmark::State& state) {
  const int count = static_cast<int>(state.range(0));
  Filled filled(count);
  const std::jthread writer([&](const std::stop_token& stop) {
    const Client client = filled.process.Connect().value();
    for (int i = 0; !stop.stop_requested(); ++i) {
      const Series series{std::to_string(i % count), "", {}, {Walk(kLength, -1 - i)}};
      client.Write("c", {series}, {.replace = true}).value();
    }
  });
  filled.TimeSearches(state);
}

// `engine_us` is the share that the engine reports for itself.
void BatchOf2000(benchmark::State& state) {
  setenv("WARPKIN_THREADS", "1", 1);
  const Filled filled(100);
  unsetenv("WARPKIN_THREADS");
  double seconds = 0;
  TimeEach(state, [&](size_t) {
    return filled.client.SearchBatch("c", SourceOf(filled.queries), {}, [&](const Answer& answer) {
      seconds += answer.report.seconds;
      return absl::OkStatus();
    });
  });
  state.counters["engine_us"] = {seconds * 1e6, benchmark::Counter::kAvgIterations};
}

BENCHMARK(EmptyCall)->Iterations(20'000)->UseRealTime();
BENCHMARK(Search)->Arg(100)->Arg(100'000)->Iterations(10'000)->UseRealTime();
BENCHMARK(SearchBesideAWriter)->Arg(100'000)->Iterations(10'000)->UseRealTime();
BENCHMARK(BatchOf2000)->Iterations(50)->UseRealTime();

}  // namespace
}  // namespace warpkin

BENCHMARK_MAIN();
