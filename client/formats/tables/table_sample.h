#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/formats/parser.h"

// The first rows of a table, from which its form is worked out. Reading them consumes no input.
namespace warpkin::formats {

enum class Kind : uint8_t {
  kEmpty,  // Also the spellings of a missing value.
  kNumber,
  kTime,
  kSpoiltNumber,  // Such as "12 kg". Its column counts as numbers, so that the cell is reported.
  kText,
};

// How a table's lines are split, and which of them are not data.
struct Dialect {
  char separator = ',';
  char quote = '"';
  std::vector<std::string> comment_marks;  // What the first cell of a comment starts with.
  std::vector<std::string> header;         // It may come again, as where files were joined.

  bool IsCommentOrHeader(std::span<const std::string_view> cells) const;
};

struct SampleRow {
  int64_t line = 0;
  std::vector<std::string> cells;
  std::vector<Kind> kinds;

  // Both take columns past the row's end.
  std::string_view cell(int column) const;
  Kind kind(int column) const;
};

struct TableSample {
  Dialect dialect;
  std::vector<std::string> names;  // Empty without a header.
  std::vector<SampleRow> rows;     // The data; at least one row.
  std::vector<Kind> kinds;         // Of most cells in each column.

  int width() const { return static_cast<int>(kinds.size()); }
  Kind kind(int column) const { return kinds[static_cast<size_t>(column)]; }
};

// The separator of the rows that come next, unless the options name one.
absl::StatusOr<char> SeparatorOf(FileContext& file);

// Finds the separator, passes over titles, and takes the header.
absl::StatusOr<TableSample> SampleTable(FileContext& file);

// The same for rows whose columns were declared above them, as in ARFF.
absl::StatusOr<TableSample> SampleDeclaredTable(FileContext& file, Dialect dialect,
                                                std::vector<std::string> names);

// The kind of most cells in each column.
std::vector<Kind> ColumnKinds(std::span<const SampleRow> rows);

// Whether some cell of the column occurs twice.
bool Repeats(const TableSample& sample, int column);
bool AllWhole(const TableSample& sample, int column);
bool IsConstant(const TableSample& sample, int column);

// The decimal mark that the cells of `columns` show; std::nullopt if they leave it open.
std::optional<DecimalMark> FindDecimalMark(const TableSample& sample,
                                           const std::vector<int>& columns);

// Hands `visit` the rows of data, past the sample too, until it returns false or the file ends.
absl::Status LookAhead(FileContext& file, const TableSample& sample,
                       const std::function<bool(std::span<const std::string_view>)>& visit);

}  // namespace warpkin::formats
