#include "client/formats/tables/table_plan.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "absl/strings/str_join.h"
#include "client/base/errors.h"
#include "client/formats/cells/cells.h"
#include "client/formats/cells/date_inference.h"
#include "client/formats/tables/column_names.h"
#include "client/formats/tables/name_runs.h"
#include "client/formats/tables/table_columns.h"
#include "client/formats/tables/table_ids.h"
#include "client/formats/tables/table_layout.h"
#include "common/status_macros.h"

namespace warpkin::formats {
namespace {

// Whether two cells differ but read as the same number.
bool SpellsANumberTwoWays(const TableSample& sample, int column, DecimalMark mark) {
  std::map<double, std::string_view> spellings;
  return std::ranges::any_of(sample.rows, [&](const SampleRow& row) {
    const TagValue tag = TagOf(row.cell(column), mark);
    const double* number = std::get_if<double>(&tag);
    return number != nullptr &&
           spellings.try_emplace(*number, row.cell(column)).first->second != row.cell(column);
  });
}

// Gives each column a role: first by the flags, then by its name and what it holds.
class Planner {
 public:
  Planner(FileContext& file, const TableSample& sample)
      : file_(file), options_(file.options), sample_(sample), free_(sample) {
    plan_.dialect = sample.dialect;
    plan_.first_line = sample.rows[0].line;
    plan_.names = sample.names;
    plan_.width = sample.width();
    const auto adjoin = [](const SampleRow& a, const SampleRow& b) { return a.line + 1 == b.line; };
    plan_.double_spaced = sample.rows.size() > 2 &&
                          std::ranges::adjacent_find(sample.rows, adjoin) == sample.rows.end();
  }

  absl::StatusOr<TablePlan> Plan(std::optional<int> declared_label) {
    layout_ = options_.layout;
    WK_RETURN_IF_ERROR(FollowFlags());
    if (options_.format == Format::kUcr) FollowUcr();
    if (declared_label) FollowDeclaredLabel(*declared_label);
    FollowInflux();
    if (options_.tag_columns.empty()) plan_.tags = free_.Take(free_.With(Role::kTag));
    if (layout_ != Layout::kRows && options_.time_columns.empty() && plan_.time.empty()) {
      plan_.time = TimeColumns::Find(sample_, free_);
      free_.Take(plan_.time.columns());
    }
    FindIndex();
    // Whatever its name, the only column of numbers holds the values.
    if (const std::vector<int> numbers = free_.With(Kind::kNumber); numbers.size() == 1) {
      free_.set_role(numbers[0], Role::kValue);
    }
    if (Numbers().empty()) {
      return Invalid("{}: expected a column of numbers; see --value-columns and --separator",
                     file_.Place(plan_.first_line));
    }
    if (layout_ != Layout::kColumns && layout_ != Layout::kChannels) FindIdAndLabel();
    if (plan_.channel && !layout_) layout_ = Layout::kLong;
    if (!layout_) {
      const auto decide = plan_.time.empty() ? LayoutWithoutTimes : LayoutWithTimes;
      WK_ASSIGN_OR_RETURN(layout_, decide(file_, sample_, plan_, Numbers()));
    }
    plan_.layout = *layout_;
    WK_RETURN_IF_ERROR(CheckRoles());
    WK_RETURN_IF_ERROR(FindValues());
    FindSpare();
    FindNumberSpellings();
    AdviseFileOrder();
    WK_RETURN_IF_ERROR(FindDateReading());
    return plan_;
  }

 private:
  // The columns that may hold values. One that is empty so far may fill up further down.
  std::vector<int> Numbers() const {
    if (!plan_.values.empty()) return plan_.values;
    std::vector<int> columns = free_.Where([](Role role, Kind kind) {
      return (kind == Kind::kNumber || kind == Kind::kEmpty) && role != Role::kId &&
             role != Role::kLabel;
    });
    std::erase_if(columns, [this](int column) { return IsBlankColumn(column); });
    return columns;
  }

  bool IsBlankColumn(int column) const {
    return sample_.kind(column) == Kind::kEmpty && !sample_.names.empty() &&
           sample_.names[static_cast<size_t>(column)].empty();
  }

  // The free columns with one of these names.
  std::vector<int> Named(std::initializer_list<std::string_view> names) const {
    std::vector<int> columns = free_.All();
    std::erase_if(columns, [&](int column) {
      return sample_.names.empty() || std::ranges::count(names, sample_.names[column]) == 0;
    });
    return columns;
  }

  absl::StatusOr<std::vector<int>> Select(std::string_view flag,
                                          std::span<const std::string> selectors,
                                          size_t most = SIZE_MAX) {
    if (selectors.empty() || selectors[0].empty()) return std::vector<int>();
    // A comma may be a part of one name.
    const std::string whole = absl::StrJoin(selectors, ",");
    if (std::ranges::count(sample_.names, whole) > 0) selectors = {&whole, 1};
    absl::StatusOr<std::vector<int>> columns =
        SelectColumns(selectors, sample_.names, sample_.width());
    if (!columns.ok()) {
      return Invalid("{}: {}: {}", file_.input.name(), flag,
                     std::string(columns.status().message()));
    }
    if (columns->size() > most) {
      return Invalid("{} takes {} at most", flag, Counted(most, "column"));
    }
    return free_.Take(*std::move(columns));
  }

  absl::Status FollowFlags() {
    constexpr size_t kMostTimeParts = 6;
    WK_ASSIGN_OR_RETURN(plan_.id, Select("--id-column", options_.id_columns));
    WK_ASSIGN_OR_RETURN(const auto label, Select("--label-column", {&options_.label_column, 1}, 1));
    plan_.label = free_.TakeFirst(label);
    WK_ASSIGN_OR_RETURN(const auto channel,
                        Select("--channel-column", {&options_.channel_column, 1}, 1));
    plan_.channel = free_.TakeFirst(channel);
    WK_ASSIGN_OR_RETURN(const auto time,
                        Select("--time-column", options_.time_columns, kMostTimeParts));
    plan_.time = TimeColumns::Listed(sample_, time);
    WK_ASSIGN_OR_RETURN(plan_.tags, Select("--tag-columns", options_.tag_columns));
    WK_ASSIGN_OR_RETURN(plan_.values, Select("--value-columns", options_.value_columns));
    return absl::OkStatus();
  }

  // The label comes first, unless a header or what the rows hold says otherwise.
  void FollowUcr() {
    const bool labelled = sample_.names.empty()
                              ? sample_.width() > 1 && sample_.kind(0) != Kind::kTime
                              : free_.role(0) == Role::kLabel || free_.role(0) == Role::kTarget ||
                                    (sample_.names[0] == "0" && free_.With(Role::kLabel).empty());
    const bool timed = !plan_.time.empty() ||
                       (!sample_.names.empty() && !TimeColumns::Find(sample_, free_).empty());
    if (!labelled || timed || layout_) {
      file_.options.format = Format::kCsv;
      return;
    }
    if (options_.label_column.empty() && free_.has(0)) plan_.label = free_.TakeFirst({0});
    layout_ = Layout::kRows;
  }

  void FollowDeclaredLabel(int column) {
    if (!options_.label_column.empty() || !free_.has(column)) return;
    free_.set_role(column, Role::kLabel);
    const bool timed = !plan_.time.empty() || !TimeColumns::Find(sample_, free_).empty();
    if (!layout_ && !timed) layout_ = Layout::kRows;
  }

  // An InfluxDB export has a row for each field. Its measurement and its tags name a series.
  void FollowInflux() {
    const std::vector<int> time = Named({"_time"});
    if (time.empty() || Named({"_value", "_field", "_measurement", "table"}).empty()) return;
    free_.Take(Named({"", "result", "table", "_start", "_stop"}));
    if (options_.time_columns.empty()) plan_.time = TimeColumns::Listed(sample_, free_.Take(time));
    if (options_.channel_column.empty()) plan_.channel = free_.TakeFirst(Named({"_field"}));
    if (plan_.values.empty()) plan_.values = free_.Take(Named({"_value"}));
    if (!options_.id_columns.empty()) return;
    plan_.id = free_.Take(plan_.values.empty() ? free_.With(Kind::kText) : free_.All());
  }

  // pandas and R write the row numbers in a first column without a name.
  void FindIndex() {
    if (sample_.names.size() < 2 || !free_.has(0) || sample_.kind(0) != Kind::kNumber) return;
    const std::string name = Lowercase(sample_.names[0]);
    const bool counter = name == "index" || name == "#" || name == "no" || name == "row";
    if (name.empty() || name == "unnamed: 0" || (counter && NumbersTheRows(sample_, 0))) {
      index_ = free_.TakeFirst({0});
    }
  }

  void FindIdAndLabel() {
    const auto find_label = [this] {
      if (!options_.label_column.empty() || plan_.label) return;
      plan_.label = free_.TakeFirst(free_.With(Role::kLabel));
    };
    if (plan_.time.empty()) find_label();
    if (options_.id_columns.empty() && plan_.id.empty()) {
      if (plan_.time.empty()) {
        TakeIdOfRows();
      } else if (const std::optional<int> id =
                     FindIdOfPoints(sample_, free_, plan_.time, Numbers())) {
        plan_.id = free_.Take({*id});
      } else if (layout_ == Layout::kLong && !plan_.channel) {
        plan_.id = free_.Take(FindIdOfRows(sample_, free_));
      }
    }
    if (!plan_.id.empty()) find_label();
  }

  // In front of a series a row, text that repeats is a label.
  void TakeIdOfRows() {
    const std::vector<int> id = FindIdOfRows(sample_, free_);
    const bool rows = layout_ ? layout_ == Layout::kRows : Numbers().size() > 1 && !plan_.channel;
    if (!rows || id.size() != 1 || free_.role(id[0]) == Role::kId || !Repeats(sample_, id[0])) {
      plan_.id = free_.Take(id);
    } else if (!plan_.label && options_.label_column.empty()) {
      plan_.label = free_.TakeFirst(id);
    }
  }

  absl::Status CheckRoles() {
    const std::string& name = file_.input.name();
    if (plan_.channel && plan_.layout != Layout::kLong) {
      return Invalid("{}: --channel-column needs --layout long", name);
    }
    if (plan_.layout == Layout::kRows) {
      if (plan_.time.empty()) return absl::OkStatus();
      return Invalid("{}: --layout rows has no time column", name);
    }
    if (plan_.layout == Layout::kLong) {
      if (!plan_.id.empty() || plan_.channel) return absl::OkStatus();
      return Invalid("{}: --layout long needs --id-column", name);
    }
    // Every series spans all rows, so a column can name it only if a flag says so.
    if (!plan_.id.empty() && !options_.id_columns.empty()) {
      return Invalid("{}: --id-column needs --layout long or rows", name);
    }
    for (const int column : std::exchange(plan_.id, {})) free_.GiveBack(column);
    if (plan_.label && options_.label_column.empty())
      free_.GiveBack(*std::exchange(plan_.label, {}));
    return absl::OkStatus();
  }

  absl::Status FindValues() {
    const bool rows = plan_.layout == Layout::kRows;
    const std::vector<std::string>& listed = options_.value_columns;
    if (listed.empty()) {
      plan_.values = Numbers();
      if (rows && !plan_.values.empty()) WK_RETURN_IF_ERROR(NarrowToPoints());
      free_.Take(plan_.values);
    }
    plan_.open_ended =
        rows && sample_.names.empty() && (listed.empty() || listed.back().ends_with('-'));
    if (plan_.values.empty())
      return Invalid("{}: no column is left for values", file_.input.name());
    return absl::OkStatus();
  }

  // A number beside t0, t1, t2 is no point. Without such names, what lies between two points is
  // one.
  absl::Status NarrowToPoints() {
    if (sample_.names.empty() && options_.format == Format::kUcr) {
      plan_.values = free_.All();
      return absl::OkStatus();
    }
    const absl::StatusOr<RowPoints> points = FindRowPoints(sample_.names, plan_.values, options_);
    if (!points.ok()) {
      return Invalid("{}: {}", file_.input.name(), std::string(points.status().message()));
    }
    plan_.values = points->columns;
    plan_.row_channels = points->channels;
    if (points->reordered) file_.Note("took the points in the order of the columns' names");
    if (!points->numbered) {
      plan_.values = free_.All();
      std::erase_if(plan_.values, [&](int column) {
        return column < points->columns.front() || column > points->columns.back();
      });
    } else if (!plan_.label && options_.label_column.empty()) {
      plan_.label = free_.TakeFirst(free_.With(Role::kTarget));
    }
    return absl::OkStatus();
  }

  // Columns without a role become tags, unless a flag has said which columns to use.
  void FindSpare() {
    const bool rows = plan_.layout == Layout::kRows;
    const bool chosen = !options_.tag_columns.empty() || (rows && options_.append);
    std::vector<int> unused;
    if (index_) unused.push_back(*index_);
    for (const int column : free_.All()) {
      const bool numbers = sample_.kind(column) == Kind::kNumber;
      if (IsBlankColumn(column) || (numbers && !options_.value_columns.empty())) continue;
      if (chosen) {
        unused.push_back(column);
        continue;
      }
      (rows ? plan_.tags : plan_.spare).push_back(column);
      const bool settled =
          plan_.id.empty() && !plan_.channel && (options_.layout || !options_.id_columns.empty());
      if (!settled && MayBeKey(sample_, free_, column, plan_.values.front())) {
        plan_.possible_keys.insert(column);
      }
    }
    // The parts of an id stay apart for filters.
    if (plan_.id.size() > 1 && !chosen) {
      std::vector<int>& tags = rows ? plan_.tags : plan_.spare;
      tags.insert(tags.end(), plan_.id.begin(), plan_.id.end());
    }
    if (!unused.empty()) file_.Note("not used: " + ListColumns(unused, sample_.names));
  }

  void FindNumberSpellings() {
    std::vector<int> numeric = plan_.values;
    numeric.insert(numeric.end(), plan_.time.columns().begin(), plan_.time.columns().end());
    std::ranges::sort(numeric);
    plan_.decimal = options_.decimal ? options_.decimal : FindDecimalMark(sample_, numeric);
    const DecimalMark mark = plan_.decimal.value_or(DecimalMark::kPoint);
    for (const std::vector<int>* columns : {&plan_.tags, &plan_.spare}) {
      for (const int column : *columns) {
        if (SpellsANumberTwoWays(sample_, column, mark)) plan_.text_tags.insert(column);
      }
    }
  }

  // The flags that read the same series without their times.
  void AdviseFileOrder() {
    if (plan_.time.empty()) return;
    std::string& flags = file_.file_order_flags;
    flags = "--time-column none";
    const auto is_numeric = [this](int column) { return sample_.kind(column) == Kind::kNumber; };
    const bool numeric = std::ranges::any_of(plan_.time.columns(), is_numeric);
    if (numeric && options_.value_columns.empty()) {
      flags += " --value-columns " + SelectorOf(plan_.values, plan_.names);
    }
    if (!plan_.id.empty() && options_.id_columns.empty()) {
      flags += " --id-column " + SelectorOf(plan_.id, plan_.names);
    }
    if (options_.layout || (plan_.values.size() == 1 && plan_.id.empty())) return;
    flags += plan_.layout == Layout::kLong ? " --layout long" : " --layout columns";
  }

  absl::Status FindDateReading() {
    const auto is_open = [this](const SampleRow& row) {
      return IsOpenDate(plan_.time.TextOf(row));
    };
    plan_.dates.order = options_.date_order;
    if (plan_.time.empty() || std::ranges::none_of(sample_.rows, is_open)) return absl::OkStatus();
    DateInference inference(plan_.time.starts_with_year() ? DateOrder::kYearFirst
                                                          : options_.date_order);
    std::vector<int> keys = plan_.id;
    if (plan_.channel) keys.push_back(*plan_.channel);
    keys.insert(keys.end(), plan_.possible_keys.begin(), plan_.possible_keys.end());
    std::string series;
    std::string buffer;
    WK_RETURN_IF_ERROR(LookAhead(file_, sample_, [&](std::span<const std::string_view> cells) {
      series.clear();
      for (const int key : keys)
        series.append(key < std::ssize(cells) ? cells[key] : "").push_back(0);
      inference.Add(series, plan_.time.TextOf(cells, buffer));
      return !inference.settled();
    }));
    const absl::StatusOr<DateReading> reading = inference.Decide(file_.uses_steps());
    if (reading.ok()) {
      plan_.dates = *reading;
      return absl::OkStatus();
    }
    const bool no_year = absl::IsFailedPrecondition(reading.status());
    return Invalid("{}: {}{}", file_.Place(plan_.first_line, plan_.time.columns()[0] + 1),
                   std::string(reading.status().message()),
                   no_year ? "; " + file_.file_order_flags + " keeps the file's order" : "");
  }

  FileContext& file_;
  const FileOptions& options_;
  const TableSample& sample_;
  FreeColumns free_;
  std::optional<Layout> layout_;
  std::optional<int> index_;
  TablePlan plan_;
};

}  // namespace

absl::StatusOr<TablePlan> PlanTable(FileContext& file, const TableSample& sample,
                                    std::optional<int> label) {
  return Planner(file, sample).Plan(label);
}

}  // namespace warpkin::formats
