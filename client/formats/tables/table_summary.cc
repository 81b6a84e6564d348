#include "client/formats/tables/table_summary.h"

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/base/errors.h"
#include "client/formats/cells/times.h"
#include "client/formats/tables/column_names.h"

namespace warpkin::formats {
namespace {

std::string DescribeSeparator(char separator) {
  if (separator == ',') return "commas";
  if (separator == ';') return "semicolons";
  if (separator == '\t') return "tabs";
  return separator == ' ' ? "spaces" : Quoted({&separator, 1});
}

std::string DescribeLayout(const TablePlan& plan) {
  const bool single = plan.values.size() == 1;
  if (plan.layout == Layout::kRows) return "a series a row";
  if (plan.channel) return "long form, a channel a row";
  if (plan.layout == Layout::kLong) return single ? "long form" : "long form, a channel a column";
  if (single) return "one series";
  return plan.layout == Layout::kChannels
             ? "one series, a channel a column"
             : "a series a column (--layout channels joins them into one)";
}

}  // namespace

void Describe(const TablePlan& plan, FileContext& file) {
  FileSummary& summary = file.summary;
  summary.format = file.options.format == Format::kUcr ? "UCR text" : "table";
  if (plan.width > 1) summary.format += " split by " + DescribeSeparator(plan.dialect.separator);
  summary.format += plan.names.empty() ? ", no header" : ", with a header";
  if (plan.decimal == DecimalMark::kComma) summary.format += ", decimal commas";
  if (file.options.format == Format::kArff) summary.format = "ARFF";
  if (plan.dates.order) summary.format += fmt::format(", {}", Describe(*plan.dates.order));
  if (file.options.time_zone) summary.format += ", " + Printable(file.options.time_zone->name());
  summary.columns.clear();
  summary.layout = DescribeLayout(plan);
  const auto add = [&](std::string_view role, std::span<const int> columns) {
    if (columns.empty()) return;
    summary.columns += fmt::format("{}{}: {}", summary.columns.empty() ? "" : "; ", role,
                                   ListColumns(columns, plan.names));
  };
  add("id", plan.id);
  if (plan.label) add("label", {&*plan.label, 1});
  add("time", plan.time.columns());
  if (plan.channel) add("channel", {&*plan.channel, 1});
  std::vector<int> tags = plan.tags;
  tags.insert(tags.end(), plan.spare.begin(), plan.spare.end());
  add("tags", tags);
  if (plan.open_ended && plan.values.back() + 1 == plan.width &&
      plan.values.back() - plan.values.front() + 1 == std::ssize(plan.values)) {
    add("values", std::span(plan.values).first(1));
    summary.columns += " on";
  } else {
    add("values", plan.values);
  }
}

}  // namespace warpkin::formats
