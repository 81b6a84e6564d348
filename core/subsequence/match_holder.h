#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/subsequence/subsequence_scan.h"
#include "core/subsequence/track.h"

namespace warpkin::core {

// One pattern of a watch, as it is compared.
struct PreparedPattern {
  int index = 0;
  Values values;
  int64_t spacing = 1;
  // Subsequences that clash with `source_start` in the recording of this incarnation are left out.
  int64_t source_incarnation = 0;
  int64_t source_start = 0;

  // The length of a recording at which a held subsequence from `start` is reported.
  int64_t DueAt(int64_t start) const { return start + spacing - 1 + values.length(); }
};

// The starts of the subsequences of `length` points that end in a leg. It may end before it starts.
PositionRange StartsOf(const Leg& leg, int length);

// Applies a watch's rule to one pattern over some legs: in each recording it holds the nearest
// subsequence so far, and reports it once no later one can clash with it. One thread uses it.
//
// A scan measures only the best of each group of `spacing` neighbouring starts. They all clash, so
// whatever else the rule would hold in a group gives way to the best. That leaves one case, a held
// subsequence whose reach ends inside the group, and then part of the group is scanned again.
class MatchHolder final : private ResultCollector {
 public:
  // Borrows the legs, the pattern and the options. `held` is what the legs' tracks hold of the
  // pattern.
  MatchHolder(std::span<const Leg> legs, const PreparedPattern& pattern,
              const SearchOptions& options, Normalize normalize, std::span<const LegMatch> held);

  // Takes a subsequence within the limit. Those of one leg must come in order of start.
  void Offer(int leg, int64_t start, double distance);

  // Finds the subsequences of the legs with these indices by itself. It replaces `last_scan`, which
  // may be null, and takes over its memory.
  absl::Status Scan(std::span<const int> legs, std::unique_ptr<SubsequenceScan>& last_scan,
                    SearchStats& stats, Job& job);

  struct Outcome {
    std::vector<LegMatch> reported;
    std::vector<LegMatch> held;
  };
  // Ends every leg.
  Outcome Finish() &&;

 private:
  struct Best {
    Key key;
    double distance;
  };

  double threshold() const override { return threshold_; }
  bool has_own_thresholds() const override { return pattern_.spacing > 1; }
  double ThresholdFor(Key key) const override;
  bool LosesTie(Key key, double distance) const override;
  void Prepare(Key key, int length, std::span<double> out) const override;
  void Accept(Key key, double distance) override;

  // A key holds a leg's index and a start, counted from the leg's first.
  Key KeyOf(int leg, int64_t start) const;
  static int LegOf(Key key) { return static_cast<int>(key >> 32U); }
  int64_t StartAt(Key key) const;
  Key GroupOf(Key key) const;

  // What the leg holds, if it clashes with the subsequence from `start`.
  const WatchMatch* Rival(int leg, int64_t start) const;
  bool IsSource(int leg, int64_t start) const;
  absl::Status ScanRange(int leg, PositionRange starts, SubsequenceScan& scan, Job& job) const;
  absl::Status OfferBestOf(int leg, PositionRange starts, double threshold, SubsequenceScan& scan,
                           Job& job);
  absl::Status OfferGroup(Best best, SubsequenceScan& scan, Job& job);

  const std::span<const Leg> legs_;
  const PreparedPattern& pattern_;
  const SearchOptions& options_;
  const Normalize normalize_;
  double threshold_;
  absl::flat_hash_map<int, WatchMatch> held_;  // By leg.
  absl::flat_hash_map<Key, Best> bests_;       // By the first key of their group.
  Outcome outcome_;
};

}  // namespace warpkin::core
