#include "client/formats/tables/table_rows.h"

#include <algorithm>

#include "client/base/errors.h"
#include "client/formats/tables/column_names.h"
#include "common/status_macros.h"

namespace warpkin::formats {

TableRows::TableRows(FileContext& file, const TablePlan& plan)
    : file_(file),
      plan_(plan),
      reader_(file.input, plan.dialect.separator, plan.dialect.quote),
      numbers_(plan.decimal),
      fewest_cells_(plan.names.empty() ? SIZE_MAX : plan.names.size()) {
  for (const int column : plan.values) value_columns_.push_back(column + 1);
}

absl::StatusOr<bool> TableRows::Next() {
  empty_rows_.clear();
  blank_lines_ = 0;
  while (true) {
    WK_ASSIGN_OR_RETURN(const bool more, reader_.Next());
    if (!more) return false;
    const bool empty = cells().empty() || (plan_.width > 1 && cells().back().empty());
    if (!empty && !plan_.dialect.IsCommentOrHeader(cells())) break;
    if (!empty) continue;
    // A table of one column has no other way to write an empty cell.
    if (reader_.written_cells() > 1 || (plan_.width == 1 && !plan_.double_spaced)) {
      empty_rows_.push_back(line());
    } else if (!plan_.double_spaced) {
      ++blank_lines_;
    }
  }
  WK_RETURN_IF_ERROR(CheckWhole());
  if (plan_.open_ended || std::ssize(cells()) <= plan_.width) return true;
  return Error(plan_.width, fmt::format("expected {} at most, found {}",
                                        Counted(plan_.width, "cell"), cells().size()));
}

// A file that stops inside a row which is shorter than all above it was most likely cut.
absl::Status TableRows::CheckWhole() {
  const size_t written = reader_.written_cells();
  const bool ends_empty = written > cells().size();
  if (file_.input.line_is_open() && fewest_cells_ != SIZE_MAX) {
    const bool after_separator = written == cells().size() + 1 && !ended_in_empty_cell_;
    if (written < fewest_cells_ || (written == fewest_cells_ && after_separator)) {
      return Error(static_cast<int>(cells().size()),
                   "the file stops inside this row, so it may be cut short; if the row is whole, "
                   "end it with a line break");
    }
  }
  fewest_cells_ = std::min(fewest_cells_, written);
  ended_in_empty_cell_ = ended_in_empty_cell_ || ends_empty;
  return absl::OkStatus();
}

std::string TableRows::Id() const {
  std::string id;
  for (const int column : plan_.id) {
    if (!id.empty() && !cell(column).empty()) id += '/';
    id += cell(column);
  }
  return id;
}

TagValue TableRows::Tag(int column) const {
  if (plan_.text_tags.contains(column)) return std::string(cell(column));
  return TagOf(cell(column), plan_.decimal.value_or(DecimalMark::kPoint));
}

std::string TableRows::TagKey(int column) const {
  std::string name = column < std::ssize(plan_.names) ? plan_.names[column] : "";
  if (name.starts_with(kTagPrefix) && name != kTagPrefix) return name.substr(kTagPrefix.size());
  return name.empty() ? fmt::format("column{}", column + 1) : name;
}

absl::Status TableRows::ReadValues(std::vector<double>& values) {
  const auto read = [&](int column) { return numbers_.Read(cell(column), values.emplace_back()); };
  const auto fail = [&](int column) { return Error(column, numbers_.Complaint(cell(column))); };
  const auto count = static_cast<int>(cells().size());
  for (const int column : plan_.values) {
    if (plan_.open_ended && column >= count) break;
    if (!read(column)) return fail(column);
  }
  for (int column = plan_.width; column < count; ++column) {
    if (!read(column)) return fail(column);
  }
  return absl::OkStatus();
}

absl::Status TableRows::Error(int column, std::string_view message) const {
  const bool may_be_header =
      plan_.names.empty() && line() == plan_.first_line && !file_.options.header;
  return Invalid("{}: {}{}", file_.Place(line(), column + 1), message,
                 may_be_header ? "; give --header yes if this row names the columns" : "");
}

}  // namespace warpkin::formats
