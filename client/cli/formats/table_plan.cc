#include "client/cli/formats/table_plan.h"

#include <algorithm>
#include <span>
#include <utility>

#include "client/cli/errors.h"
#include "client/cli/formats/column_names.h"
#include "client/cli/formats/table_layout.h"
#include "client/cli/formats/table_sample.h"
#include "client/cli/formats/times.h"
#include "core/base/status_macros.h"

namespace warpkin::cli {
namespace {

// Gives each column a role: first by the flags, then by its name and what it holds.
class Planner {
 public:
  Planner(Job& job, TableSample sample)
      : job_(job), options_(job.options), sample_(std::move(sample)) {
    plan_.separator = sample_.separator;
    plan_.first_line = sample_.rows[0].line;
    plan_.names = sample_.names;
    plan_.width = sample_.width();
    for (int column = 0; column < sample_.width(); ++column) {
      const bool named = !sample_.names.empty();
      roles_.push_back(named ? RoleOf(sample_.names[static_cast<size_t>(column)]) : Role::kUnknown);
    }
    taken_.resize(roles_.size());
  }

  absl::StatusOr<TablePlan> Plan() {
    WK_RETURN_IF_ERROR(FollowFlags());
    std::optional<Layout> layout = options_.layout;
    if (options_.format == Format::kUcr && !layout && plan_.time.empty()) layout = FollowUcr();
    if (options_.tag_columns.empty()) plan_.tags = Take(Free(Role::kTag));
    if (layout != Layout::kRows && options_.time_columns.empty()) FindTime();
    FindIndex();
    // Whatever its name, the only column of numbers holds the values.
    if (const std::vector<int> numbers = Free(Kind::kNumber); numbers.size() == 1) {
      roles_[static_cast<size_t>(numbers[0])] = Role::kValue;
    }
    if (Numbers().empty()) {
      return Invalid("{}: expected a column of numbers; see --value-columns and --separator",
                     job_.Place(plan_.first_line));
    }
    if (layout != Layout::kColumns && layout != Layout::kChannels)
      WK_RETURN_IF_ERROR(FindId(layout));
    if (!layout) {
      const auto decide = plan_.time.empty() ? LayoutWithoutTimes : LayoutWithTimes;
      WK_ASSIGN_OR_RETURN(layout, decide(job_, sample_, plan_, Numbers()));
    }
    plan_.layout = *layout;
    WK_RETURN_IF_ERROR(FindValues());
    WK_RETURN_IF_ERROR(FindSpellings());
    return plan_;
  }

 private:
  template <typename Test>
  std::vector<int> FreeWhere(Test test) const {
    std::vector<int> columns;
    for (size_t i = 0; i < roles_.size(); ++i) {
      if (!taken_[i] && test(roles_[i], sample_.kinds[i])) columns.push_back(static_cast<int>(i));
    }
    return columns;
  }
  std::vector<int> Free(Role wanted) const {
    return FreeWhere([wanted](Role role, Kind) { return role == wanted; });
  }
  std::vector<int> Free(Kind wanted) const {
    return FreeWhere([wanted](Role, Kind kind) { return kind == wanted; });
  }

  std::vector<int> Take(std::vector<int> columns) {
    for (const int column : columns) taken_[static_cast<size_t>(column)] = true;
    return columns;
  }
  std::optional<int> TakeFirst(const std::vector<int>& columns) {
    if (columns.empty()) return std::nullopt;
    return Take({columns[0]})[0];
  }

  // The columns that may hold values. One that is empty so far may fill up further down.
  std::vector<int> Numbers() const {
    if (!options_.value_columns.empty()) return plan_.values;
    std::vector<int> columns = FreeWhere([](Role role, Kind kind) {
      return (kind == Kind::kNumber || kind == Kind::kEmpty) && role != Role::kId &&
             role != Role::kLabel;
    });
    std::erase_if(columns, [this](int column) {
      return sample_.kind(column) == Kind::kEmpty && !sample_.names.empty() &&
             sample_.names[static_cast<size_t>(column)].empty();
    });
    return columns;
  }

  absl::StatusOr<std::vector<int>> Select(std::string_view flag,
                                          std::span<const std::string> selectors, size_t most) {
    if (selectors.empty() || selectors[0].empty()) return std::vector<int>();
    absl::StatusOr<std::vector<int>> columns =
        SelectColumns(selectors, sample_.names, sample_.width());
    if (!columns.ok()) {
      return Invalid("{}: {}: {}", job_.input.name(), flag,
                     std::string(columns.status().message()));
    }
    if (columns->size() > most)
      return Invalid("{} takes {} at most", flag, Counted(most, "column"));
    return Take(*std::move(columns));
  }

  absl::Status FollowFlags() {
    WK_ASSIGN_OR_RETURN(const auto id, Select("--id-column", {&options_.id_column, 1}, 1));
    WK_ASSIGN_OR_RETURN(const auto label, Select("--label-column", {&options_.label_column, 1}, 1));
    plan_.id = TakeFirst(id);
    plan_.label = TakeFirst(label);
    WK_ASSIGN_OR_RETURN(plan_.time, Select("--time-column", options_.time_columns, 2));
    WK_ASSIGN_OR_RETURN(plan_.tags, Select("--tag-columns", options_.tag_columns, SIZE_MAX));
    WK_ASSIGN_OR_RETURN(plan_.values, Select("--value-columns", options_.value_columns, SIZE_MAX));
    return absl::OkStatus();
  }

  // The label comes first, unless a header says otherwise.
  std::optional<Layout> FollowUcr() {
    if (!sample_.names.empty() && roles_[0] != Role::kLabel &&
        (roles_[0] == Role::kId || !Free(Role::kLabel).empty() || !Free(Kind::kTime).empty())) {
      job_.options.format = Format::kCsv;
      return std::nullopt;
    }
    if (options_.label_column.empty() && !taken_[0]) plan_.label = TakeFirst({0});
    return Layout::kRows;
  }

  void FindTime() {
    std::vector<int> times = Free(Kind::kTime);
    std::ranges::sort(times, {}, [this](int column) {
      return std::pair(roles_[static_cast<size_t>(column)] != Role::kTime, column);
    });
    const auto first_cell = [this](int column) { return sample_.rows[0].cell(column); };
    const auto is_time_of_day = [&](int column) {
      return ParseDate(first_cell(column), std::nullopt).value_or(Time()).clock == Clock::kNumbers;
    };
    const auto date = std::ranges::find_if_not(times, is_time_of_day);
    const auto time_of_day = std::ranges::find_if(times, is_time_of_day);
    if (date != times.end()) plan_.time.push_back(*date);
    if (time_of_day != times.end() &&
        (date == times.end() || first_cell(*date).find(':') == std::string_view::npos)) {
      plan_.time.push_back(*time_of_day);
    }
    // A column that is named as the time must hold times, or be reported.
    const std::vector<int> named = Free(Role::kTime);
    if (plan_.time.empty() && !named.empty() && sample_.width() > 1) plan_.time = {named[0]};
    const std::vector<int> counters = Free(Role::kCounter);
    if (plan_.time.empty() && !counters.empty() && Numbers().size() > 1 &&
        AllWhole(sample_, counters[0])) {
      plan_.time = {counters[0]};
    }
    Take(plan_.time);
  }

  // pandas and R write the row numbers in a first column without a name.
  void FindIndex() {
    if (sample_.names.size() < 2 || taken_[0] || sample_.kind(0) != Kind::kNumber) return;
    const std::string& name = sample_.names[0];
    const bool counter = (name == "index" || name == "#") && NumbersTheRows(sample_, 0);
    if (name.empty() || name == "Unnamed: 0" || counter) unused_.push_back(Take({0})[0]);
  }

  absl::Status FindId(std::optional<Layout> layout) {
    const bool timed = !plan_.time.empty();
    const auto find_label = [&] {
      if (options_.label_column.empty() && !plan_.label)
        plan_.label = TakeFirst(Free(Role::kLabel));
    };
    if (!timed) find_label();
    if (options_.id_column.empty()) {
      if (timed) {
        WK_RETURN_IF_ERROR(FindIdOfPoints(layout));
      } else {
        FindIdOfRows(layout);
      }
    }
    if (plan_.id) find_label();
    return absl::OkStatus();
  }

  void FindIdOfRows(std::optional<Layout> layout) {
    plan_.id = TakeFirst(Free(Role::kId));
    const std::vector<int> texts = Free(Kind::kText);
    if (plan_.id || texts.empty()) return;
    const bool rows = layout ? layout == Layout::kRows : Numbers().size() > 1;
    if (!rows || !Repeats(sample_, texts[0])) {
      plan_.id = TakeFirst(texts);
    } else if (!plan_.label && options_.label_column.empty()) {
      plan_.label = TakeFirst(texts);
    }
  }

  absl::Status FindIdOfPoints(std::optional<Layout> layout) {
    const bool one_timeline = IsOneTimeline(sample_, plan_.time);
    std::vector<int> candidates = Free(Role::kId);
    // An id that differs on every row of one timeline only numbers the rows.
    std::erase_if(candidates, [&](int column) {
      return one_timeline && sample_.kind(column) == Kind::kNumber && !Repeats(sample_, column);
    });
    if (candidates.empty()) {
      candidates = Free(Kind::kText);
      if (candidates.size() > 1 || (layout != Layout::kLong && Numbers().size() > 1)) {
        DropRemarks(candidates, one_timeline);
        if (!candidates.empty() && !one_timeline && !Repeats(sample_, plan_.time[0])) {
          return AskForId(candidates);
        }
      }
    }
    if (candidates.size() > 1) return AskForId(candidates);
    plan_.id = TakeFirst(candidates);
    return absl::OkStatus();
  }

  // Text that changes along one timeline describes the points, and so does one that is always the
  // same and follows the values. Neither names a series.
  void DropRemarks(std::vector<int>& texts, bool one_timeline) const {
    const int first_value = Numbers().front();
    std::erase_if(texts, [&](int column) {
      return IsConstant(sample_, column) ? column > first_value : one_timeline;
    });
  }

  absl::Status AskForId(const std::vector<int>& candidates) const {
    return Invalid(
        "{}: {} may name the series of each row; give --id-column {}, or --layout columns if the "
        "rows are one timeline",
        job_.input.name(), ListColumns(candidates, sample_.names), candidates[0] + 1);
  }

  absl::Status FindValues() {
    const bool rows = plan_.layout == Layout::kRows;
    if (plan_.layout == Layout::kLong && !plan_.id) {
      return Invalid("{}: --layout long needs --id-column", job_.input.name());
    }
    if (rows && !plan_.time.empty()) {
      return Invalid("{}: --layout rows has no time column", job_.input.name());
    }
    if (!rows && plan_.layout != Layout::kLong) {
      // Every series spans all rows, so a column can name it only if a flag says so.
      if (plan_.id && options_.id_column.empty()) unused_.push_back(*std::exchange(plan_.id, {}));
      if (plan_.id)
        return Invalid("{}: --id-column needs --layout long or rows", job_.input.name());
      if (plan_.label && options_.label_column.empty()) {
        unused_.push_back(*std::exchange(plan_.label, {}));
      }
    }
    if (options_.value_columns.empty()) {
      plan_.values = Numbers();
      if (rows) NarrowToPoints();
      Take(plan_.values);
    }
    const std::vector<std::string>& listed = options_.value_columns;
    plan_.open_ended =
        rows && sample_.names.empty() && (listed.empty() || listed.back().ends_with('-'));
    if (plan_.values.empty()) return Invalid("{}: no column is left for values", job_.input.name());
    for (const int column : FreeWhere([](Role, Kind kind) { return kind != Kind::kEmpty; })) {
      if (listed.empty()) unused_.push_back(column);
    }
    if (!unused_.empty()) {
      job_.Note(fmt::format("not used: {}; see --id-column, --label-column and --tag-columns",
                            ListColumns(unused_, sample_.names)));
    }
    return absl::OkStatus();
  }

  // In a row, the points stand side by side: what lies between two of them is one too, and a
  // number beside t0, t1, t2 is none.
  void NarrowToPoints() {
    if (plan_.values.empty()) return;
    if (sample_.names.empty() && job_.options.format == Format::kUcr) {
      plan_.values = FreeWhere([](Role, Kind) { return true; });
      return;
    }
    NameRun run = LongestNameRun(sample_.names, plan_.values);
    if (2 * run.columns.size() > plan_.values.size()) {
      // They are not sorted, since hours or months may start again within a series.
      if (!NamesRise(sample_.names, run)) {
        job_.Note(
            "the columns' names do not count up, and the points are taken from left to right; "
            "--value-columns gives another order");
      }
      plan_.values = std::move(run.columns);
      if (!plan_.label && options_.label_column.empty())
        plan_.label = TakeFirst(Free(Role::kTarget));
    }
    const int first = plan_.values.front();
    const int last = plan_.values.back();
    plan_.values = FreeWhere([](Role, Kind) { return true; });
    std::erase_if(plan_.values, [&](int column) { return column < first || column > last; });
  }

  absl::Status FindSpellings() {
    std::vector<int> numeric = plan_.values;
    numeric.insert(numeric.end(), plan_.time.begin(), plan_.time.end());
    std::ranges::sort(numeric);
    plan_.decimal = options_.decimal ? options_.decimal : FindDecimalMark(sample_, numeric);
    plan_.date_order = options_.date_order;
    if (!plan_.date_order && !plan_.time.empty()) {
      WK_ASSIGN_OR_RETURN(plan_.date_order, FindDateOrder(job_, sample_, plan_.time[0]));
    }
    return absl::OkStatus();
  }

  Job& job_;
  const FileOptions& options_;
  const TableSample sample_;
  std::vector<Role> roles_;
  std::vector<bool> taken_;
  std::vector<int> unused_;
  TablePlan plan_;
};

std::string DescribeSeparator(char separator) {
  if (separator == ',') return "commas";
  if (separator == ';') return "semicolons";
  if (separator == '\t') return "tabs";
  return separator == ' ' ? "spaces" : Quoted({&separator, 1});
}

std::string DescribeLayout(const TablePlan& plan) {
  const bool single = plan.values.size() == 1;
  if (plan.layout == Layout::kRows) return "a series a row";
  if (plan.layout == Layout::kLong) return single ? "long form" : "long form, a channel a column";
  if (single) return "one series";
  return plan.layout == Layout::kChannels
             ? "one series, a channel a column"
             : "a series a column (--layout channels joins them into one)";
}

void Describe(const TablePlan& plan, Job& job) {
  FileSummary& summary = job.summary;
  summary.format = job.options.format == Format::kUcr ? "UCR text" : "table";
  if (plan.width > 1) summary.format += " split by " + DescribeSeparator(plan.separator);
  summary.format += plan.names.empty() ? ", no header" : ", with a header";
  if (plan.decimal == DecimalMark::kComma) summary.format += ", decimal commas";
  if (plan.date_order) {
    summary.format += plan.date_order == DateOrder::kDayFirst ? ", day first" : ", month first";
  }
  summary.layout = DescribeLayout(plan);
  const auto add = [&](std::string_view role, std::span<const int> columns) {
    if (columns.empty()) return;
    summary.columns += fmt::format("{}{}: {}", summary.columns.empty() ? "" : "; ", role,
                                   ListColumns(columns, plan.names));
  };
  if (plan.id) add("id", {&*plan.id, 1});
  if (plan.label) add("label", {&*plan.label, 1});
  add("time", plan.time);
  add("tags", plan.tags);
  if (plan.open_ended && plan.values.back() + 1 == plan.width &&
      plan.values.back() - plan.values.front() + 1 == std::ssize(plan.values)) {
    add("values", std::span(plan.values).first(1));
    summary.columns += " on";
  } else {
    add("values", plan.values);
  }
}

}  // namespace

absl::StatusOr<TablePlan> PlanTable(Job& job) {
  WK_ASSIGN_OR_RETURN(TableSample sample, SampleTable(job));
  WK_ASSIGN_OR_RETURN(TablePlan plan, Planner(job, std::move(sample)).Plan());
  Describe(plan, job);
  return plan;
}

}  // namespace warpkin::cli
