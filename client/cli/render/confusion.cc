#include "client/cli/render/confusion.h"

#include <algorithm>
#include <cstddef>
#include <set>
#include <vector>

#include "client/base/text.h"
#include "client/cli/render/table.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

using Counts = std::map<std::pair<std::string, std::string>, uint64_t>;

constexpr size_t kMaxMatrixLabels = 16;

// Puts "2" before "10".
struct ShorterFirst {
  bool operator()(const std::string& a, const std::string& b) const {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  }
};
using Labels = std::set<std::string, ShorterFirst>;

std::string Spell(const std::string& label) { return label.empty() ? "(none)" : label; }

std::string RenderMatrix(const Counts& counts, const Labels& own_labels, const Labels& labels) {
  std::vector<Table::Column> columns = {{"true \\ given"}};
  for (const std::string& label : labels) columns.push_back({Spell(label), Table::kRight});
  Table table(columns);
  for (const std::string& own : own_labels) {
    std::vector<std::string> cells = {own};
    for (const std::string& given : labels) {
      const auto count = counts.find({own, given});
      cells.push_back(count == counts.end() ? "." : FormatCount(count->second));
    }
    table.Add(cells);
  }
  return table.Render(2);
}

std::string RenderMistakes(const Counts& counts) {
  std::vector<const Counts::value_type*> mistakes;
  for (const auto& entry : counts) {
    if (entry.first.first != entry.first.second) mistakes.push_back(&entry);
  }
  std::ranges::sort(mistakes, [](const auto* a, const auto* b) {
    return a->second != b->second ? a->second > b->second : a->first < b->first;
  });
  Table table({{"true"}, {"given"}, {"queries", Table::kRight}});
  for (const auto* entry : mistakes) {
    table.Add({entry->first.first, Spell(entry->first.second), FormatCount(entry->second)});
  }
  return table.Render(2);
}

}  // namespace

void Confusion::Add(const std::string& own, const std::string& given) {
  if (own.empty()) return;
  ++counts_[{own, given}];
  ++total_;
  if (own != given) ++errors_;
}

std::string Confusion::Withhold(const std::string& reason) {
  counts_.clear();
  return fmt::format("No error rate: {}.", reason);
}

std::string Confusion::ErrorRate() const {
  return fmt::format("{} ({} of {})", FormatShare(error_rate()), FormatCount(errors_),
                     FormatCount(total_));
}

std::string Confusion::Render() const {
  Labels own_labels;
  Labels labels;
  for (const auto& [pair, count] : counts_) {
    own_labels.insert(pair.first);
    labels.insert({pair.first, pair.second});
  }
  return labels.size() <= kMaxMatrixLabels ? RenderMatrix(counts_, own_labels, labels)
                                           : RenderMistakes(counts_);
}

void Confusion::Write(Json& json) const {
  json.Field("labelled_count", total_);
  if (empty()) return;
  json.Field("errors", errors_).Field("error_rate", error_rate()).Array("confusion");
  for (const auto& [pair, count] : counts_) {
    json.Object()
        .Field("true_label", pair.first)
        .Field("label", pair.second)
        .Field("count", count)
        .EndObject();
  }
  json.EndArray();
}

}  // namespace warpkin::cli
