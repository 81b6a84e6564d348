#include "client/formats/tables/table_layout.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <string_view>
#include <utility>

#include "client/base/errors.h"
#include "client/formats/cells/cells.h"
#include "client/formats/tables/column_names.h"
#include "client/formats/tables/name_runs.h"

namespace warpkin::formats {
namespace {

// Fewer columns than this are more likely series or channels than points.
constexpr size_t kFewColumns = 8;

std::optional<double> NumberIn(const SampleRow& row, int column) {
  return ParseNumberWithAnyMark(row.cell(column));
}

bool IsWhole(const SampleRow& row, int column) {
  const std::optional<double> number = NumberIn(row, column);
  return number && *number == std::trunc(*number);
}

bool MostlyFractions(const SampleRow& row, const std::vector<int>& columns) {
  const auto whole =
      std::ranges::count_if(columns, [&row](int column) { return IsWhole(row, column); });
  return 3 * whole <= std::ssize(columns);
}

bool Rises(const TableSample& sample, int column) {
  const auto number = [column](const SampleRow& row) { return NumberIn(row, column); };
  return sample.rows.size() >= kFewColumns &&
         std::ranges::adjacent_find(sample.rows, std::greater_equal(), number) == sample.rows.end();
}

// Whether most rows repeat the cell above them.
bool IsMostlyUnchanged(const TableSample& sample, int column) {
  size_t changes = 0;
  for (size_t i = 1; i < sample.rows.size(); ++i) {
    if (sample.rows[i].cell(column) != sample.rows[i - 1].cell(column)) ++changes;
  }
  return 2 * changes < sample.rows.size();
}

bool IsTallAndNarrow(const TableSample& sample, const std::vector<int>& numbers) {
  return numbers.size() < kFewColumns &&
         sample.rows.size() > std::max(kFewColumns, 2 * numbers.size());
}

absl::Status RowsOrColumns(const FileContext& file, const TableSample& sample) {
  return Invalid(
      "{}: a series may be a row or a column of this table; give --layout rows, --layout columns, "
      "or --layout channels for one series with several channels",
      file.Place(sample.rows[0].line));
}

absl::StatusOr<Layout> LayoutWithoutHeader(const FileContext& file, const TableSample& sample,
                                           const TablePlan& plan, const std::vector<int>& numbers) {
  if (!plan.id.empty() || plan.label || !file.options.label_column.empty()) return Layout::kRows;
  const SampleRow& row = sample.rows[0];
  const int first = numbers.front();
  const int last = numbers.back();
  if (Rises(sample, first)) {
    return Invalid(
        "{}: the first column rises, so it may hold times; give --time-column {} if it does, or "
        "else --label-column {}, --layout rows or --layout columns",
        file.Place(row.line, first + 1), first + 1, first + 1);
  }
  if (sample.dialect.separator == ',' && numbers.size() == 2 && sample.rows.size() > 1 &&
      AllWhole(sample, first) && std::ranges::none_of(sample.rows, [last](const SampleRow& other) {
        return other.cell(last).find_first_not_of("0123456789") != std::string_view::npos;
      })) {
    return Invalid(
        "{}: this may be one column with decimal commas; give --decimal comma if it is, or "
        "else --time-column 1, --layout rows or --layout columns",
        file.Place(row.line));
  }
  // A lone row or a tiny table may be a typed query, where whole numbers mean nothing.
  const bool fractions =
      std::max(numbers.size(), sample.rows.size()) >= kFewColumns && MostlyFractions(row, numbers);
  for (const int column : {first, last}) {
    if (AllWhole(sample, column) && (fractions || (column == first && sample.rows.size() > 1))) {
      return Invalid(
          "{}: this column holds whole numbers, which may be labels; give --label-column {} if "
          "they are, or else --layout rows or --layout columns",
          file.Place(row.line, column + 1), column + 1);
    }
  }
  if (IsTallAndNarrow(sample, numbers)) return RowsOrColumns(file, sample);
  return Layout::kRows;
}

// Whether a flag or its name says that a column of text holds ids.
bool IsDeclaredId(const FileContext& file, const TableSample& sample, int column) {
  if (sample.kind(column) != Kind::kText) return false;
  return !file.options.id_columns.empty() ||
         RoleOf(sample.names[static_cast<size_t>(column)]) == Role::kId;
}

}  // namespace

bool IdsRepeat(const TableSample& sample, const std::vector<int>& columns) {
  std::set<std::vector<std::string_view>> seen;
  return std::ranges::any_of(sample.rows, [&](const SampleRow& row) {
    std::vector<std::string_view> cells;
    for (const int column : columns) cells.push_back(row.cell(column));
    return !seen.insert(std::move(cells)).second;
  });
}

bool NumbersTheRows(const TableSample& sample, int column) {
  double expected = sample.rows[0].cell(column) == "1" ? 1 : 0;
  return std::ranges::all_of(
      sample.rows, [&](const SampleRow& row) { return NumberIn(row, column) == expected++; });
}

absl::StatusOr<Layout> LayoutWithTimes(const FileContext& file, const TableSample& sample,
                                       const TablePlan& plan, const std::vector<int>& numbers) {
  const bool named = !plan.id.empty();
  const Layout layout = named ? Layout::kLong : Layout::kColumns;
  if (!file.options.time_columns.empty() || sample.names.empty()) return layout;
  const NameRun run = LongestNameRun(sample.names, numbers);
  const bool one_row_each = named && sample.rows.size() > 1 && !IdsRepeat(sample, plan.id);
  if (run.counts_points() && (run.columns.size() >= kFewColumns || one_row_each)) {
    return Invalid(
        "{}: both the rows and the columns may follow one another in time; give "
        "--layout rows or --layout {}",
        file.input.name(), named ? "long" : "columns");
  }
  const int first = numbers.front();
  if (!named && first < plan.time.columns()[0] && numbers.size() > 1 && sample.rows.size() > 2 &&
      AllWhole(sample, first) && IsMostlyUnchanged(sample, first)) {
    return Invalid(
        "{}: {} may name several series; give --id-column {}, or --layout columns if it holds "
        "values",
        file.input.name(), ListColumns({&first, 1}, sample.names),
        SelectorOf({&first, 1}, sample.names));
  }
  // A column named T may as well be a temperature.
  const int time = plan.time.columns()[0];
  const auto number = [time](const SampleRow& row) { return NumberIn(row, time); };
  if (!named && sample.names[static_cast<size_t>(time)].size() == 1 &&
      !std::ranges::is_sorted(sample.rows, {}, number) && !IsOneTimeline(sample, plan.time)) {
    return Invalid(
        "{}: {} is named like a time but does not rise; give --time-column {} or "
        "--time-column none",
        file.input.name(), ListColumns({&time, 1}, sample.names), time + 1);
  }
  return layout;
}

absl::StatusOr<Layout> LayoutWithoutTimes(const FileContext& file, const TableSample& sample,
                                          const TablePlan& plan, const std::vector<int>& numbers) {
  const bool ids_repeat = !plan.id.empty() && IdsRepeat(sample, plan.id);
  if (numbers.size() == 1) return ids_repeat ? Layout::kLong : Layout::kColumns;
  if (sample.names.empty()) {
    if (ids_repeat && numbers.size() < kFewColumns) return Layout::kLong;
    return LayoutWithoutHeader(file, sample, plan, numbers);
  }
  const NameRun run = LongestNameRun(sample.names, numbers);
  const bool numbered = run.stands_out(numbers.size());
  const bool points = numbered && run.counts_points();
  if (ids_repeat) return points && numbers.size() >= kFewColumns ? Layout::kRows : Layout::kLong;
  if (numbered && run.counts == NameRun::Counts::kSeries) return Layout::kColumns;
  const bool described = !plan.id.empty() || plan.label;
  if (described && numbered) return Layout::kRows;
  // Other text that differs on each row may be a time in a spelling that is not known here.
  if (!plan.id.empty() && IsDeclaredId(file, sample, plan.id[0])) return Layout::kRows;
  if (points && !IsTallAndNarrow(sample, numbers)) return Layout::kRows;
  if (!numbered && !described) return Layout::kColumns;
  return RowsOrColumns(file, sample);
}

}  // namespace warpkin::formats
