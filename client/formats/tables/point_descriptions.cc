#include "client/formats/tables/point_descriptions.h"

#include "client/base/errors.h"
#include "client/formats/cells/cells.h"
#include "client/formats/cells/times.h"
#include "client/formats/tables/column_names.h"
#include "common/status_macros.h"

namespace warpkin::formats {

absl::Status DescriptionReader::Read(Description& description) {
  description.cells.resize(static_cast<size_t>(plan_.width));
  if (plan_.label) WK_RETURN_IF_ERROR(ReadLabel(description, *plan_.label));
  for (const int column : plan_.tags) WK_RETURN_IF_ERROR(ReadTag(description, column));
  for (const int column : plan_.spare) WK_RETURN_IF_ERROR(ReadSpare(description, column));
  return absl::OkStatus();
}

Series DescriptionReader::HandOut(const Description& description) {
  handed_out_ = true;
  Series series = description.series;
  for (const int column : LeftOut()) series.tags.erase(rows_.TagKey(column));
  return series;
}

// Whether the cell is neither empty nor the one that the series had before.
bool DescriptionReader::IsNew(Description& description, int column) const {
  const std::string_view cell = rows_.cell(column);
  std::string& before = description.cells[static_cast<size_t>(column)];
  if (cell.empty() || cell == before) return false;
  before = cell;
  return true;
}

absl::Status DescriptionReader::ReadLabel(Description& description, int column) const {
  if (!IsNew(description, column)) return absl::OkStatus();
  Series& series = description.series;
  const std::string label = LabelOf(rows_.cell(column));
  if (series.label.empty()) series.label = label;
  if (label.empty() || label == series.label) return absl::OkStatus();
  return rows_.Error(column, fmt::format("{} has the label {} above and {} here; give "
                                         "--label-column none to leave labels out",
                                         Quoted(series.id), Quoted(series.label), Quoted(label)));
}

absl::Status DescriptionReader::ReadTag(Description& description, int column) const {
  if (!IsNew(description, column)) return absl::OkStatus();
  Series& series = description.series;
  const TagValue value = rows_.Tag(column);
  const TagValue& first = series.tags.try_emplace(rows_.TagKey(column), value).first->second;
  if (first == value) return absl::OkStatus();
  return rows_.Error(
      column, "a tag has one value for a series, but it changes within " + Quoted(series.id));
}

absl::Status DescriptionReader::ReadSpare(Description& description, int column) {
  const bool had_value = !description.cells[static_cast<size_t>(column)].empty();
  if (changing_.contains(column) || !IsNew(description, column)) return absl::OkStatus();
  if (!had_value && !handed_out_) {
    description.series.tags[rows_.TagKey(column)] = rows_.Tag(column);
    return absl::OkStatus();
  }
  const bool stored = had_value && handed_out_ && !file_.options.append;
  if (plan_.possible_keys.contains(column) || stored) return AskForRole(description, column);
  changing_.insert(column);
  return absl::OkStatus();
}

absl::Status DescriptionReader::AskForRole(const Description& description, int column) const {
  std::string as_time;
  if (plan_.time.empty() && ParseAnyTime(rows_.cell(column))) {
    as_time =
        "--time-column " + SelectorOf({&column, 1}, plan_.names) + " if it counts the points, ";
  }
  return rows_.Error(
      column, fmt::format("{} changes within {}; give {}, or --tag-columns none to leave it out",
                          ListColumns({&column, 1}, plan_.names), Quoted(description.series.id),
                          as_time + AdviseOnKeys(plan_, {column})));
}

std::string AdviseOnKeys(const TablePlan& plan, const std::vector<int>& columns) {
  std::vector<int> id = plan.id;
  id.insert(id.end(), columns.begin(), columns.end());
  const std::string as_id =
      fmt::format("--id-column {} if that names the series", SelectorOf(id, plan.names));
  if (columns.size() > 1 || plan.channel) return as_id;
  const std::string as_channel =
      fmt::format("--channel-column {} if it names the channel", SelectorOf(columns, plan.names));
  return plan.id.empty() ? as_id + ", " + as_channel : as_channel + ", " + as_id;
}

}  // namespace warpkin::formats
