#pragma once

#include <string>
#include <string_view>

namespace warpkin::formats {

// Builds one row of CSV or TSV in a reusable buffer.
class CsvLine {
 public:
  explicit CsvLine(char separator = ',') : separator_(separator) {}

  // Text that a spreadsheet would run as a formula gets a ' before it.
  CsvLine& Text(std::string_view text);
  // Keeps every bit. NaN is an empty cell.
  CsvLine& Number(double number);

  // The row with its newline. Valid until the next cell, which starts a new row.
  std::string_view Finish();

  // Whether any text so far needed that '.
  bool guarded() const { return guarded_; }

 private:
  void StartCell();

  char separator_;
  std::string line_;
  bool in_row_ = false;
  bool guarded_ = false;
};

// The separator of a path that ends in .csv or .tsv; otherwise 0.
char SeparatorFor(const std::string& path);

}  // namespace warpkin::formats
