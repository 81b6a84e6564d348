#include "core/index/metadata_index.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "common/status_macros.h"
#include "core/base/overloaded.h"
#include "core/base/yielding.h"

namespace warpkin::core {
namespace {

// The rows of entries (key, row), in the order that `less` gives their keys.
template <class Key, class Less>
absl::StatusOr<std::vector<int>> RowsInOrder(std::vector<std::pair<Key, int>>& entries,
                                             const Less& less, Job& job) {
  const auto by_key = [&](const auto& a, const auto& b) { return less(a.first, b.first); };
  WK_RETURN_IF_ERROR(Sort(std::span(entries), by_key, job));
  std::vector<int> rows(entries.size());
  std::ranges::transform(entries, rows.begin(), [](const auto& entry) { return entry.second; });
  return rows;
}

}  // namespace

absl::StatusOr<MetadataIndex> MetadataIndex::Build(std::span<const SeriesPtr> series,
                                                   std::vector<int> by_id, Job& job) {
  std::vector<std::pair<std::string_view, int>> labels;
  std::map<std::string_view, std::vector<std::pair<const TagValue*, int>>> tags;
  labels.reserve(by_id.size());
  WK_RETURN_IF_ERROR(ForEachIndex(by_id.size(), job, [&](size_t i) {
    const int row = by_id[i];
    labels.emplace_back(series[row]->label, row);
    for (const auto& [key, value] : series[row]->tags) tags[key].emplace_back(&value, row);
  }));
  MetadataIndex index;
  index.series_ = series;
  index.by_id_ = std::move(by_id);
  WK_ASSIGN_OR_RETURN(index.by_label_, RowsInOrder(labels, std::less(), job));
  const auto value_less = [](const TagValue* a, const TagValue* b) { return *a < *b; };
  for (auto& [key, values] : tags) {
    WK_RETURN_IF_ERROR(job.Poll());
    WK_ASSIGN_OR_RETURN(index.by_tag_[key], RowsInOrder(values, value_less, job));
  }
  return index;
}

std::span<const int> MetadataIndex::After(std::string_view id) const {
  const auto id_of = [&](int row) -> std::string_view { return series_[row]->id; };
  // New ids often follow all stored ones.
  if (!IdLess(id, id_of(by_id_.back()))) return {};
  return {std::ranges::upper_bound(by_id_, id, IdLess, id_of), by_id_.end()};
}

std::optional<int> MetadataIndex::Find(std::string_view id) const {
  if (IdLess(id, series_[by_id_.front()]->id)) return std::nullopt;
  const size_t not_after = by_id_.size() - After(id).size();
  const int row = by_id_[not_after - 1];
  return series_[row]->id == id ? std::optional(row) : std::nullopt;
}

std::span<const int> MetadataIndex::WithTag(std::string_view key) const {
  const auto found = by_tag_.find(key);
  if (found == by_tag_.end()) return {};
  return found->second;
}

std::span<const int> MetadataIndex::WithTag(std::string_view key, const TagValue& value) const {
  const auto value_of = [&](int row) -> const TagValue& { return *series_[row]->FindTag(key); };
  return std::ranges::equal_range(WithTag(key), value, {}, value_of);
}

std::span<const int> MetadataIndex::WithTag(const Filter::TagRange& range) const {
  const std::span<const int> rows = WithTag(range.key);
  const auto too_low = [&](int row) {
    return range.StartsAfter(*series_[row]->FindTag(range.key));
  };
  const auto low_enough = [&](int row) {
    return !range.EndsBefore(*series_[row]->FindTag(range.key));
  };
  const auto first = std::ranges::partition_point(rows, too_low);
  return {first, std::partition_point(first, rows.end(), low_enough)};
}

absl::StatusOr<RowSet> MetadataIndex::Select(const Filter& filter, Job& job) const {
  const bool narrows = std::holds_alternative<Filter::All>(filter.condition) ||
                       std::holds_alternative<Filter::None>(filter.condition);
  RowSet selected(static_cast<int>(series_.size()), narrows);
  const auto insert = [&](std::span<const int> rows) {
    for (const int row : rows) selected.Insert(row);
    return job.Poll();
  };
  const auto combine = [&](const std::vector<Filter>& parts, auto operation) -> absl::Status {
    for (const Filter& part : parts) {
      WK_ASSIGN_OR_RETURN(const RowSet rows, Select(part, job));
      std::invoke(operation, selected, rows);
    }
    return absl::OkStatus();
  };
  const auto label_of = [&](int row) -> const std::string& { return series_[row]->label; };
  const Overloaded select{
      [&](const Filter::All& all) { return combine(all.parts, &RowSet::Intersect); },
      [&](const Filter::Any& any) { return combine(any.parts, &RowSet::Unite); },
      [&](const Filter::None& none) { return combine(none.parts, &RowSet::Subtract); },
      [&](const Filter::LabelIn& in) -> absl::Status {
        for (const std::string& label : in.labels) {
          WK_RETURN_IF_ERROR(insert(std::ranges::equal_range(by_label_, label, {}, label_of)));
        }
        return absl::OkStatus();
      },
      [&](const Filter::TagIn& in) -> absl::Status {
        for (const TagValue& value : in.values) WK_RETURN_IF_ERROR(insert(WithTag(in.key, value)));
        return absl::OkStatus();
      },
      [&](const Filter::TagRange& range) { return insert(WithTag(range)); }};
  WK_RETURN_IF_ERROR(std::visit(select, filter.condition));
  return selected;
}

size_t MetadataIndex::bytes() const {
  size_t rows = by_id_.size() + by_label_.size();
  for (const auto& tag : by_tag_) rows += tag.second.size();
  return rows * sizeof(int);
}

}  // namespace warpkin::core
