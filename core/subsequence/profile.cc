#include "core/subsequence/profile.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <span>

#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "core/subsequence/subsequence_scan.h"

namespace warpkin::core {
namespace {

// Takes every distance. A subsequence's key is its index in `distances`.
class ProfileCollector final : public ResultCollector {
 public:
  ProfileCollector(const Recording& recording, int64_t first_start, Normalize normalize,
                   std::span<double> distances)
      : recording_(recording),
        first_start_(first_start),
        normalize_(normalize),
        distances_(distances) {}

  double threshold() const override { return kNoThreshold; }
  bool LosesTie(Key /*key*/, double /*distance*/) const override { return false; }
  void Prepare(Key key, int length, std::span<double> out) const override {
    const Values values = recording_.Read(first_start_ + static_cast<int64_t>(key), length);
    core::Prepare(values.view(), length, normalize_, out);
  }
  void Accept(Key key, double distance) override { distances_[key] = distance; }

 private:
  const Recording& recording_;
  const int64_t first_start_;
  const Normalize normalize_;
  const std::span<double> distances_;
};

}  // namespace

absl::StatusOr<Profile> DistanceProfile(const Recording& recording, PositionRange starts,
                                        ValuesView pattern, Normalize normalize,
                                        const Comparison& comparison, Job& job) {
  constexpr size_t kStartsAtOnce = 1024;
  const Stopwatch stopwatch;
  const int width = pattern.length();
  const Values prepared = Prepare(pattern, width, normalize);
  const SearchOptions options{.comparison = comparison, .k = SearchOptions::kEverything};
  const auto size = static_cast<size_t>(starts.end - starts.start);
  Profile profile{.distances = std::vector<double>(size, NAN)};
  ProfileCollector collector(recording, starts.start, normalize, profile.distances);
  std::atomic<size_t> next = 0;
  std::vector<SearchStats> of_thread(job.AvailableThreads());
  WK_RETURN_IF_ERROR(job.ParallelFor(of_thread.size(), [&](size_t thread, Job& worker) {
    SearchStats stats;
    SubsequenceScan scan(options, normalize, prepared.view(), collector, stats);
    for (Key key = next.fetch_add(kStartsAtOnce); key < size; key = next.fetch_add(kStartsAtOnce)) {
      const int64_t start = starts.start + static_cast<int64_t>(key);
      const auto count = static_cast<int>(std::min<size_t>(kStartsAtOnce, size - key));
      WK_RETURN_IF_ERROR(scan.Scan(recording, start, count, key, worker));
    }
    WK_RETURN_IF_ERROR(scan.Finish(worker));
    of_thread[thread] = stats;
    return absl::OkStatus();
  }));
  for (const SearchStats& stats : of_thread) profile.stats += stats;
  profile.stats.cells_full = profile.stats.candidates * width * width;
  profile.seconds = stopwatch.Seconds();
  return profile;
}

}  // namespace warpkin::core
