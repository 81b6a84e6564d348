#include "core/index/metadata_index.h"

#include <algorithm>
#include <utility>

#include "core/base/overloaded.h"

namespace warpkin::core {

MetadataIndex::MetadataIndex(std::span<const SeriesPtr> series, std::vector<int> by_id)
    : series_(series), by_id_(std::move(by_id)) {
  std::vector<std::pair<std::string_view, int>> labels;
  std::map<std::string_view, std::vector<std::pair<const TagValue*, int>>> tags;
  for (const int row : by_id_) {
    labels.emplace_back(series[row]->label, row);
    for (const auto& [key, value] : series[row]->tags) tags[key].emplace_back(&value, row);
  }
  const auto rows_in_order = [](auto& entries, auto key) {
    if (!std::ranges::is_sorted(entries, {}, key)) std::ranges::sort(entries, {}, key);
    std::vector<int> rows(entries.size());
    std::ranges::transform(entries, rows.begin(), [](const auto& entry) { return entry.second; });
    return rows;
  };
  by_label_ = rows_in_order(labels, [](const auto& entry) { return entry.first; });
  for (auto& [key, values] : tags) {
    by_tag_[key] =
        rows_in_order(values, [](const auto& entry) -> const TagValue& { return *entry.first; });
  }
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

RowSet MetadataIndex::Select(const Filter& filter) const {
  const bool narrows = std::holds_alternative<Filter::All>(filter.condition) ||
                       std::holds_alternative<Filter::None>(filter.condition);
  RowSet selected(static_cast<int>(series_.size()), narrows);
  const auto insert = [&](std::span<const int> rows) {
    for (const int row : rows) selected.Insert(row);
  };
  const auto label_of = [&](int row) -> const std::string& { return series_[row]->label; };
  std::visit(Overloaded{[&](const Filter::All& all) {
                          for (const Filter& part : all.parts) selected.Intersect(Select(part));
                        },
                        [&](const Filter::Any& any) {
                          for (const Filter& part : any.parts) selected.Unite(Select(part));
                        },
                        [&](const Filter::None& none) {
                          for (const Filter& part : none.parts) selected.Subtract(Select(part));
                        },
                        [&](const Filter::LabelIn& in) {
                          for (const std::string& label : in.labels) {
                            insert(std::ranges::equal_range(by_label_, label, {}, label_of));
                          }
                        },
                        [&](const Filter::TagIn& in) {
                          for (const TagValue& value : in.values) insert(WithTag(in.key, value));
                        },
                        [&](const Filter::TagRange& range) { insert(WithTag(range)); }},
             filter.condition);
  return selected;
}

size_t MetadataIndex::bytes() const {
  size_t rows = by_id_.size() + by_label_.size();
  for (const auto& tag : by_tag_) rows += tag.second.size();
  return rows * sizeof(int);
}

}  // namespace warpkin::core
