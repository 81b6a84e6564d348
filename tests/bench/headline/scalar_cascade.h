#pragma once

#include <cstddef>
#include <span>
#include <vector>

// The published scalar method for exact DTW search, in float64 on one thread: LB_Kim, LB_Keogh both
// ways with the query's largest points first (Rakthanmanon et al., 2012), then DTW that is
// abandoned early and leaves out cells above the best so far (Silva et al., 2018). Every series is
// z-normalised. It shares no code with the engine.
namespace warpkin::baseline {

struct Hit {
  double distance = 0;
  size_t position = 0;  // A row, or a start in a recording.

  auto operator<=>(const Hit&) const = default;
};

struct Envelope {
  std::vector<double> lower;
  std::vector<double> upper;
};

// Series of one length, with their envelopes computed ahead.
class Collection {
 public:
  Collection(const std::vector<std::vector<double>>& rows, int radius);

  // The nearest first.
  std::vector<Hit> Nearest(std::span<const double> query, size_t k) const;

 private:
  int radius_;
  size_t size_;
  std::vector<double> values_;  // Shaped [series][time], like both sides of the envelope.
  Envelope envelope_;
};

// One long series, with its envelope computed ahead.
class Recording {
 public:
  Recording(std::vector<double> values, int radius);

  Hit BestMatch(std::span<const double> query) const;

 private:
  int radius_;
  std::vector<double> values_;
  Envelope envelope_;
};

}  // namespace warpkin::baseline
