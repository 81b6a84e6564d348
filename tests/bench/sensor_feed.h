#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "tests/bench/must.h"
#include "warpkin/client.h"

namespace warpkin::bench {

// Sensors that each send one point of a random walk every 0.1 s, by their own clock.
class SensorFeed {
 public:
  SensorFeed(Client client, std::string collection, int sensors, Settings settings = {})
      : client_(std::move(client)),
        collection_(std::move(collection)),
        options_{.create = true, .settings = std::move(settings)},
        values_(sensors) {
    for (int i = 0; i < sensors; ++i) ids_.push_back("sensor" + std::to_string(i));
  }

  // Appends a point to every sensor in one call.
  AppendResult Tick() { return Send(0, ids_.size()); }

  // Appends a point to one sensor.
  AppendResult TickOne() {
    const size_t sensor = random_() % ids_.size();
    return Send(sensor, sensor + 1);
  }

 private:
  AppendResult Send(size_t sensor, size_t end) {
    const double time = static_cast<double>(17'000'000'000 + ticks_++) / 10;
    const auto next = [&]() -> std::optional<RecordingPiece> {
      if (sensor == end) return std::nullopt;
      const double value = values_[sensor] += step_(random_);
      return RecordingPiece{
          .id = ids_[sensor++], .values = {{value}}, .times = {time}, .clock = Clock::kUtc};
    };
    return Must(client_.AppendAtEnd(collection_, next, options_));
  }

  Client client_;
  std::string collection_;
  AppendAtEndOptions options_;
  std::vector<std::string> ids_;
  std::vector<double> values_;
  std::mt19937_64 random_{1};
  std::uniform_real_distribution<double> step_{-1, 1};
  int64_t ticks_ = 0;
};

}  // namespace warpkin::bench
