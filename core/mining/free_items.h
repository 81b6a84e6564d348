#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/mining/tube_index.h"

namespace warpkin::core {

// The items of an index that clash with no motif so far. Borrows the index.
class FreeItems {
 public:
  FreeItems(const TubeIndex& index, Key spacing)
      : index_(index),
        spacing_(spacing),
        taken_(index.blocks().size() * index.layout().members),
        groups_(index.groups()) {
    for (int block = 0; block < std::ssize(index.blocks()); ++block) {
      counts_.push_back(index.blocks()[block].count);
      size_ += counts_.back();
      Flip(block);
    }
  }

  Key spacing() const { return spacing_; }
  size_t size() const { return size_; }
  bool Has(int block, int member) const { return !taken_[Position(block, member)]; }
  int CountIn(int block) const { return counts_[block]; }
  // A bit for each block of the group that has any.
  uint32_t BlocksIn(int group) const { return groups_[group]; }

  void RemoveAround(Key key) {
    const auto [first, end] = Around(key, spacing_);
    const std::span<const ItemRun> blocks = index_.blocks();
    for (auto block = static_cast<int>(RunFrom(blocks, first));
         block < std::ssize(blocks) && blocks[block].first < end; ++block) {
      for (int member = 0; member < blocks[block].count; ++member) {
        if (!Has(block, member) || !Clash(blocks[block].first + member, key, spacing_)) continue;
        taken_[Position(block, member)] = true;
        --size_;
        --counts_[block];
        if (counts_[block] == 0) Flip(block);
      }
    }
  }

 private:
  size_t Position(int block, int member) const {
    return static_cast<size_t>(block) * index_.layout().members + member;
  }
  void Flip(int block) {
    const auto place = static_cast<unsigned>(index_.PlaceOf(block));
    groups_[place / kTubeGroupSize] ^= 1U << (place % kTubeGroupSize);
  }

  const TubeIndex& index_;
  Key spacing_;
  size_t size_ = 0;
  std::vector<bool> taken_;
  std::vector<int> counts_;
  std::vector<uint32_t> groups_;
};

}  // namespace warpkin::core
