// Whole searches in the engine. Each benchmark times two ways of answering and reports their ratio.
#include <algorithm>
#include <chrono>
#include <cmath>

#include "benchmark/benchmark.h"
#include "core/subsequence/find.h"
#include "tests/bench/engine/plain_dtw.h"
#include "tests/core/samples.h"

namespace warpkin::core {
namespace {

using samples::Shape;

struct Data {
  Shape shape = Shape::kWalk;
  int count = 0;
  int shortest = 256;
  int longest = 256;
  int channels = 1;
};

struct Collection {
  explicit Collection(const Data& data) : snapshot({.lengths = Lengths::kNative}), values(20) {
    samples::Random random(1);
    const auto draw = [&] {
      return random.Draw(data.shape, random.Between(data.shortest, data.longest), data.channels);
    };
    std::vector<SeriesPtr> series(data.count);
    for (int i = 0; i < data.count; ++i) {
      series[i] = samples::MakeSeries(std::to_string(i), draw(), "", {{"site", 1.0 * (i % 100)}});
    }
    snapshot = samples::Add(snapshot, std::move(series));
    for (Values& one : values) queries.push_back({(one = draw()).view()});
  }

  void Answer(const SearchOptions& options, Scheduler& scheduler, size_t batch) const {
    for (size_t i = 0; i < queries.size(); i += batch) {
      benchmark::DoNotOptimize(scheduler.Run({}, [&](Job& job) {
        return Search(snapshot, std::span(queries).subspan(i, batch), options, job).status();
      }));
    }
  }

  Snapshot snapshot;
  std::vector<Values> values;
  std::vector<Query> queries;
};

// Reports the time of `first` over that of `second`.
template <class First, class Second>
void Compare(benchmark::State& state, First first, Second second) {
  using Time = std::chrono::steady_clock;
  std::chrono::duration<double> first_took{};
  std::chrono::duration<double> second_took{};
  while (state.KeepRunning()) {
    const auto start = Time::now();
    first();
    const auto middle = Time::now();
    second();
    first_took += middle - start;
    second_took += Time::now() - middle;
  }
  state.counters["ratio"] = first_took / second_took;
}

void OneThreadOverTwo(benchmark::State& state, Data data, size_t batch) {
  const Collection collection(data);
  Scheduler one(1);
  Scheduler two(2);
  Compare(
      state, [&] { collection.Answer({.k = 10}, one, batch); },
      [&] { collection.Answer({.k = 10}, two, batch); });
}

void FilteredOverUnfiltered(benchmark::State& state, Data data) {
  const Collection collection(data);
  Scheduler one(1);
  const SearchOptions filtered{.k = 10, .filter = {Filter::TagIn{"site", {7.0}}}};
  Compare(
      state, [&] { collection.Answer(filtered, one, 1); },
      [&] { collection.Answer({.k = 10}, one, 1); });
}

void PlainScanOverSearch(benchmark::State& state, Data data) {
  const Collection collection(data);
  Scheduler one(1);
  const std::vector<SeriesPtr> series = samples::All(collection.snapshot);
  const auto scan = [&] {
    for (size_t i = 0; i < series.size(); ++i) {
      const ValuesView query = collection.queries[i % collection.queries.size()].values;
      benchmark::DoNotOptimize(PlainDtw(series[i]->values.view(), query, Comparison().window));
    }
  };
  Compare(state, scan, [&] { collection.Answer({.k = 10}, one, 1); });
  // The scan measured each series once, which is one query's work.
  state.counters["ratio"] =
      state.counters["ratio"] * static_cast<double>(collection.queries.size());
}

struct Haystack {
  Haystack(Shape shape, int millions) : set({}) {
    samples::Random random(1);
    for (Values& needle : needles) needle = random.Draw(shape, 256);
    Recording recording({"r"}, 1, Clock::kNone);
    for (int i = 0; i < millions; ++i)
      recording = recording.Appended(random.Draw(shape, 1'000'000).view(), {}).value();
    set = set.With({std::make_shared<const Recording>(recording)}).value();
  }

  // A million points, each `value(position, walk)`.
  explicit Haystack(double (*value)(int, const Values&)) : Haystack(Shape::kWalk, 1) {
    const Values walk = set.Find("r")->Read(0, 1'000'000);
    Values values = walk;
    for (int i = 0; i < walk.length(); ++i) values.data[i] = value(i, walk);
    set = set.With({samples::Record("r", values)}).value();
  }

  void Answer(size_t k) const {
    for (const Values& needle : needles) {
      const Pattern pattern{needle.view()};
      benchmark::DoNotOptimize(
          samples::WithJob([&](Job& job) { return Find(set, {&pattern, 1}, {.k = k}, {}, job); }));
    }
  }

  std::vector<Values> needles{4};
  RecordingSet set;
};

void TenMatchesOverOne(benchmark::State& state, Shape shape) {
  const Haystack haystack(shape, 2);
  Compare(state, [&] { haystack.Answer(10); }, [&] { haystack.Answer(1); });
}

void TiedOverWalk(benchmark::State& state, double (*value)(int, const Values&)) {
  const Haystack tied(value);
  const Haystack walk(Shape::kWalk, 1);
  Compare(state, [&] { tied.Answer(10); }, [&] { walk.Answer(10); });
}

void FlatPatternOverWalk(benchmark::State& state) {
  const Haystack walk(Shape::kWalk, 1);
  Haystack flat = walk;
  for (Values& needle : flat.needles) std::ranges::fill(needle.data, 1);
  Compare(state, [&] { flat.Answer(10); }, [&] { walk.Answer(10); });
}

double Flat(int /*position*/, const Values& /*walk*/) { return 7; }
double Ramp(int position, const Values& /*walk*/) { return position; }
double RoundedRamp(int position, const Values& /*walk*/) { return 5 + position / 7'919.0; }
double Periodic(int position, const Values& walk) { return walk.data[position % 24]; }
double NearlyPeriodic(int position, const Values& /*walk*/) { return std::sin(position * 0.1); }
double MostlyStuck(int position, const Values& walk) {
  return walk.data[position - std::max(position % 20'000 - 200, 0)];
}

void HundredMillionPointsOverTen(benchmark::State& state) {
  const Haystack large(Shape::kWalk, 100);
  const Haystack small(Shape::kWalk, 10);
  Compare(state, [&] { large.Answer(1); }, [&] { small.Answer(1); });
  state.counters["bytes_a_point"] = static_cast<double>(large.set.MemoryBytes()) / 1e8;
}

constexpr Data kWalks{.count = 200'000};
constexpr Data kNoisy{.shape = Shape::kNoise, .count = 20'000};

BENCHMARK_CAPTURE(OneThreadOverTwo, batch, kWalks, 20)->Iterations(20);
BENCHMARK_CAPTURE(OneThreadOverTwo, single_walks, kWalks, 1)->Iterations(20);
BENCHMARK_CAPTURE(OneThreadOverTwo, single_noisy, kNoisy, 1)->Iterations(3);
BENCHMARK_CAPTURE(FilteredOverUnfiltered, walks, kWalks)->Iterations(20);
BENCHMARK_CAPTURE(PlainScanOverSearch, native, Data{.count = 20'000, .shortest = 128})
    ->Iterations(1);
BENCHMARK_CAPTURE(PlainScanOverSearch, channels, Data{.count = 20'000, .channels = 3})
    ->Iterations(1);
BENCHMARK_CAPTURE(PlainScanOverSearch, noisy, kNoisy)->Iterations(1);
BENCHMARK_CAPTURE(TenMatchesOverOne, walk, Shape::kWalk)->Iterations(3);
BENCHMARK_CAPTURE(TenMatchesOverOne, spiky, Shape::kSpiky)->Iterations(3);
BENCHMARK_CAPTURE(TiedOverWalk, flat, Flat)->Iterations(3);
BENCHMARK_CAPTURE(TiedOverWalk, ramp, Ramp)->Iterations(3);
BENCHMARK_CAPTURE(TiedOverWalk, rounded_ramp, RoundedRamp)->Iterations(3);
BENCHMARK_CAPTURE(TiedOverWalk, periodic, Periodic)->Iterations(3);
BENCHMARK_CAPTURE(TiedOverWalk, nearly_periodic, NearlyPeriodic)->Iterations(3);
BENCHMARK_CAPTURE(TiedOverWalk, mostly_stuck, MostlyStuck)->Iterations(3);
BENCHMARK(FlatPatternOverWalk)->Iterations(3);
BENCHMARK(HundredMillionPointsOverTen)->Iterations(1);

}  // namespace
}  // namespace warpkin::core
