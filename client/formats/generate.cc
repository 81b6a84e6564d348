#include "client/formats/generate.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <random>
#include <span>
#include <utility>

namespace warpkin::formats {
namespace {

// The standard fixes the engine's output but not that of its distributions, and math libraries
// round log and sin differently. So everything here is built from +, -, *, / and sqrt.

double Log(double x) {
  int exponent = 0;
  const double fraction = std::frexp(x, &exponent) * std::numbers::sqrt2;
  const double z = (fraction - 1) / (fraction + 1);
  double sum = 0;  // The series of atanh(z) / z, with |z| below 0.18.
  for (int odd = 21; odd >= 1; odd -= 2) sum = sum * z * z + 1.0 / odd;
  return 2 * z * sum + (exponent - 0.5) * std::numbers::ln2;
}

// sin(2 pi turns)
double SineOfTurns(double turns) {
  const double x = 2 * std::numbers::pi * (turns - std::round(turns));
  double sum = 1;
  for (int odd = 27; odd >= 3; odd -= 2) sum = 1 - sum * x * x / (odd * (odd - 1));
  return x * sum;
}

class Random {
 public:
  // Each series has a stream of its own. The odd multiplier keeps those of nearby seeds apart.
  Random(uint64_t seed, uint64_t index) : engine_(seed * 0x9e3779b97f4a7c15 + index) {}

  double Uniform(double low, double high) {
    return low + (high - low) * (static_cast<double>(engine_() >> 11) * 0x1p-53);
  }

  // Marsaglia's polar method.
  double Normal() {
    if (spare_) return *std::exchange(spare_, std::nullopt);
    while (true) {
      const double x = Uniform(-1, 1);
      const double y = Uniform(-1, 1);
      const double square = x * x + y * y;
      if (square == 0 || square >= 1) continue;
      const double scale = std::sqrt(-2 * Log(square) / square);
      spare_ = y * scale;
      return x * scale;
    }
  }

 private:
  std::mt19937_64 engine_;
  std::optional<double> spare_;
};

// Saito's cylinder, bell and funnel, with the onset and duration scaled from 128 points.
void Cbf(Random& random, size_t shape, std::span<double> values) {
  const auto length = static_cast<double>(values.size());
  const double onset = random.Uniform(length / 8, length / 4);
  const double duration = random.Uniform(length / 4, length * 3 / 4);
  const double height = 6 + random.Normal();
  for (double t = 0; double& value : values) {
    ++t;
    const double along = (t - onset) / duration;
    const std::array<double, 3> profile = {1, along, 1 - along};
    value = random.Normal() + (along >= 0 && along <= 1 ? height * profile[shape] : 0);
  }
}

void Walk(Random& random, size_t /*shape*/, std::span<double> values) {
  for (double position = 0; double& value : values) value = position += random.Normal();
}

// Alcock and Manolopoulos's six control charts, with time scaled to their 60 points.
void ControlChart(Random& random, size_t shape, std::span<double> values) {
  const double amplitude = random.Uniform(10, 15);
  const double period = random.Uniform(10, 15);
  const double slope = random.Uniform(0.2, 0.5);
  const double shift = random.Uniform(7.5, 20);
  const double shift_time = random.Uniform(20, 40);
  for (double point = 0; double& value : values) {
    const double t = ++point * 60 / static_cast<double>(values.size());
    const double step = t >= shift_time ? shift : 0;
    const std::array<double, 6> signal = {
        0, amplitude * SineOfTurns(t / period), slope * t, -slope * t, step, -step};
    value = 30 + 2 * random.Uniform(-3, 3) + signal[shape];
  }
}

// Geurts's two patterns: two steps, each up or down, of random place and duration amid noise.
void TwoPatterns(Random& random, size_t shape, std::span<double> values) {
  for (double& value : values) value = random.Normal();
  const auto length = static_cast<double>(values.size());
  const double first = random.Uniform(length / 8, length / 4);
  const double second = random.Uniform(length / 8, length / 4);
  const double a = random.Uniform(0, length - first - second);
  const double b = random.Uniform(0, length - first - second);
  const auto draw = [values](double start, double duration, bool up) {
    for (double t = 0; double& value : values) {
      const double along = (t++ - start) / duration;
      if (along >= 0 && along < 1) value = (along < 0.5) == up ? -5 : 5;
    }
  };
  draw(std::min(a, b), first, shape / 2 == 1);
  draw(std::max(a, b) + first, second, shape % 2 == 1);
}

struct Recipe {
  Generator generator;
  std::string_view name;
  int length;
  void (*fill)(Random&, size_t shape, std::span<double>);
  size_t classes;
  std::array<std::string_view, 6> labels;
};

constexpr std::array<Recipe, 4> kRecipes = {{
    {Generator::kCbf, "cbf", 128, Cbf, 3, {"cylinder", "bell", "funnel"}},
    {Generator::kWalk, "walk", 256, Walk, 1, {""}},
    {Generator::kControlChart,
     "control-chart",
     60,
     ControlChart,
     6,
     {"normal", "cyclic", "increasing", "decreasing", "up-shift", "down-shift"}},
    {Generator::kTwoPatterns,
     "two-patterns",
     128,
     TwoPatterns,
     4,
     {"down-down", "down-up", "up-down", "up-up"}},
}};

const Recipe& RecipeFor(Generator generator) {
  return *std::ranges::find(kRecipes, generator, &Recipe::generator);
}

}  // namespace

std::vector<std::string> GeneratorNames() {
  std::vector<std::string> names;
  names.reserve(kRecipes.size());
  for (const Recipe& recipe : kRecipes) names.emplace_back(recipe.name);
  return names;
}

std::optional<Generator> GeneratorNamed(std::string_view name) {
  const auto* recipe = std::ranges::find(kRecipes, name, &Recipe::name);
  if (recipe == kRecipes.end()) return std::nullopt;
  return recipe->generator;
}

int CustomaryLength(Generator generator) { return RecipeFor(generator).length; }

Series Generate(Generator generator, uint64_t seed, uint64_t index, int length, int channels) {
  const Recipe& recipe = RecipeFor(generator);
  const size_t shape = index % recipe.classes;
  const auto size = static_cast<size_t>(length);
  Series series{.label = std::string(recipe.labels[shape])};
  series.values = {std::vector<double>(size * static_cast<size_t>(channels)), channels};
  Random random(seed, index);
  for (size_t start = 0; start < series.values.data.size(); start += size) {
    recipe.fill(random, shape, std::span(series.values.data).subspan(start, size));
  }
  return series;
}

}  // namespace warpkin::formats
