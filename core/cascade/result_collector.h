#pragma once

#include <cstdint>
#include <span>

namespace warpkin::core {

// Names a candidate: a series of a snapshot, or a subsequence of a recording.
using Key = uint64_t;

// Collects a search's results, and so knows its threshold. It also supplies the candidates' values.
class ResultCollector {
 public:
  virtual ~ResultCollector() = default;

  // No candidate farther than this is in the answer: the best-so-far of the k-th result, or
  // max_distance. It only falls during a scan, but may be higher in the next.
  virtual double threshold() const = 0;

  // The same for one candidate. It is lower only where a candidate must also beat those that it
  // overlaps, which has_own_thresholds tells.
  virtual bool has_own_thresholds() const { return false; }
  virtual double ThresholdFor(Key /*key*/) const { return threshold(); }

  // Whether a candidate is out of the answer even at a `distance` that equals its threshold.
  virtual bool LosesTie(Key key, double distance) const = 0;

  // A hint that Prepare will follow, for this candidate and a few more.
  virtual void Prefetch(Key /*key*/) const {}

  // Writes a candidate's prepared values, which are [channel][length].
  virtual void Prepare(Key key, int length, std::span<double> out) const = 0;

  // Takes a candidate's exact distance.
  virtual void Accept(Key key, double distance) = 0;
};

}  // namespace warpkin::core
