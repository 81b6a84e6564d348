#include "client/formats/writers/csv_line.h"

#include <array>
#include <charconv>
#include <cmath>

#include "client/formats/cells/cells.h"
#include "client/formats/parser.h"

namespace warpkin::formats {

void CsvLine::StartCell() {
  if (in_row_) {
    line_ += separator_;
  } else {
    line_.clear();
  }
  in_row_ = true;
}

CsvLine& CsvLine::Text(std::string_view text) {
  StartCell();
  const bool formula = Trim(text).find_first_of("=+-@\r\n") == 0 || text.starts_with('\t');
  const bool negative_number = text.starts_with('-') && text.size() > 1 && IsDigit(text[1]) &&
                               ParseNumber(text, DecimalMark::kPoint);
  // Spreadsheets may split at any of these, whichever separator the file has.
  const bool quote = text.find_first_of(",;\t|\"\r\n") != std::string_view::npos;
  if (quote) line_ += '"';
  if (formula && !negative_number) {
    line_ += '\'';
    guarded_ = true;
  }
  for (const char c : text) line_.append(c == '"' ? 2 : 1, c);
  if (quote) line_ += '"';
  return *this;
}

CsvLine& CsvLine::Number(double number) {
  StartCell();
  if (std::isnan(number)) return *this;
  std::array<char, 32> text{};
  line_.append(text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr);
  return *this;
}

std::string_view CsvLine::Finish() {
  in_row_ = false;
  return line_ += '\n';
}

char SeparatorFor(const std::string& path) {
  const std::string extension = ExtensionOf(path);
  if (extension == ".csv") return ',';
  return extension == ".tsv" ? '\t' : 0;
}

}  // namespace warpkin::formats
