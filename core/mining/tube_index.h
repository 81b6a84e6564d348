#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kernel/tubes.h"
#include "core/mining/items.h"

namespace warpkin::core {

// Items in blocks of consecutive starts, each with its tube (see core/kernel/tubes.h). Blocks of
// like shape are put in *groups* of kTubeGroupSize, which hold their PAA. A *place* counts the
// blocks in that order. Each group has a bounding box, and these are grouped in turn. Thread-safe.
class TubeIndex {
 public:
  static absl::StatusOr<TubeIndex> Build(const Items& items, const Comparison& comparison,
                                         Job& job);
  static size_t MemoryBytes(Items::Amount amount, int length, int channels);

  const TubeLayout& layout() const { return table_.layout; }
  std::span<const ItemRun> blocks() const { return blocks_; }  // They ascend.
  int groups() const { return GroupsOf(blocks_.size()); }
  int BlockAt(int place) const { return order_[place]; }
  int PlaceOf(int block) const { return places_[block]; }

  // How to bound the tubes for pairs within a distance.
  TubeTable TableFor(double threshold) const;

  // A bit for each block of a group that the PAA leaves within the table's threshold of the block
  // at `place`. The second has one for each of the kTubeGroupSize groups that share a number.
  uint32_t BlocksNear(const TubeTable& table, int place, int group) const {
    return Near(table, place, paa_.data() + group * group_size());
  }
  uint32_t GroupsNear(const TubeTable& table, int place, int number) const {
    return Near(table, place, boxes_.data() + number * group_size());
  }

 private:
  TubeIndex(const Items& items, const Comparison& comparison);

  static int GroupsOf(size_t count) {
    return static_cast<int>((count + kTubeGroupSize - 1) / kTubeGroupSize);
  }
  size_t paa_size() const { return 4 * static_cast<size_t>(paa_segments_); }
  size_t group_size() const { return paa_size() * kTubeGroupSize; }

  struct Scratch;
  absl::Status ChooseQuantizers(const Items& items, Job& job);
  absl::Status SetTube(size_t block, Normalize normalize, Scratch& scratch, Job& job);
  void SetEnds(size_t block, int member, ValuesView prepared);
  void WritePaa(size_t block, Code* out) const;
  absl::Status SetGroups(std::span<const Code> paa, Job& job);
  uint32_t Near(const TubeTable& table, int place, const Code* group) const;

  Comparison comparison_;
  int length_;
  TubeTable table_;  // Its layout and measure.
  int paa_per_channel_ = 0;
  int paa_segments_ = 0;
  int paa_width_ = 1;
  ChannelQuantizers quantizers_;
  std::vector<Code> gaps_;
  std::vector<ItemRun> blocks_;
  std::vector<int> order_;
  std::vector<int> places_;
  AlignedArray<Code> tubes_;
  AlignedArray<double> ends_;
  AlignedArray<Code> paa_;
  AlignedArray<Code> boxes_;
};

}  // namespace warpkin::core
