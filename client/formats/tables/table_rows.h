#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/formats/cells/cells.h"
#include "client/formats/parser.h"
#include "client/formats/tables/row_reader.h"
#include "client/formats/tables/table_plan.h"

namespace warpkin::formats {

// The rows of a table's data, one after another, and what their cells mean under a plan.
class TableRows {
 public:
  // Both must outlive this.
  TableRows(FileContext& file, const TablePlan& plan);

  // Moves to the next row that is not empty. False at the end. Refuses a row with too many cells,
  // and a last one that is cut short.
  absl::StatusOr<bool> Next();

  int64_t line() const { return reader_.line(); }
  std::span<const std::string_view> cells() const { return reader_.cells(); }
  std::string_view cell(int column) const {
    return column < std::ssize(cells()) ? cells()[static_cast<size_t>(column)] : "";
  }

  // The lines that Next has just passed over: rows of empty cells, and blank lines that are not.
  const std::vector<int64_t>& empty_rows() const { return empty_rows_; }
  int64_t blank_lines() const { return blank_lines_; }

  // The id cells that are not empty, joined by slashes.
  std::string Id() const;
  TagValue Tag(int column) const;
  std::string TagKey(int column) const;
  // Appends the row's values.
  absl::Status ReadValues(std::vector<double>& values);

  // The columns of the values, from 1.
  std::span<const int> value_columns() const { return value_columns_; }

  absl::Status Error(int column, std::string_view message) const;

 private:
  absl::Status CheckWhole();

  FileContext& file_;
  const TablePlan& plan_;
  RowReader reader_;
  NumberReader numbers_;
  std::vector<int> value_columns_;
  std::vector<int64_t> empty_rows_;
  int64_t blank_lines_ = 0;
  size_t fewest_cells_;               // Of the header and the rows so far.
  bool ended_in_empty_cell_ = false;  // Whether any of those did.
};

// Reads the rows of `sample` and all after them in the plan's layout.
absl::StatusOr<std::unique_ptr<Parser>> OpenPlannedTable(FileContext& file, TablePlan plan);

// For the layouts with a point a row.
std::unique_ptr<Parser> MakePointsParser(FileContext& file, TablePlan plan);

}  // namespace warpkin::formats
