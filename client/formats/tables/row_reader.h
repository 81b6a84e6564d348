#pragma once

#include <csv.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/formats/bytes/input.h"

namespace warpkin::formats {

// Splits delimited text into rows of trimmed cells.
class RowReader {
 public:
  // `input` must outlive the reader. The separator ' ' stands for any run of blanks.
  RowReader(Input& input, char separator, char quote = '"');
  RowReader(const RowReader&) = delete;
  RowReader& operator=(const RowReader&) = delete;
  ~RowReader();

  // False at the end.
  absl::StatusOr<bool> Next();

  // Without the empty cells at the row's end, so a blank row has none. A row that is only "" keeps
  // its cell, for that is how a table of one column spells a missing value. Valid until Next.
  std::span<const std::string_view> cells() const { return cells_; }

  // How many cells the row has with those empty ones; 0 on a blank line.
  size_t written_cells() const { return written_cells_; }

  // The line on which the row starts.
  int64_t line() const { return line_; }

 private:
  void Split(std::string_view text);
  absl::Status ParseQuoted(std::string_view text);

  Input& input_;
  const char separator_;
  const char quote_;
  int64_t line_ = 0;
  std::vector<std::string_view> cells_;
  size_t written_cells_ = 0;
  csv_parser parser_{};
  std::string unquoted_;  // The cells of a row with quotes, end to end.
  std::vector<size_t> cell_ends_;
  bool row_ended_ = false;
};

}  // namespace warpkin::formats
