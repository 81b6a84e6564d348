#include "core/index/recording_tree.h"

#include <algorithm>
#include <span>
#include <utility>

namespace warpkin::core {
namespace {

using Node = RecordingTree::Node;
using Edit = RecordingTree::Edit;

constexpr size_t kMaxEntries = 32;

// A recording in a leaf, or else a child. `id` is the least id in it, and borrows from it.
struct Entry {
  std::string_view id;
  RecordingPtr recording;
  std::shared_ptr<const Node> child;
};

using Entries = std::vector<Entry>;

// A function object, so that comparisons are inlined.
constexpr auto kIdLess = [](std::string_view a, std::string_view b) { return IdLess(a, b); };

}  // namespace

// Only the root may be empty. Removals do not join nodes, and so never make the tree deeper.
struct RecordingTree::Node {
  bool is_leaf() const { return entries.empty() || !entries.front().child; }

  // How many entries have an id up to `id`.
  size_t CountUpTo(std::string_view id) const {
    return std::ranges::upper_bound(entries, id, kIdLess, &Entry::id) - entries.begin();
  }

  Entries entries;
  RecordingTotals totals;
};

namespace {

RecordingTotals TotalsOf(const Entry& entry) {
  if (entry.child) return entry.child->totals;
  const Recording& recording = *entry.recording;
  return {1, recording.held(), recording.first(), recording.MemoryBytes()};
}

std::shared_ptr<const Node> MakeNode(Entries entries) {
  RecordingTotals sum{.memory_bytes = sizeof(Node) + entries.capacity() * sizeof(Entry)};
  for (const Entry& entry : entries) {
    const RecordingTotals totals = TotalsOf(entry);
    sum.recordings += totals.recordings;
    sum.held_points += totals.held_points;
    sum.expired_points += totals.expired_points;
    sum.memory_bytes += totals.memory_bytes;
  }
  return std::make_shared<const Node>(Node{std::move(entries), sum});
}

// Divides `entries` evenly among as few nodes as hold them, and adds those to `parents`.
void AddNodes(Entries entries, Entries& parents) {
  const auto count = std::ssize(entries);
  const auto nodes = static_cast<ptrdiff_t>((entries.size() + kMaxEntries - 1) / kMaxEntries);
  const auto first = std::make_move_iterator(entries.begin());
  for (ptrdiff_t i = 0; i < nodes; ++i) {
    auto node = MakeNode(Entries(first + count * i / nodes, first + count * (i + 1) / nodes));
    const std::string_view id = node->entries.front().id;
    parents.push_back({.id = id, .child = std::move(node)});
  }
}

Entries EditLeaf(const Node& leaf, std::span<Edit> edits) {
  Entries entries;
  entries.reserve(leaf.entries.size() + edits.size());
  auto old = leaf.entries.begin();
  for (Edit& edit : edits) {
    while (old != leaf.entries.end() && IdLess(old->id, edit.id)) entries.push_back(*old++);
    if (old != leaf.entries.end() && old->id == edit.id) ++old;
    if (edit.recording) entries.push_back({.id = edit.id, .recording = std::move(edit.recording)});
  }
  entries.insert(entries.end(), old, leaf.entries.end());
  return entries;
}

// The entries that `node` has after the sorted `edits`, however many that is.
Entries EditNode(const Node& node, std::span<Edit> edits) {
  if (node.is_leaf()) return EditLeaf(node, edits);
  Entries entries;
  entries.reserve(node.entries.size());
  for (size_t i = 0; i < node.entries.size(); ++i) {
    size_t count = edits.size();
    if (i + 1 < node.entries.size()) {
      const std::string_view next = node.entries[i + 1].id;
      count = std::ranges::lower_bound(edits, next, kIdLess, &Edit::id) - edits.begin();
    }
    if (count == 0) {
      entries.push_back(node.entries[i]);
    } else {
      AddNodes(EditNode(*node.entries[i].child, edits.first(count)), entries);
      edits = edits.subspan(count);
    }
  }
  return entries;
}

// The entry with `id`, and those after it in its leaf. Empty if there is no such entry.
std::span<const Entry> LeafFrom(const Node& node, std::string_view id) {
  const size_t count = node.CountUpTo(id);
  if (count == 0) return {};
  const Entry& entry = node.entries[count - 1];
  if (entry.child) return LeafFrom(*entry.child, id);
  if (entry.id != id) return {};
  return std::span(node.entries).subspan(count - 1);
}

// Walks a tree in id order, and opens a child only when asked to.
class Walk {
 public:
  explicit Walk(const Node& root) { Push(root); }

  // Null at the end.
  const Entry* next() const { return pending_.empty() ? nullptr : pending_.back(); }
  const Entry& Take() {
    const Entry& entry = *pending_.back();
    pending_.pop_back();
    return entry;
  }
  void Open() { Push(*Take().child); }

 private:
  void Push(const Node& node) {
    for (size_t i = node.entries.size(); i > 0; --i) pending_.push_back(&node.entries[i - 1]);
  }

  std::vector<const Entry*> pending_;
};

}  // namespace

RecordingTree::Iterator::Iterator(const RecordingTree& tree, size_t index)
    : tree_(&tree), index_(index), leaf_(tree.root_.get()), slot_(index) {
  if (index >= tree.size()) return;
  while (!leaf_->is_leaf()) {
    auto entry = leaf_->entries.begin();
    for (; slot_ >= entry->child->totals.recordings; ++entry) {
      slot_ -= entry->child->totals.recordings;
    }
    leaf_ = entry->child.get();
  }
}

const RecordingPtr& RecordingTree::Iterator::operator*() const {
  return leaf_->entries[slot_].recording;
}

RecordingTree::Iterator& RecordingTree::Iterator::operator++() {
  ++index_;
  if (++slot_ == leaf_->entries.size()) *this = Iterator(*tree_, index_);
  return *this;
}

RecordingTree::Iterator RecordingTree::Iterator::operator++(int) {
  const Iterator before = *this;
  ++*this;
  return before;
}

RecordingTree::RecordingTree() : root_(std::make_shared<const Node>()) {}

const RecordingTotals& RecordingTree::totals() const { return root_->totals; }

RecordingPtr RecordingTree::Find(std::string_view id) const {
  const std::span<const Entry> found = LeafFrom(*root_, id);
  return found.empty() ? nullptr : found.front().recording;
}

std::vector<const RecordingPtr*> RecordingTree::FindSorted(
    std::span<const std::string_view> ids) const {
  static const RecordingPtr none;
  std::vector<const RecordingPtr*> recordings;
  recordings.reserve(ids.size());
  std::span<const Entry> ahead;
  for (const std::string_view id : ids) {
    if (ahead.empty() || ahead.front().id != id) ahead = LeafFrom(*root_, id);
    recordings.push_back(ahead.empty() ? &none : &ahead.front().recording);
    if (!ahead.empty()) ahead = ahead.subspan(1);
  }
  return recordings;
}

RecordingTree::Iterator RecordingTree::After(std::string_view id) const {
  size_t index = 0;
  for (const Node* node = root_.get();;) {
    const size_t count = node->CountUpTo(id);
    if (count == 0 || node->is_leaf()) return {*this, index + count};
    for (size_t i = 0; i + 1 < count; ++i) index += node->entries[i].child->totals.recordings;
    node = node->entries[count - 1].child.get();
  }
}

RecordingTree RecordingTree::Edited(std::vector<Edit> edits) const {
  if (edits.empty()) return *this;
  if (!std::ranges::is_sorted(edits, kIdLess, &Edit::id)) {
    std::ranges::sort(edits, kIdLess, &Edit::id);
  }
  Entries entries = EditNode(*root_, edits);
  while (entries.size() > kMaxEntries) {
    Entries parents;
    AddNodes(std::move(entries), parents);
    entries = std::move(parents);
  }
  while (entries.size() == 1 && entries.front().child) {
    entries = Entries(entries.front().child->entries);
  }
  entries.shrink_to_fit();
  RecordingTree next;
  if (!entries.empty()) next.root_ = MakeNode(std::move(entries));
  return next;
}

std::vector<RecordingDifference> RecordingTree::DifferencesFrom(const RecordingTree& before) const {
  std::vector<RecordingDifference> differences;
  Walk old_walk(*before.root_);
  Walk new_walk(*root_);
  while (old_walk.next() != nullptr || new_walk.next() != nullptr) {
    const Entry* old = old_walk.next();
    const Entry* now = new_walk.next();
    if (now == nullptr || (old != nullptr && IdLess(old->id, now->id))) {
      if (old->child) {
        old_walk.Open();
      } else {
        differences.push_back({.before = old_walk.Take().recording});
      }
    } else if (old == nullptr || old->id != now->id) {
      if (now->child) {
        new_walk.Open();
      } else {
        differences.push_back({.after = new_walk.Take().recording});
      }
    } else if (old->child == now->child) {  // A shared node, or two recordings.
      if (old->recording != now->recording) differences.push_back({old->recording, now->recording});
      old_walk.Take();
      new_walk.Take();
    } else if (!now->child || TotalsOf(*old).recordings > TotalsOf(*now).recordings) {
      old_walk.Open();
    } else {
      new_walk.Open();
    }
  }
  return differences;
}

}  // namespace warpkin::core
