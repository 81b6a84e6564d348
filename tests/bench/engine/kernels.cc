// The kernels on one thread, for series of a length and a radius. Items are matrix cells or points.
#include <numeric>

#include "benchmark/benchmark.h"
#include "core/cascade/exact_runner.h"
#include "core/cascade/quantized_query.h"
#include "core/index/segment.h"
#include "tests/bench/engine/plain_dtw.h"
#include "tests/core/samples.h"

namespace warpkin::core {
namespace {

// A query, and a vector's worth of candidates.
struct Inputs {
  explicit Inputs(const benchmark::State& state)
      : length(static_cast<int>(state.range(0))),
        comparison{.window = Window::Radius(static_cast<int>(state.range(1)))},
        snapshot({comparison}) {
    samples::Random random(1);
    const auto draw = [&] {
      return Prepare(random.Draw(samples::Shape::kWalk, length).view(), length, Normalize::kZ);
    };
    query = draw();
    std::vector<SeriesPtr> series(kMaxLanes);
    for (int i = 0; SeriesPtr & one : series)
      one = samples::MakeSeries(std::to_string(i++), draw());
    snapshot = samples::Add(snapshot, series);
    quantized.Start(comparison, query.view(), snapshot.segments()[0].segment->rows());
    for (int i = 0; i < LaneCount<Code>(); ++i) candidates.push_back({0, i});
    std::ranges::copy(series[0]->values.data, padded.Reserve(length));
  }

  int length;
  Comparison comparison;
  Snapshot snapshot;
  Values query;
  QuantizedQuery quantized;
  std::vector<Candidate> candidates;
  AlignedArray<double> padded;
};

// Times step(cells, job), which adds the cells that it computes.
template <class Step>
void TimeCells(benchmark::State& state, Step step) {
  state.SetItemsProcessed(samples::WithJob([&](Job& job) {
    uint64_t cells = 0;
    while (state.KeepRunning()) benchmark::DoNotOptimize(step(cells, job));
    return static_cast<int64_t>(cells);
  }));
}

void PlainCells(benchmark::State& state) {
  const Inputs in(state);
  TimeCells(state, [&](uint64_t& cells, Job&) {
    cells += BandFor(in.comparison, in.length, in.length).Cells(in.length, in.length);
    return PlainDtw(in.query.view(), {{in.padded.data(), in.query.data.size()}},
                    in.comparison.window);
  });
}

void Float64Cells(benchmark::State& state, bool alone) {
  const Inputs in(state);
  ExactRunner runner;
  runner.Start(in.comparison, in.query.view());
  std::vector lanes(alone ? 1 : LaneCount<double>(),
                    runner.LaneFor(in.padded.data(), in.length, kNoThreshold));
  TimeCells(state, [&](uint64_t& cells, Job& job) { return runner.Run(lanes, cells, job); });
}

void CodeCells(benchmark::State& state) {
  Inputs in(state);
  const double beyond_all = 2 * std::sqrt(in.length);
  TimeCells(state, [&](uint64_t& cells, Job& job) {
    return in.quantized.PruneByLanes(in.candidates, beyond_all, cells, job);
  });
}

void KeoghPoints(benchmark::State& state) {
  Inputs in(state);
  TimeCells(state, [&](uint64_t& points, Job&) {
    points += in.candidates.size() * in.length;
    return in.quantized.PruneByKeogh(in.candidates, INFINITY) +
           in.quantized.PruneByReverseKeogh(in.candidates, INFINITY);
  });
}

void Sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->Args({64, 4})->Args({256, 13})->Args({1024, 103});
}

BENCHMARK(PlainCells)->Apply(Sizes);
BENCHMARK_CAPTURE(Float64Cells, pair, true)->Apply(Sizes);
BENCHMARK_CAPTURE(Float64Cells, lanes, false)->Apply(Sizes);
BENCHMARK(CodeCells)->Apply(Sizes);
BENCHMARK(KeoghPoints)->Apply(Sizes);

}  // namespace
}  // namespace warpkin::core
