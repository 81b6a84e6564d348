#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/cascade/result_collector.h"
#include "core/index/recording_set.h"
#include "core/index/snapshot.h"
#include "core/mining/discovery.h"
#include "core/subsequence/matcher.h"

namespace warpkin::core {

// Items at consecutive starts of one recording. Their keys are those of SubsequenceKey, so two
// items clash if their keys differ by less than the spacing.
struct ItemRun {
  const Recording* recording = nullptr;
  int64_t start = 0;
  Key first = 0;
  int count = 0;

  Key end() const { return first + count; }
  int64_t StartOf(Key key) const { return start + static_cast<int64_t>(key - first); }
  // The items from `from` up to `to`, which it must hold.
  ItemRun Part(Key from, Key to) const {
    return {recording, StartOf(from), from, static_cast<int>(to - from)};
  }
};

inline bool Clash(Key a, Key b, Key spacing) { return (a < b ? b - a : a - b) < spacing; }

// The keys that clash with one.
inline KeyRange Around(Key key, Key spacing) {
  return {.first = key - std::min(key, spacing - 1), .end = key + spacing};
}

// The items of a collection of recordings, which it borrows. Thread-safe.
class Items {
 public:
  enum class Flat : uint8_t { kIncluded, kLeftOut };

  struct Scope {
    const Filter& filter;
    const SearchRange& range;
    int length;
    Flat flat = Flat::kIncluded;
  };

  // FAILED_PRECONDITION if no gap-free stretch has the length.
  static absl::StatusOr<Items> Select(const RecordingSet& set, const Scope& scope, Job& job);

  // At least as many as there are items, and as runs of them. It reads no point.
  struct Amount {
    size_t items = 0;
    size_t runs = 0;
  };
  static Amount Estimate(const RecordingSet& set, const Scope& scope);

  int length() const { return length_; }
  int channels() const { return set_->settings().channels; }
  Normalize normalize() const { return set_->settings().normalize; }
  size_t size() const { return size_; }

  // These ascend. The second cuts the runs into parts of at most `size`.
  std::span<const ItemRun> runs() const { return runs_; }
  std::vector<ItemRun> Cut(int size) const;

  // These must be given one of the items.
  Item ItemAt(Key key) const;
  Key KeyOf(const Item& item) const;
  void Prepare(Key key, std::span<double> out) const;

  // The items that clash with none of `others`, which ascend, and the gaps between them.
  std::vector<KeyRange> ClearOf(std::span<const Key> others, Key spacing) const;

  // What Find gives for a prepared pattern, among `candidates` from ClearOf.
  absl::StatusOr<std::vector<ItemMatch>> Match(ValuesView pattern,
                                               std::span<const KeyRange> candidates,
                                               const SearchOptions& options, Spacing spacing,
                                               SearchStats& stats, Job& job) const;

 private:
  Items(const RecordingSet& set, int length) : set_(&set), length_(length) {}

  absl::Status AddRuns(const ItemRun& points, Flat flat, int64_t& longest, Job& job);

  const RecordingSet* set_;
  int length_;
  size_t size_ = 0;
  std::vector<ItemRun> runs_;
  std::vector<KeyRange> spans_;  // Of each recording, from its first item to its last.
};

// The first of ascending runs that ends after `key`; or their number.
size_t RunFrom(std::span<const ItemRun> runs, Key key);

// Writes an item of the run, prepared, as [channel][length].
void PrepareItem(const ItemRun& run, Key key, Normalize normalize, std::span<double> out);

// The series that pass a filter, in id order.
absl::StatusOr<std::vector<SeriesPtr>> SelectSeries(const Snapshot& snapshot, const Filter& filter,
                                                    Job& job);

// Completes stats that count only the pairs which were looked at, some perhaps several times.
// There are `pairs` in all, each with a matrix of `cells`. The rest were pruned in blocks.
void CountUnseenPairs(uint64_t pairs, uint64_t cells, SearchStats& stats);

}  // namespace warpkin::core
