#include "client/cli/formats/table_sample.h"

#include <algorithm>
#include <array>
#include <utility>

#include "client/cli/errors.h"
#include "client/cli/formats/cells.h"
#include "client/cli/formats/row_reader.h"
#include "client/cli/formats/table_header.h"
#include "client/cli/formats/times.h"
#include "core/base/status_macros.h"

namespace warpkin::cli {
namespace {

constexpr size_t kSampleBytes = size_t{1} << 17;
constexpr size_t kLeastRows = 12;

struct Lines {
  std::string_view text;
  bool whole_file = false;
};

// The whole lines among the next `size` bytes.
absl::StatusOr<Lines> PeekLines(Input& input, size_t size) {
  WK_ASSIGN_OR_RETURN(const std::string_view text, input.Peek(size));
  if (text.size() < size) return Lines{text, true};
  return Lines{text.substr(0, text.find_last_of("\r\n") + 1), false};
}

// Enough bytes for a few rows, however long they are.
absl::StatusOr<std::string_view> PeekSample(Job& job) {
  for (size_t size = kSampleBytes;; size *= 4) {
    WK_ASSIGN_OR_RETURN(const Lines lines, PeekLines(job.input, size));
    const auto rows = static_cast<size_t>(
        std::max(std::ranges::count(lines.text, '\n'), std::ranges::count(lines.text, '\r')));
    const bool large = size >= Input::kMaxLineBytes / 8;
    if (lines.whole_file || rows >= (large ? 2 : kLeastRows)) return lines.text;
    if (size > 2 * Input::kMaxLineBytes) {
      return Invalid("{}: a line is longer than the limit of {} MiB", job.input.name(),
                     Input::kMaxLineBytes >> 20);
    }
  }
}

bool IsNumber(std::string_view cell) {
  return ParseNumber(cell, DecimalMark::kPoint) || ParseNumber(cell, DecimalMark::kComma);
}

bool IsDate(std::string_view cell) {
  return ParseDate(cell, DateOrder::kDayFirst) || ParseDate(cell, DateOrder::kMonthFirst);
}

// A number with a unit, a currency or an accountant's sign.
bool IsSpoiltNumber(std::string_view cell) {
  constexpr std::string_view kDigits = "0123456789";
  const size_t first = cell.find_first_of(kDigits);
  if (first == std::string_view::npos) return false;
  const size_t end = std::min(cell.find_first_not_of("0123456789.,", first), cell.size());
  const auto is_symbol = [](char c) { return c < '0' || c > '~'; };
  const std::string_view after = cell.substr(end);
  return first <= 4 && std::ranges::all_of(cell.substr(0, first), is_symbol) && cell[0] != '#' &&
         after.size() <= 6 && after.find_first_of(kDigits) == std::string_view::npos &&
         (after.empty() || is_symbol(after[0]) || cell.find('.') < end);
}

Kind KindOf(std::string_view cell) {
  if (IsNumber(cell)) return Kind::kNumber;
  if (IsMissing(cell)) return Kind::kEmpty;
  if (IsDate(cell)) return Kind::kTime;
  return IsSpoiltNumber(cell) ? Kind::kSpoiltNumber : Kind::kText;
}

constexpr std::string_view kSeparators = "\t;|, ";

// Removes a row from `text`, and returns what it has outside quotes.
std::string TakeOutsideQuotes(std::string_view& text) {
  std::string outside;
  bool quoted = false;
  size_t size = 0;
  for (char previous = ' '; size < text.size(); previous = text[size++]) {
    const char c = text[size];
    if (!quoted && (c == '\n' || c == '\r')) break;
    if (!quoted) outside += c;
    // A quote opens only at a cell's start, or as the second of a doubled pair.
    if (c == '"')
      quoted = !quoted && (previous == '"' || kSeparators.find(previous) != std::string_view::npos);
  }
  text.remove_prefix(std::min(size + 1, text.size()));
  return outside;
}

// The first of tab, semicolon, bar and comma that most rows have; else blanks, if most rows have
// them. Otherwise there is one column, and any separator serves.
char FindSeparator(std::string_view text) {
  constexpr int kEnoughLines = 200;
  std::array<int, kSeparators.size()> lines_with{};
  int lines = 0;
  for (text = text.substr(0, kSampleBytes / 4); !text.empty() && lines < kEnoughLines;) {
    const std::string outside = TakeOutsideQuotes(text);
    const std::string_view line = Trim(outside);
    if (line.empty() || line.starts_with("# ")) continue;
    ++lines;
    for (size_t i = 0; i < kSeparators.size(); ++i) {
      if (line.find(kSeparators[i]) != std::string_view::npos) ++lines_with[i];
    }
  }
  // Where rows are unequal, some may have a single cell.
  const int most = *std::ranges::max_element(lines_with);
  for (size_t i = 0; i < kSeparators.size(); ++i) {
    const int needed = kSeparators[i] == ' ' ? lines : most;
    if (2 * lines_with[i] > needed && 10 * lines_with[i] > lines) return kSeparators[i];
  }
  return ',';
}

absl::StatusOr<std::vector<SampleRow>> SplitSample(const Job& job, std::string_view text,
                                                   char separator) {
  // The UCR form leaves little to find out.
  const size_t enough_cells = job.options.format == Format::kUcr ? 0 : 20'000;
  Input input = Input::FromBytes(job.input.name(), text);
  RowReader reader(input, separator);
  std::vector<SampleRow> rows;
  for (size_t cells = 0; rows.size() < kLeastRows || cells < enough_cells;) {
    const absl::StatusOr<bool> more = reader.Next();
    // The sample may end inside quotes. A real fault there is met again when the rows are read.
    if (!more.ok() && rows.size() < 2) return more.status();
    if (!more.value_or(false)) break;
    if (reader.cells().empty()) continue;
    SampleRow& row = rows.emplace_back();
    row.line = job.input.line_number() + reader.line();
    row.cells.assign(reader.cells().begin(), reader.cells().end());
    for (const std::string& cell : row.cells) row.kinds.push_back(KindOf(cell));
    cells += row.cells.size();
  }
  return rows;
}

}  // namespace

std::string_view SampleRow::cell(int column) const {
  return column < std::ssize(cells) ? std::string_view(cells[static_cast<size_t>(column)]) : "";
}

Kind SampleRow::kind(int column) const {
  return column < std::ssize(kinds) ? kinds[static_cast<size_t>(column)] : Kind::kEmpty;
}

absl::StatusOr<TableSample> SampleTable(Job& job) {
  WK_ASSIGN_OR_RETURN(const std::string_view text, PeekSample(job));
  TableSample sample;
  sample.separator = FindSeparator(text);
  // Without quotes, a comma cannot be both the decimal mark and the separator.
  if (sample.separator == ',' && job.options.decimal == DecimalMark::kComma &&
      text.find('"') == std::string_view::npos) {
    sample.separator = ';';
  }
  sample.separator = job.options.separator.value_or(sample.separator);
  WK_ASSIGN_OR_RETURN(sample.rows, SplitSample(job, text, sample.separator));
  if (sample.rows.empty()) return Invalid("{} holds no values", job.input.name());
  WK_RETURN_IF_ERROR(TakeHeader(job, sample));
  return sample;
}

std::optional<DecimalMark> FindDecimalMark(const TableSample& sample,
                                           const std::vector<int>& columns) {
  bool doubtful_point = false;  // Such as 1.234, which may also be a thousand and more.
  bool doubtful_comma = false;
  for (const SampleRow& row : sample.rows) {
    for (const int column : columns) {
      if (column >= std::ssize(row.cells)) break;
      const std::string_view cell = row.cell(column);
      const size_t mark = cell.find_first_of(".,");
      if (row.kind(column) != Kind::kNumber || mark == std::string_view::npos) continue;
      if (!ParseNumber(cell, DecimalMark::kComma)) return DecimalMark::kPoint;
      if (!ParseNumber(cell, DecimalMark::kPoint)) return DecimalMark::kComma;
      (cell[mark] == '.' ? doubtful_point : doubtful_comma) = true;
    }
  }
  // Semicolons are used where the comma is the decimal mark.
  const bool semicolons = sample.separator == ';';
  if (semicolons && doubtful_comma && !doubtful_point) return DecimalMark::kComma;
  if (!semicolons && !doubtful_comma) return DecimalMark::kPoint;
  return std::nullopt;
}

absl::StatusOr<std::optional<DateOrder>> FindDateOrder(Job& job, const TableSample& sample,
                                                       int column) {
  const auto needs = [column](const SampleRow& row) { return NeedsDateOrder(row.cell(column)); };
  if (std::ranges::none_of(sample.rows, needs)) return std::nullopt;
  for (size_t size = kSampleBytes;; size *= 4) {
    WK_ASSIGN_OR_RETURN(const Lines lines, PeekLines(job.input, size));
    Input input = Input::FromBytes(job.input.name(), lines.text);
    RowReader reader(input, sample.separator);
    while (reader.Next().value_or(false)) {
      const bool is_data = job.input.line_number() + reader.line() >= sample.rows[0].line;
      if (!is_data || column >= std::ssize(reader.cells())) continue;
      const std::string_view cell = reader.cells()[static_cast<size_t>(column)];
      const bool day_first = ParseDate(cell, DateOrder::kDayFirst).has_value();
      if (day_first != ParseDate(cell, DateOrder::kMonthFirst).has_value()) {
        return day_first ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
      }
    }
    if (lines.whole_file) return std::nullopt;
  }
}

}  // namespace warpkin::cli
