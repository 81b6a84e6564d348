#include "client/formats/labels.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "client/base/errors.h"
#include "client/formats/cells/cells.h"
#include "client/formats/parser.h"
#include "client/formats/tables/column_names.h"
#include "client/formats/tables/row_reader.h"
#include "client/formats/tables/table_sample.h"
#include "common/status_macros.h"
#include "common/utf8.h"

namespace warpkin::formats {
namespace {

struct Row {
  int64_t line = 0;
  std::vector<std::string> cells;

  std::string_view cell(size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : "";
  }
  std::optional<size_t> Find(std::string_view name) const {
    const auto found = std::ranges::find(cells, Lowercase(name), Lowercase);
    return found == cells.end() ? std::nullopt : std::optional<size_t>(found - cells.begin());
  }
};

struct Columns {
  size_t count = 2;
  size_t id = 0;
  std::optional<size_t> label = 1;
  std::vector<std::pair<size_t, std::string>> tags;
};

absl::StatusOr<std::vector<Row>> ReadRows(FileContext& file, char separator) {
  std::vector<Row> rows;
  RowReader reader(file.input, separator);
  while (true) {
    WK_ASSIGN_OR_RETURN(const bool more, reader.Next());
    if (!more) return rows;
    if (reader.cells().empty()) continue;
    rows.push_back({reader.line(), {reader.cells().begin(), reader.cells().end()}});
  }
}

absl::StatusOr<Columns> ColumnsOf(const FileContext& file, const Row& header, size_t id) {
  const std::string& asked = file.options.label_column;
  Columns columns{header.cells.size(), id, header.Find(asked.empty() ? "label" : asked)};
  if (!asked.empty() && !columns.label) {
    return Invalid("{}: there is no column {}", file.Place(header.line), Quoted(asked));
  }
  for (size_t column = 0; column < columns.count; ++column) {
    std::string_view key = header.cells[column];
    if (column == id || column == columns.label || key.empty()) continue;
    if (!TakeToken(key, kTagPrefix)) TakeToken(key, "tag.");  // As export and Python name them.
    columns.tags.emplace_back(column, key);
  }
  if (columns.label || !columns.tags.empty()) return columns;
  return Invalid("{}: there is no column of labels or tags", file.Place(header.line));
}

// Takes the header, and any title above it, from the front of `rows`.
absl::StatusOr<Columns> TakeColumns(const FileContext& file, std::span<const Row>& rows) {
  constexpr size_t kMostTitleRows = 10;
  const std::vector<std::string>& asked = file.options.id_columns;
  const std::string id_name = asked.empty() ? "id" : asked.front();
  for (size_t i = 0; i < rows.size() && i <= kMostTitleRows; ++i) {
    const Row& header = rows[i];
    if (const std::optional<size_t> id = header.Find(id_name)) {
      rows = rows.subspan(i + 1);
      return ColumnsOf(file, header, *id);
    }
  }
  const auto width = [](const Row& row) { return row.cells.size(); };
  const bool plain = asked.empty() && file.options.label_column.empty();
  if (plain && !rows.empty() && width(*std::ranges::max_element(rows, {}, width)) == 2) {
    if (rows.front().Find("label") == 1) rows = rows.subspan(1);
    return Columns();
  }
  return Invalid(
      "{}: expected a header with the column {}, or two columns of ids and labels; see "
      "--id-column",
      file.input.name(), Quoted(id_name));
}

// The first tag that is a number under only one mark settles it. Failing that, semicolons are used
// where the comma is the decimal mark.
DecimalMark MarkOf(std::span<const Row> rows, const Columns& columns, char separator) {
  for (const Row& row : rows) {
    for (const auto& [column, key] : columns.tags) {
      const bool point = ParseNumber(row.cell(column), DecimalMark::kPoint).has_value();
      const bool comma = ParseNumber(row.cell(column), DecimalMark::kComma).has_value();
      if (point != comma) return point ? DecimalMark::kPoint : DecimalMark::kComma;
    }
  }
  return separator == ';' ? DecimalMark::kComma : DecimalMark::kPoint;
}

absl::StatusOr<LabelChange> ChangeOf(const FileContext& file, const Columns& columns,
                                     DecimalMark mark, const Row& row) {
  if (row.cells.size() > columns.count) {
    return Invalid("{}: expected {}, found {}", file.Place(row.line),
                   Counted(columns.count, "cell"), row.cells.size());
  }
  if (!std::ranges::all_of(row.cells, IsUtf8)) {
    return Invalid("{}: the text is not UTF-8; give --encoding, such as windows-1252",
                   file.Place(row.line));
  }
  LabelChange change{.id = std::string(row.cell(columns.id))};
  if (change.id.empty()) return Invalid("{}: the row has no id", file.Place(row.line));
  if (columns.label) change.label = LabelOf(row.cell(*columns.label));
  for (const auto& [column, key] : columns.tags) {
    if (row.cell(column).empty()) {
      change.remove_tags.push_back(key);
    } else {
      change.tags[key] = TagOf(row.cell(column), mark);
    }
  }
  return change;
}

}  // namespace

absl::StatusOr<std::vector<LabelChange>> ReadLabels(const std::string& path,
                                                    const FileOptions& options) {
  WK_ASSIGN_OR_RETURN(Input input, Input::Open(path));
  FileContext file{std::move(input), options};
  WK_RETURN_IF_ERROR(PrepareText(file));
  WK_ASSIGN_OR_RETURN(const char separator, SeparatorOf(file));
  WK_ASSIGN_OR_RETURN(const std::vector<Row> all_rows, ReadRows(file, separator));
  std::span<const Row> rows = all_rows;
  WK_ASSIGN_OR_RETURN(const Columns columns, TakeColumns(file, rows));
  const DecimalMark mark = MarkOf(rows, columns, separator);
  std::vector<LabelChange> changes(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    WK_ASSIGN_OR_RETURN(changes[i], ChangeOf(file, columns, mark, rows[i]));
  }
  return changes;
}

}  // namespace warpkin::formats
