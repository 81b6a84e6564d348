#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "core/knn/search.h"
#include "core/series/recording.h"

// Seeded inputs, and shorthands that stop the program on an unexpected error.
namespace warpkin::core::samples {

enum class Shape : uint8_t {
  kWalk,
  kNoise,
  kSeasonal,
  kSpiky,
  kSmallIntegers,    // Many ties.
  kNearDuplicates,   // One shape, with noise far below a code.
  kMixedMagnitudes,  // From 1e-3 to 1e12.
  kOffset,           // Small moves around 1e9.
  kTiny,             // So small that squares underflow.
  kCount,
};

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  // Both ends are inclusive.
  int Between(int low, int high) { return std::uniform_int_distribution(low, high)(engine_); }
  bool OneIn(int count) { return Between(1, count) == 1; }
  double Normal() { return normal_(engine_); }

  Shape AnyShape() { return static_cast<Shape>(Between(0, static_cast<int>(Shape::kCount) - 1)); }
  Values Draw(Shape shape, int length, int channels = 1);
  Window AnyWindow();
  // With parameters of about the size of the shape's values.
  Comparison AnyComparison(Shape shape, Normalize normalize);

 private:
  std::mt19937_64 engine_;
  std::normal_distribution<double> normal_;
};

SeriesPtr MakeSeries(std::string id, Values values, std::string label = "", Tags tags = {});
RecordingPtr Record(const std::string& id, const Values& values,
                    const std::vector<double>& times = {});
Comparison MakeComparison(const std::string& measure, const std::string& window);

// Settings that compare series as they are: neither normalised nor resampled.
Settings Raw(const std::string& window, const std::string& measure = "dtw");
// Zero everywhere but at one position.
Values Spike(int length, int at, double height);
// Always the same series, whose ids count from 0.
std::vector<SeriesPtr> Drawn(Shape shape, int count, int length);

// Returns work(job), run on `threads` threads.
template <class Work>
auto WithJob(Work work, int threads = 1, const Interruption& interruption = {}) {
  std::optional<decltype(work(std::declval<Job&>()))> result;
  Scheduler(threads)
      .Run(interruption,
           [&](Job& job) {
             result.emplace(work(job));
             return absl::OkStatus();
           })
      .IgnoreError();
  return std::move(result).value();
}

std::vector<SeriesPtr> All(const Snapshot& snapshot);
Snapshot Add(const Snapshot& snapshot, std::vector<SeriesPtr> series);
Answer SearchOne(const Snapshot& snapshot, const Query& query, const SearchOptions& options,
                 int threads = 1);

// Each hit as "id=distance", with every bit of the distance.
std::vector<std::string> Spelled(const std::vector<Hit>& hits);

}  // namespace warpkin::core::samples
