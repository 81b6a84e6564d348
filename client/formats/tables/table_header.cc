#include "client/formats/tables/table_header.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <span>
#include <tuple>
#include <unordered_set>

#include "absl/strings/ascii.h"
#include "client/base/errors.h"
#include "client/formats/cells/cells.h"
#include "client/formats/tables/column_names.h"
#include "common/status_macros.h"

namespace warpkin::formats {
namespace {

constexpr size_t kMostLinesAbove = 100;

bool HasKnownName(const SampleRow& row) {
  return std::ranges::any_of(row.cells, [](const std::string& cell) {
    return RoleOf(cell) != Role::kUnknown && RoleOf(cell) != Role::kChannel;
  });
}

bool NamesATime(std::string_view cell) {
  return RoleOf(cell) == Role::kTime || RoleOf(cell) == Role::kCounter;
}

bool IsComment(const SampleRow& row) {
  const std::string_view first = row.cell(0);
  return first.ends_with(':') || first == "#" || first.starts_with("# ") || first.starts_with('%');
}

// Whether the numbers of the row, at least `least` of them, rise in steps of one.
bool CountsUp(const SampleRow& row, int least) {
  std::optional<double> previous;
  int count = 0;
  for (int column = 0; column < std::ssize(row.cells); ++column) {
    if (row.kind(column) != Kind::kNumber) continue;
    const std::optional<double> number = ParseNumber(row.cell(column), DecimalMark::kPoint);
    if (!number || row.cell(column).find('.') != std::string_view::npos ||
        (previous && *number != *previous + 1)) {
      return false;
    }
    previous = number;
    ++count;
  }
  return count >= least;
}

// The numbers of a row that begins with text, if each could be a year. Otherwise none.
std::vector<double> YearsOf(const SampleRow& row) {
  if (row.kind(0) != Kind::kText) return {};
  std::vector<double> years;
  for (int column = 1; column < std::ssize(row.cells); ++column) {
    if (row.kind(column) != Kind::kNumber) continue;
    const double year = ParseNumberWithAnyMark(row.cell(column)).value_or(0);
    if (row.cell(column).size() != 4 || year < 1700 || year > 2100) return {};
    years.push_back(year);
  }
  return years;
}

// Tells rows of data from rows of words, by the kinds of the columns further down.
class HeaderFinder {
 public:
  explicit HeaderFinder(std::span<const SampleRow> rows)
      : rows_(rows), kinds_(ColumnKinds(rows.subspan(rows.size() / 2))) {}

  // The first row with a cell of the kind that its column holds, not counting the details that
  // some programs put above the header.
  size_t FirstData() const {
    size_t first = NextData(0);
    size_t widest_detail = 0;
    for (size_t i = first; i + 1 < std::min(rows_.size(), kMostLinesAbove); ++i) {
      const SampleRow& row = rows_[i];
      if (IsData(row)) {
        const bool whole_row = row.cells.size() >= kinds_.size() && !HasWords(row);
        if (row.kind(0) != Kind::kText || whole_row) break;
        widest_detail = std::max(widest_detail, row.cells.size());
      } else if (HasWords(row) && (row.cells.size() > widest_detail || NamesTheTime(row))) {
        return NextData(i);
      }
    }
    return first;
  }

  // The row above `end` that names the most columns.
  std::optional<size_t> BestHeader(size_t end) const {
    std::optional<size_t> best;
    std::tuple<bool, size_t, bool, bool> best_score;
    for (size_t i = 0; i < end; ++i) {
      const SampleRow& row = rows_[i];
      const size_t width = row.cells.size();
      const bool narrow = width < kinds_.size() && (width == 1 || 2 * width < kinds_.size());
      // A comment names the columns only if it has a word for each.
      const bool remark = IsComment(row) && width != kinds_.size() + (row.cell(0) == "#" ? 1 : 0);
      if (!HasWords(row) || narrow || remark) continue;
      const std::unordered_set<std::string_view> names(row.cells.begin(), row.cells.end());
      const std::tuple score(NamesTheTime(row), names.size() - names.count(""), HasKnownName(row),
                             row.cell(static_cast<int>(width) - 1).find_first_of("([") != 0);
      if (best && score < best_score) continue;
      best = i;
      best_score = score;
    }
    return best;
  }

  // Whether a row below the header gives units. A digit there, other than in a power, is data.
  bool IsUnits(const SampleRow& row) const {
    for (const std::string& cell : row.cells) {
      const size_t digit = cell.find_first_of("0123456789");
      if (digit == std::string::npos) continue;
      if (digit == 0 || !(absl::ascii_isalpha(cell[digit - 1]) || cell[digit - 1] == '^'))
        return false;
    }
    return HasWords(row) && kinds_.size() > 1;
  }

  // Whether the row gives each column of numbers a name of its own.
  bool TellsColumnsApart(std::span<const std::string> names) const {
    std::unordered_set<std::string_view> seen;
    // The first column may be an index, which has no name.
    for (size_t i = 1; i < kinds_.size(); ++i) {
      if (kinds_[i] != Kind::kNumber) continue;
      if (i >= names.size() || names[i].empty() || !seen.insert(names[i]).second) return false;
    }
    return true;
  }

  // Whether the row has text where numbers or times belong.
  bool HasWords(const SampleRow& row) const {
    return AnyTyped(row,
                    [](Kind column, Kind cell) { return cell != Kind::kEmpty && cell != column; });
  }

  // Whether the row has nothing but missing values where numbers or times belong.
  bool IsAllMissing(const SampleRow& row) const {
    return !HasWords(row) && AnyTyped(row, [](Kind, Kind cell) { return cell == Kind::kEmpty; });
  }

 private:
  template <typename Test>
  bool AnyTyped(const SampleRow& row, Test test) const {
    for (size_t i = 0; i < std::min(kinds_.size(), row.kinds.size()); ++i) {
      const bool typed = kinds_[i] == Kind::kNumber || kinds_[i] == Kind::kTime;
      if (typed && test(kinds_[i], row.kinds[i])) return true;
    }
    return false;
  }

  bool NamesTheTime(const SampleRow& row) const {
    for (size_t i = 0; i < std::min(kinds_.size(), row.cells.size()); ++i) {
      if (kinds_[i] == Kind::kTime && NamesATime(row.cells[i])) return true;
    }
    return false;
  }

  // Such a row is a header even if its other names are numbers.
  bool NamesNumbersAsTime(const SampleRow& row) const {
    for (size_t i = 0; i < std::min(kinds_.size(), row.cells.size()); ++i) {
      if (kinds_[i] == Kind::kNumber && row.cells[i].size() > 1 && NamesATime(row.cells[i]))
        return true;
    }
    return false;
  }

  bool IsData(const SampleRow& row) const {
    if (IsComment(row) || NamesTheTime(row) || NamesNumbersAsTime(row)) return false;
    return AnyTyped(row, [](Kind column, Kind cell) {
      return cell == column || (cell == Kind::kSpoiltNumber && column == Kind::kNumber);
    });
  }

  size_t NextData(size_t from) const {
    while (from < rows_.size() && !IsData(rows_[from])) ++from;
    return from;
  }

  std::span<const SampleRow> rows_;
  std::vector<Kind> kinds_;
};

// A row such as "country,2000,2010,2020" may be a header or a series, unless the next is like it.
absl::Status RefuseIfYears(const FileContext& file, const SampleRow& row, const SampleRow& next) {
  const std::vector<double> years = YearsOf(row);
  const bool rising = std::ranges::adjacent_find(years, std::greater_equal()) == years.end();
  if (years.size() < 2 || !rising || !YearsOf(next).empty()) return absl::OkStatus();
  return Invalid("{}: this row may name the columns by years; give --header yes or --header no",
                 file.Place(row.line));
}

// Whether the first of `rows` names the columns although it holds numbers, as "id,0,1,2" does.
absl::StatusOr<bool> IsHeaderOfNumbers(const FileContext& file, std::span<const SampleRow> rows) {
  if (rows.size() < 2) return false;
  const SampleRow& row = rows[0];
  const Role first = RoleOf(row.cell(0));
  if (first == Role::kTime || first == Role::kLabel || Lowercase(row.cell(0)) == "id") {
    return row.cell(0).size() > 1 && row.cell(0) != rows[1].cell(0);
  }
  // In UCR text, a short row such as 0,1,2 is a label and its points.
  const int least = file.options.format == Format::kUcr ? 8 : 2;
  if (!CountsUp(row, least) || CountsUp(rows[1], 2)) {
    WK_RETURN_IF_ERROR(RefuseIfYears(file, row, rows[1]));
    return false;
  }
  if (row.cell(0).empty() || (HasKnownName(row) && row.cell(0).size() > 1)) return true;
  const auto first_number = std::ranges::find(row.kinds, Kind::kNumber) - row.kinds.begin();
  const double start = ParseNumberWithAnyMark(row.cell(static_cast<int>(first_number))).value_or(0);
  if (row.kind(0) == Kind::kText && start >= 1700 && start <= 2100) return true;  // Years.
  const auto has_fraction = [](const std::string& cell) {
    return cell.find_first_of(".,") != std::string::npos;
  };
  const bool fractions_below = std::ranges::any_of(rows[1].cells, has_fraction);
  if (row.cell(0) == "0" && fractions_below && CountsUp(row, 8)) return true;
  const bool long_run = CountsUp(row, 8) || (row.cell(0) == "0" && fractions_below);
  if (!long_run) return false;
  return Invalid(
      "{}: this row counts up, so it may number the columns; give --header yes or "
      "--header no",
      file.Place(row.line));
}

// The rows from `header` to before `header_end` name the columns; there may be none.
struct Top {
  size_t header = 0;
  size_t header_end = 0;
  size_t first_data = 0;
};

// One name for each column, from the rows of a header. A column's parts are joined, as in
// "Close/AAPL", and an empty cell in an upper row belongs to the one on its left.
std::vector<std::string> JoinNames(std::span<const SampleRow> rows) {
  std::vector<std::string> names;
  for (const SampleRow& row : rows) {
    if (row.cells.size() > names.size()) names.resize(row.cells.size());
  }
  std::vector<std::string_view> on_left(rows.size());
  for (int column = 0; std::string & name : names) {
    for (size_t i = 0; i < rows.size(); ++i) {
      std::string_view part = rows[i].cell(column);
      const bool spans = part.empty() && column > 1 && i + 1 < rows.size();
      if (spans) part = on_left[i];
      on_left[i] = part;
      if (part.empty() || (column == 0 && RoleOf(name) == Role::kTime)) continue;
      // The corner holds the names of the rows themselves, and lowest that of the first column.
      if (column == 0 || RoleOf(part) == Role::kTime) name.clear();
      name += (name.empty() ? "" : "/") + std::string(part);
    }
    ++column;
  }
  return names;
}

// Widens a header that leaves columns without a name of their own to the rows next to it.
Top WithMoreHeaderRows(const HeaderFinder& finder, std::span<const SampleRow> rows, Top top,
                       size_t first_data) {
  const std::vector<std::string>& names = rows[top.header].cells;
  const auto is_part = [&](size_t i) {
    const bool follows = i + 1 == rows.size() || rows[i].line + 1 == rows[i + 1].line;
    return follows && rows[i].cells.size() > 1 && !IsComment(rows[i]) && finder.HasWords(rows[i]);
  };
  if (finder.TellsColumnsApart(names)) return top;
  Top wider = {top.header, first_data, first_data};
  while (true) {
    const auto header = rows.subspan(wider.header, wider.header_end - wider.header);
    if (finder.TellsColumnsApart(JoinNames(header))) return wider;
    if (wider.header == 0 || !is_part(wider.header - 1)) return top;
    --wider.header;
  }
}

absl::StatusOr<Top> FindTop(const FileContext& file, std::span<const SampleRow> rows) {
  if (file.options.header == false) return Top{};
  if (file.options.header == true) {
    size_t header = 0;
    const size_t width = rows.back().cells.size();
    while (2 * rows[header].cells.size() < width) ++header;  // Titles are narrow.
    return Top{header, header + 1, header + 1};
  }
  const HeaderFinder finder(rows);
  size_t first = finder.FirstData();
  if (first == rows.size()) {
    return Invalid("{}: expected rows with numbers, found only text such as {}",
                   file.Place(rows.back().line), Quoted(rows.back().cells.back()));
  }
  if (const std::optional<size_t> header = finder.BestHeader(first)) {
    size_t below = *header + 1;
    while (below < first && (finder.IsUnits(rows[below]) || IsComment(rows[below]))) ++below;
    size_t words_end = below;
    while (words_end < first && finder.HasWords(rows[words_end])) ++words_end;
    return WithMoreHeaderRows(finder, rows, {*header, *header + 1, below}, words_end);
  }
  WK_ASSIGN_OR_RETURN(const bool numbered, IsHeaderOfNumbers(file, rows.subspan(first)));
  if (numbered) return Top{first, first + 1, first + 1};
  while (first > 0 && finder.IsAllMissing(rows[first - 1])) --first;
  return Top{.first_data = first};
}

}  // namespace

absl::Status TakeHeader(FileContext& file, TableSample& sample) {
  std::vector<SampleRow>& rows = sample.rows;
  WK_ASSIGN_OR_RETURN(const Top top, FindTop(file, rows));
  for (size_t i = 0; i < top.first_data; ++i) {
    if (i >= top.header && i < top.header_end) continue;
    file.Note(
        fmt::format("line {} is not data and is passed over: {}", rows[i].line,
                    Quoted(rows[i].cell(0).empty() ? rows[i].cells.back() : rows[i].cell(0))));
  }
  if (top.header < top.header_end) {
    const SampleRow& header = rows[top.header];
    if (std::ranges::count(header.kinds, Kind::kText) > 0) sample.dialect.header = header.cells;
    sample.names = JoinNames(std::span(rows).subspan(top.header, top.header_end - top.header));
    std::string& first = sample.names[0];
    if (first == "#" && sample.dialect.separator == ' ') {
      sample.names.erase(sample.names.begin());
    } else if (first.starts_with("# ")) {
      first.erase(0, 2);
    }
  }
  rows.erase(rows.begin(), rows.begin() + static_cast<ptrdiff_t>(top.first_data));
  std::erase_if(rows, [&](const SampleRow& row) { return row.cells == sample.dialect.header; });
  if (rows.empty()) return Invalid("{} holds no values", file.input.name());
  sample.kinds = ColumnKinds(rows);
  if (!sample.names.empty()) sample.kinds.resize(sample.names.size(), Kind::kEmpty);
  return absl::OkStatus();
}

}  // namespace warpkin::formats
