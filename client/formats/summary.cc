#include "client/formats/summary.h"

#include "client/base/errors.h"

namespace warpkin::formats {
namespace {

std::string Items(const FileSummary& summary, int64_t count) {
  return Counted(count, summary.recordings ? "recording" : "series");
}

std::string DescribeLabels(const FileSummary& summary) {
  constexpr size_t kMostShown = 8;
  if (summary.labels.empty()) return "no labels";
  const bool capped = summary.labels.size() == FileSummary::kMaxLabels;
  std::string text = (capped ? "at least " : "") + Counted(summary.labels.size(), "label");
  size_t shown = 0;
  for (const auto& [label, count] : summary.labels) {
    if (shown == kMostShown) return text + ", ...";
    text += fmt::format("{} {} ({})", shown == 0 ? ":" : ",", Quoted(label), FormatCount(count));
    ++shown;
  }
  return text;
}

}  // namespace

std::vector<std::string> Describe(const FileSummary& summary) {
  std::vector<std::string> lines = {summary.format + "; " + summary.layout};
  if (!summary.columns.empty()) lines.push_back(summary.columns);
  std::string shape = Items(summary, summary.series) + " of ";
  if (summary.shortest != summary.longest) shape += FormatCount(summary.shortest) + " to ";
  shape += Counted(summary.longest, "point");
  if (summary.channels > 1) shape += " in " + Counted(summary.channels, "channel");
  lines.push_back(shape + "; " + DescribeLabels(summary));
  if (summary.padding > 0) {
    lines.push_back("dropped " + Counted(summary.padding, "missing point") +
                    " at the end as padding");
  }
  return lines;
}

std::vector<std::string> Warnings(const FileSummary& summary) {
  std::vector<std::string> lines = summary.notes;
  if (summary.interpolated > 0) {
    lines.push_back("interpolated " + Counted(summary.interpolated, "missing value"));
  }
  if (summary.skipped > 0) {
    lines.push_back("skipped " + Counted(summary.skipped, "point") + " with a missing value");
  }
  if (summary.gaps > 0) lines.push_back("kept gaps of " + Counted(summary.gaps, "missing value"));
  if (summary.reordered > 0)
    lines.push_back("put " + Items(summary, summary.reordered) + " in time order");
  if (summary.repeated_times > 0) {
    lines.push_back("merged " + Counted(summary.repeated_times, "repeated time"));
  }
  if (summary.uneven > 0) {
    lines.push_back(fmt::format(
        "uneven times in {} ({}); points are compared by position, and --time-step turns skipped "
        "steps into missing values",
        Items(summary, summary.uneven), summary.first_uneven));
  }
  return lines;
}

}  // namespace warpkin::formats
