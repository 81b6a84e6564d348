#include "tests/core/samples.h"

#include <array>
#include <cmath>
#include <utility>

#include "absl/strings/str_format.h"

namespace warpkin::core::samples {

Values Random::Draw(Shape shape, int length, int channels) {
  Values values{{}, channels};
  const double magnitude = OneIn(20) ? std::pow(10, Between(0, 12)) : 1e-3;
  for (int channel = 0; channel < channels; ++channel) {
    const double frequency = Between(100, 600) * 0.0628 / length;
    const double phase = Between(0, 628) * 0.01;
    double walk = 0;
    for (int i = 0; i < length; ++i) {
      const double noise = Normal();
      walk += noise;
      values.data.push_back([&]() -> double {
        switch (shape) {
          case Shape::kNoise:
            return noise;
          case Shape::kSeasonal:
            return 4 * std::sin(frequency * i + phase) + noise;
          case Shape::kSpiky:
            return OneIn(40) ? 30 * noise : 0.01 * walk;
          case Shape::kSmallIntegers:
            return Between(0, 2);
          case Shape::kNearDuplicates:
            return std::sin(0.3 * i) + 1e-8 * noise;
          case Shape::kMixedMagnitudes:
            return magnitude * walk;
          case Shape::kOffset:
            return 1e9 - 1e3 * channel + walk;
          case Shape::kTiny:
            return 1e-162 * walk;
          default:
            return walk;
        }
      }());
    }
  }
  return values;
}

Window Random::AnyWindow() {
  if (OneIn(8)) return Window::Full();
  return OneIn(2) ? Window::Radius(Between(0, 6)) : Window::Percent(Between(0, 30));
}

Comparison Random::AnyComparison(Shape shape, Normalize normalize) {
  const std::vector<Measure> measures = Measure::All();
  const bool offset = shape == Shape::kOffset && normalize == Normalize::kNone;
  Comparison comparison{
      .measure = measures[OneIn(3) ? 0 : Between(0, static_cast<int>(measures.size()) - 1)],
      .window = AnyWindow()};
  const double amount = Between(0, 4) * 0.25;
  const double gap = (offset && OneIn(2) ? 1e9 : 0) + Between(-1, 1) * (OneIn(6) ? 1e6 : 0.5);
  constexpr std::array kCosts = {0.0, 0.0, 1e-163, 1e-9, 1e-3, 0.01,
                                 0.1, 0.3, 1.0,    4.0,  1e4,  1e100};
  const double penalty = kCosts[Between(0, kCosts.size() - 1)];
  const double stiffness = kCosts[Between(0, OneIn(4) ? kCosts.size() - 1 : 5)];
  for (const Measure measure : measures) {
    for (const Parameter& parameter : measure.parameters()) {
      double value = parameter.role == ParameterRole::kGapValue ? gap : amount;
      if (parameter.role == ParameterRole::kPenalty) value = penalty;
      if (parameter.role == ParameterRole::kStiffness) value = stiffness;
      comparison.parameters.Set(parameter.name, std::clamp(value, parameter.min, parameter.max));
    }
  }
  return comparison;
}

SeriesPtr MakeSeries(std::string id, Values values, std::string label, Tags tags) {
  return std::make_shared<const Series>(
      Series{{std::move(id), std::move(label), std::move(tags)}, std::move(values)});
}

Comparison MakeComparison(const std::string& measure, const std::string& window) {
  return {Measure::Parse(measure).value(), Window::Parse(window).value()};
}

Settings Raw(const std::string& window, const std::string& measure) {
  return {MakeComparison(measure, window), Normalize::kNone, Lengths::kNative};
}

Values Spike(int length, int at, double height) {
  Values values{std::vector<double>(length)};
  values.data[at] = height;
  return values;
}

std::vector<SeriesPtr> Drawn(Shape shape, int count, int length) {
  Random random(7);
  std::vector<SeriesPtr> series(count);
  for (int i = 0; i < count; ++i) {
    series[i] = MakeSeries(std::to_string(i), random.Draw(shape, length));
  }
  return series;
}

RecordingPtr Record(const std::string& id, const Values& values, const std::vector<double>& times) {
  const Recording empty({id}, values.channels, times.empty() ? Clock::kNone : Clock::kNumbers);
  return std::make_shared<const Recording>(empty.Appended(values.view(), times).value());
}

std::vector<SeriesPtr> All(const Snapshot& snapshot) {
  return WithJob([&](Job& job) { return snapshot.All(job); }).value();
}

Snapshot Add(const Snapshot& snapshot, std::vector<SeriesPtr> series) {
  return WithJob([&](Job& job) { return snapshot.With(std::move(series), job); }).value();
}

Answer SearchOne(const Snapshot& snapshot, const Query& query, const SearchOptions& options,
                 int threads) {
  return WithJob([&](Job& job) { return Search(snapshot, {&query, 1}, options, job); }, threads)
      .value()[0];
}

std::vector<std::string> Spelled(const std::vector<Hit>& hits) {
  std::vector<std::string> lines;
  lines.reserve(hits.size());
  for (const Hit& hit : hits) {
    lines.push_back(absl::StrFormat("%s=%.17g", hit.series->id, hit.distance));
  }
  return lines;
}

}  // namespace warpkin::core::samples
