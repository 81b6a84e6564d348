#include "tests/bench/survey/workload.h"

#include <array>
#include <random>

#include "client/formats/generate.h"
#include "fmt/core.h"

namespace warpkin::survey {
namespace {

std::vector<double> Spikes(std::mt19937_64& random, size_t size) {
  std::vector<double> values(size);
  std::normal_distribution<double> noise;
  for (double& value : values) value = noise(random) + (random() % 64 == 0 ? 100 : 0);
  return values;
}

std::vector<double> Steps(std::mt19937_64& random, size_t size) {
  std::vector<double> values(size, 1000);
  for (uint64_t steps = random() % 4; steps > 0; --steps) {
    for (size_t i = random() % size; i < size; ++i) values[i] += steps % 2 == 0 ? 1e-6 : -1e-6;
  }
  return values;
}

}  // namespace

std::string Workload::Name() const {
  constexpr std::array kNames = {"smooth", "noisy", "spiky", "flat"};
  return fmt::format("{}-{}x{}", kNames[static_cast<size_t>(kind)], count, length);
}

std::vector<Workload> Workloads(bool full) {
  using enum Kind;
  if (!full) {
    return {{kNoisy, 100, 128},   {kSmooth, 10'000, 24}, {kSmooth, 50'000, 128},
            {kSmooth, 100, 4096}, {kNoisy, 10'000, 128}, {kSpiky, 5'000, 256},
            {kFlat, 10'000, 128}};
  }
  std::vector<Workload> all;
  for (const Kind kind : {kSmooth, kNoisy, kSpiky, kFlat}) {
    all.insert(all.end(), {{kind, 100, 128},
                           {kind, 1'000, 4096},
                           {kind, 10'000, 1024},
                           {kind, 100'000, 256},
                           {kind, 1'000'000, 24}});
  }
  all.push_back({kSmooth, 1'000'000, 256});
  return all;
}

Series MakeSeries(Kind kind, uint64_t seed, int index, int length, int channels) {
  Series series;
  if (kind == Kind::kSmooth || kind == Kind::kNoisy) {
    const auto generator =
        kind == Kind::kSmooth ? formats::Generator::kWalk : formats::Generator::kCbf;
    series = formats::Generate(generator, seed, index, length, channels);
  } else {
    std::mt19937_64 random((seed << 32) + index);
    const size_t size = static_cast<size_t>(length) * channels;
    series.values = {kind == Kind::kSpiky ? Spikes(random, size) : Steps(random, size), channels};
  }
  series.id = std::to_string(index);
  series.label = std::to_string(index % 3);
  series.tags = {{"bucket", static_cast<double>(index % 100)}};
  return series;
}

}  // namespace warpkin::survey
