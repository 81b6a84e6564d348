#include "client/formats/tables/table_sample.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_set>
#include <utility>

#include "client/base/errors.h"
#include "client/formats/cells/cells.h"
#include "client/formats/cells/dates.h"
#include "client/formats/tables/row_reader.h"
#include "client/formats/tables/table_header.h"
#include "common/status_macros.h"

namespace warpkin::formats {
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
absl::StatusOr<std::string_view> PeekSample(FileContext& file) {
  for (size_t size = kSampleBytes;; size *= 4) {
    WK_ASSIGN_OR_RETURN(const Lines lines, PeekLines(file.input, size));
    const auto rows = static_cast<size_t>(
        std::max(std::ranges::count(lines.text, '\n'), std::ranges::count(lines.text, '\r')));
    const bool large = size >= Input::kMaxLineBytes / 8;
    if (lines.whole_file || rows >= (large ? 2 : kLeastRows)) return lines.text;
    if (size > 2 * Input::kMaxLineBytes) {
      return Invalid("{}: a line is longer than the limit of {} MiB", file.input.name(),
                     Input::kMaxLineBytes >> 20);
    }
  }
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
  if (ParseNumberWithAnyMark(cell)) return Kind::kNumber;
  if (IsMissing(cell)) return Kind::kEmpty;
  if (ParseDateInAnyOrder(cell)) return Kind::kTime;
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

absl::StatusOr<std::vector<SampleRow>> SplitSample(const FileContext& file, std::string_view text,
                                                   const Dialect& dialect) {
  // The UCR form leaves little to find out.
  const size_t enough_cells = file.options.format == Format::kUcr ? 2'000 : 20'000;
  Input input = Input::FromBytes(file.input.name(), text);
  RowReader reader(input, dialect.separator, dialect.quote);
  std::vector<SampleRow> rows;
  for (size_t cells = 0; rows.size() < kLeastRows || cells < enough_cells;) {
    const absl::StatusOr<bool> more = reader.Next();
    // The sample may end inside quotes. A real fault there is met again when the rows are read.
    if (!more.ok() && rows.size() < 2) return more.status();
    if (!more.value_or(false)) break;
    if (reader.cells().empty() || dialect.IsCommentOrHeader(reader.cells())) continue;
    SampleRow& row = rows.emplace_back();
    row.line = file.input.line_number() + reader.line();
    row.cells.assign(reader.cells().begin(), reader.cells().end());
    for (const std::string& cell : row.cells) row.kinds.push_back(KindOf(cell));
    cells += row.cells.size();
  }
  if (rows.empty()) return Invalid("{} holds no values", file.input.name());
  return rows;
}

}  // namespace

bool Dialect::IsCommentOrHeader(std::span<const std::string_view> cells) const {
  for (const std::string& mark : comment_marks) {
    if (cells[0].starts_with(mark)) return true;
  }
  return !header.empty() && cells.back() == header.back() && std::ranges::equal(cells, header);
}

std::string_view SampleRow::cell(int column) const {
  return column < std::ssize(cells) ? std::string_view(cells[static_cast<size_t>(column)]) : "";
}

Kind SampleRow::kind(int column) const {
  return column < std::ssize(kinds) ? kinds[static_cast<size_t>(column)] : Kind::kEmpty;
}

absl::StatusOr<char> SeparatorOf(FileContext& file) {
  WK_ASSIGN_OR_RETURN(const std::string_view text, PeekSample(file));
  char separator = FindSeparator(text);
  // Without quotes, a comma cannot be both the decimal mark and the separator.
  if (separator == ',' && file.options.decimal == DecimalMark::kComma &&
      text.find('"') == std::string_view::npos) {
    separator = ';';
  }
  return file.options.separator.value_or(separator);
}

absl::StatusOr<TableSample> SampleTable(FileContext& file) {
  TableSample sample;
  WK_ASSIGN_OR_RETURN(sample.dialect.separator, SeparatorOf(file));
  WK_ASSIGN_OR_RETURN(const std::string_view text, PeekSample(file));
  // InfluxDB puts these above each of its tables.
  sample.dialect.comment_marks = {"#group", "#datatype", "#default"};
  WK_ASSIGN_OR_RETURN(sample.rows, SplitSample(file, text, sample.dialect));
  WK_RETURN_IF_ERROR(TakeHeader(file, sample));
  return sample;
}

absl::StatusOr<TableSample> SampleDeclaredTable(FileContext& file, Dialect dialect,
                                                std::vector<std::string> names) {
  WK_ASSIGN_OR_RETURN(const std::string_view text, PeekSample(file));
  TableSample sample{std::move(dialect), std::move(names)};
  WK_ASSIGN_OR_RETURN(sample.rows, SplitSample(file, text, sample.dialect));
  sample.kinds = ColumnKinds(sample.rows);
  sample.kinds.resize(sample.names.size(), Kind::kEmpty);
  return sample;
}

std::vector<Kind> ColumnKinds(std::span<const SampleRow> rows) {
  struct Votes {
    int numbers = 0;
    int times = 0;
    int texts = 0;
  };
  std::vector<Votes> votes;
  for (const SampleRow& row : rows) {
    votes.resize(std::max(votes.size(), row.kinds.size()));
    for (size_t i = 0; i < row.kinds.size(); ++i) {
      if (row.kinds[i] == Kind::kNumber || row.kinds[i] == Kind::kSpoiltNumber) ++votes[i].numbers;
      if (row.kinds[i] == Kind::kTime) ++votes[i].times;
      if (row.kinds[i] == Kind::kText) ++votes[i].texts;
    }
  }
  std::vector<Kind> kinds;
  for (const auto& [numbers, times, texts] : votes) {
    const int most = std::max({numbers, times, texts});
    if (most == 0 || most == numbers) {
      kinds.push_back(most == 0 ? Kind::kEmpty : Kind::kNumber);
    } else {
      kinds.push_back(most == times ? Kind::kTime : Kind::kText);
    }
  }
  return kinds;
}

bool Repeats(const TableSample& sample, int column) {
  std::unordered_set<std::string_view> seen;
  return std::ranges::any_of(
      sample.rows, [&](const SampleRow& row) { return !seen.insert(row.cell(column)).second; });
}

bool AllWhole(const TableSample& sample, int column) {
  return std::ranges::all_of(sample.rows, [column](const SampleRow& row) {
    const std::optional<double> number = ParseNumberWithAnyMark(row.cell(column));
    return number && *number == std::trunc(*number);
  });
}

bool IsConstant(const TableSample& sample, int column) {
  return std::ranges::all_of(sample.rows, [&](const SampleRow& row) {
    return row.cell(column) == sample.rows[0].cell(column);
  });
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
  const bool semicolons = sample.dialect.separator == ';';
  if (semicolons && doubtful_comma && !doubtful_point) return DecimalMark::kComma;
  if (!semicolons && !doubtful_comma) return DecimalMark::kPoint;
  return std::nullopt;
}

absl::Status LookAhead(FileContext& file, const TableSample& sample,
                       const std::function<bool(std::span<const std::string_view>)>& visit) {
  int64_t next_line = sample.rows[0].line;
  for (size_t size = kSampleBytes;; size *= 4) {
    WK_ASSIGN_OR_RETURN(const Lines lines, PeekLines(file.input, size));
    Input input = Input::FromBytes(file.input.name(), lines.text);
    RowReader reader(input, sample.dialect.separator, sample.dialect.quote);
    // A fault in a row is reported when the rows are read.
    while (reader.Next().value_or(false)) {
      const int64_t line = file.input.line_number() + reader.line();
      if (line < next_line || reader.cells().empty()) continue;
      next_line = line + 1;
      if (!visit(reader.cells())) return absl::OkStatus();
    }
    if (lines.whole_file) return absl::OkStatus();
  }
}

}  // namespace warpkin::formats
