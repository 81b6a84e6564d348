#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/index/filter.h"
#include "core/index/row_set.h"

namespace warpkin::core {

// Finds a segment's rows by id, label and tag. Borrows the series, which must stay in place.
class MetadataIndex {
 public:
  // `by_id` lists the rows in id order.
  static absl::StatusOr<MetadataIndex> Build(std::span<const SeriesPtr> series,
                                             std::vector<int> by_id, Job& job);

  std::optional<int> Find(std::string_view id) const;

  // The rows whose ids follow `id`, in id order.
  std::span<const int> After(std::string_view id) const;

  // Takes time in proportion to the rows that the filter's tests match.
  absl::StatusOr<RowSet> Select(const Filter& filter, Job& job) const;

  size_t bytes() const;

 private:
  std::span<const int> WithTag(std::string_view key) const;
  std::span<const int> WithTag(std::string_view key, const TagValue& value) const;
  std::span<const int> WithTag(const Filter::TagRange& range) const;

  std::span<const SeriesPtr> series_;
  std::vector<int> by_id_;
  std::vector<int> by_label_;
  std::map<std::string_view, std::vector<int>> by_tag_;  // The rows that have a tag, by its value.
};

}  // namespace warpkin::core
