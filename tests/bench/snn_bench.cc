// Times the neighbour graph of 50,000 random walks on one thread: its build, searches by id beside
// plain ones, and catching up after single writes.
#include <chrono>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "common/status_macros.h"
#include "core/snn/graph_cache.h"
#include "core/snn/search.h"

namespace warpkin::core {
namespace {

constexpr int kCount = 50'000;
constexpr int kLength = 128;
constexpr Snn kSnn{50};

SeriesPtr Walk(int number) {
  std::mt19937_64 random(number);
  std::normal_distribution<double> step;
  Series series{{std::to_string(number)}, {{0}}};
  while (series.values.length() < kLength) {
    series.values.data.push_back(series.values.data.back() + step(random));
  }
  return std::make_shared<const Series>(std::move(series));
}

absl::Status Time(const char* name, int times, absl::FunctionRef<absl::Status(int)> work) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < times; ++i) WK_RETURN_IF_ERROR(work(i));
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  absl::PrintF("%-32s %12.3f ms\n", name, taken.count() / times);
  return absl::OkStatus();
}

absl::Status Run(GraphCache& cache, Job& job) {
  std::vector<SeriesPtr> series(kCount);
  for (int i = 0; i < kCount; ++i) series[i] = Walk(i);
  WK_ASSIGN_OR_RETURN(Snapshot snapshot, Snapshot({}).With(series, job));
  const SearchOptions options{.k = 10};
  const auto snn_search = [&](int i) -> absl::Status {
    WK_ASSIGN_OR_RETURN(const ObtainedGraph obtained,
                        cache.Obtain(snapshot, options.comparison, kSnn.s, {}, job));
    const Query query = Query::Stored(*series[i]);
    return SnnSearch(*obtained.graph, kSnn, {&query, 1}, options, job).status();
  };
  WK_RETURN_IF_ERROR(Time("build", 1, snn_search));
  WK_RETURN_IF_ERROR(Time("SNN search, k = 10", 2'000, snn_search));
  WK_RETURN_IF_ERROR(Time("plain search, k = 10", 2'000, [&](int i) {
    const Query query = Query::Stored(*series[i]);
    return Search(snapshot, {&query, 1}, options, job).status();
  }));
  WK_RETURN_IF_ERROR(Time("add one, then SNN search", 50, [&](int i) -> absl::Status {
    WK_ASSIGN_OR_RETURN(snapshot, snapshot.With({Walk(kCount + i)}, job));
    return snn_search(i);
  }));
  return Time("delete one, then SNN search", 50, [&](int i) -> absl::Status {
    WK_ASSIGN_OR_RETURN(snapshot, snapshot.Without({&series[kCount - 1 - i]->id, 1}, job));
    return snn_search(i);
  });
}

}  // namespace
}  // namespace warpkin::core

int main() {
  namespace core = warpkin::core;
  core::Scheduler scheduler(1);
  core::GraphCache cache(scheduler, {});
  const absl::Status status =
      scheduler.Run({}, [&](core::Job& job) { return core::Run(cache, job); });
  if (!status.ok()) absl::FPrintF(stderr, "%s\n", status.ToString());
  return status.ok() ? 0 : 1;
}
