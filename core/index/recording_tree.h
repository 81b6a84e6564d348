#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/series/recording.h"

namespace warpkin::core {

// Sums over some recordings.
struct RecordingTotals {
  size_t recordings = 0;
  int64_t held_points = 0;
  int64_t expired_points = 0;
  size_t memory_bytes = 0;
};

// One id whose recording is not the same object in two trees. Either side is null if it has none.
struct RecordingDifference {
  RecordingPtr before;
  RecordingPtr after;
};

// Recordings in id order, as an immutable B+ tree. A change makes a tree that shares all untouched
// nodes with this one, so it costs what it touches.
class RecordingTree {
 public:
  struct Node;

  // Puts `recording` under `id`, which is its own; or removes the id if `recording` is null.
  struct Edit {
    std::string_view id;
    RecordingPtr recording;
  };

  // Valid while the tree lives.
  class Iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = RecordingPtr;
    using difference_type = ptrdiff_t;
    using pointer = const RecordingPtr*;
    using reference = const RecordingPtr&;

    Iterator() = default;
    Iterator(const RecordingTree& tree, size_t index);

    const RecordingPtr& operator*() const;
    Iterator& operator++();
    Iterator operator++(int);
    bool operator==(const Iterator& other) const { return index_ == other.index_; }

   private:
    const RecordingTree* tree_ = nullptr;
    size_t index_ = 0;
    const Node* leaf_ = nullptr;
    size_t slot_ = 0;
  };

  RecordingTree();

  // These take constant time.
  const RecordingTotals& totals() const;
  size_t size() const { return totals().recordings; }
  bool empty() const { return size() == 0; }

  Iterator begin() const { return {*this, 0}; }
  Iterator end() const { return {*this, size()}; }

  // These take logarithmic time. Find gives null if there is no such recording.
  const RecordingPtr& operator[](size_t index) const { return *Iterator(*this, index); }
  RecordingPtr Find(std::string_view id) const;
  // The first recording whose id follows `id`.
  Iterator After(std::string_view id) const;

  // Finds each of `ids`, which are in order. Neighbours in the tree take constant time. The results
  // live as long as the tree, and point to null for an id that has no recording.
  std::vector<const RecordingPtr*> FindSorted(std::span<const std::string_view> ids) const;

  // The edits must have distinct ids.
  RecordingTree Edited(std::vector<Edit> edits) const;

  // In id order. If one tree came from the other, the cost follows the number of differences.
  std::vector<RecordingDifference> DifferencesFrom(const RecordingTree& before) const;

 private:
  std::shared_ptr<const Node> root_;  // Never null.
};

}  // namespace warpkin::core
