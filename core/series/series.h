#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/series/tag_value.h"

namespace warpkin::core {

// Borrowed values, shaped [channel][time].
struct ValuesView {
  std::span<const double> data;
  int channels = 1;

  int length() const { return static_cast<int>(data.size() / static_cast<size_t>(channels)); }
  std::span<const double> channel(int index) const {
    const auto size = static_cast<size_t>(length());
    return data.subspan(static_cast<size_t>(index) * size, size);
  }
};

// Owned values, shaped [channel][time].
struct Values {
  std::vector<double> data;
  int channels = 1;

  ValuesView view() const { return {.data = data, .channels = channels}; }
  int length() const { return view().length(); }
};

// Sorted by key; keys are unique.
using Tags = std::vector<std::pair<std::string, TagValue>>;

// What a series or a recording carries besides its values. An empty label means none.
struct Metadata {
  std::string id;
  std::string label;
  Tags tags;

  // Null if there is no such tag.
  const TagValue* FindTag(std::string_view key) const;

  bool operator==(const Metadata&) const = default;
};

// A series as the user sent it.
struct Series : Metadata {
  Values values;
};

using SeriesPtr = std::shared_ptr<const Series>;

// The order that breaks ties and lists series: the shorter id first, then bytewise.
inline bool IdLess(std::string_view a, std::string_view b) {
  return a.size() != b.size() ? a.size() < b.size() : a < b;
}

// Whether two series have the same metadata and, bit for bit, the same values.
bool SameContent(const Series& a, const Series& b);

// The heap memory that a series held by a SeriesPtr takes.
size_t MemoryBytes(const Series& series);

}  // namespace warpkin::core
