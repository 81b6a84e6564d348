#include "client/formats/tables/table_ids.h"

#include <algorithm>
#include <utility>

#include "client/formats/cells/dates.h"

namespace warpkin::formats {
namespace {

bool HasEmptyCell(const TableSample& sample, int column) {
  return std::ranges::any_of(sample.rows,
                             [column](const SampleRow& row) { return row.cell(column).empty(); });
}

// Whether the column gives each row's weekday or month, or is named like a time.
bool IsCalendar(const TableSample& sample, const FreeColumns& free, int column) {
  if (free.role(column) == Role::kTime || free.role(column) == Role::kCounter) return true;
  return std::ranges::all_of(sample.rows, [column](const SampleRow& row) {
    return IsWeekday(row.cell(column)) || MonthNumber(row.cell(column)) != 0;
  });
}

std::vector<int> Texts(const FreeColumns& free) {
  std::vector<int> texts = free.With(Kind::kText);
  std::erase_if(texts, [&](int column) {
    return free.role(column) == Role::kTime || free.role(column) == Role::kCounter;
  });
  return texts;
}

}  // namespace

std::vector<int> FindIdOfRows(const TableSample& sample, const FreeColumns& free) {
  const std::vector<int> named = free.With(Role::kId);
  if (!named.empty()) return {named[0]};
  std::vector<int> texts = Texts(free);
  if (texts.empty()) return {};
  // A province that most rows lack needs its country, wherever that stands.
  const bool province = texts[0] > 0 && free.has(0) && sample.kind(0) == Kind::kEmpty &&
                        !sample.names.empty() && !sample.names[0].empty();
  if (province) return {0, texts[0]};
  if (texts.size() > 1 && HasEmptyCell(sample, texts[0])) return {texts[0], texts[1]};
  return {texts[0]};
}

std::optional<int> FindIdOfPoints(const TableSample& sample, const FreeColumns& free,
                                  const TimeColumns& time, const std::vector<int>& values) {
  const bool shared_times = ShareOfRepeatedTimes(sample, time) > 0.1;
  const std::vector<int> named = free.With(Role::kId);
  for (const int column : named) {
    if (Repeats(sample, column)) return column;
  }
  // Numbers that differ on every row, as the times do, only number the rows.
  for (const int column : named) {
    const bool numbers = sample.kind(column) == Kind::kNumber && sample.rows.size() > 1;
    if (shared_times || !numbers) return column;
  }

  std::vector<int> texts = Texts(free);
  if (texts.size() == 1 && sample.width() == 3 && time.columns().size() == 1) return texts[0];
  std::erase_if(texts, [&](int column) { return IsCalendar(sample, free, column); });
  // One that is named like a channel comes last.
  std::ranges::sort(texts, {}, [&](int column) {
    return std::pair(free.role(column) == Role::kChannel, column);
  });
  const auto is_key = [&](int column) { return MayBeKey(sample, free, column, values.front()); };
  if (texts.size() == 1 && values.size() == 1 && is_key(texts[0])) return texts[0];
  // Rows that share their times are told apart by text that changes.
  for (const int column : texts) {
    if (shared_times && !IsConstant(sample, column)) return column;
  }
  // The sample may hold only the first series.
  for (const int column : texts) {
    if (is_key(column) && IsConstant(sample, column)) return column;
  }
  return std::nullopt;
}

bool MayBeKey(const TableSample& sample, const FreeColumns& free, int column, int first_value) {
  if (sample.kind(column) == Kind::kTime || IsCalendar(sample, free, column)) return false;
  const Role role = free.role(column);
  if (role == Role::kId) return Repeats(sample, column);
  return sample.kind(column) == Kind::kText && role != Role::kLabel &&
         (column < first_value || role == Role::kChannel);
}

}  // namespace warpkin::formats
