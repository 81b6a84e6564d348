// CSV, TSV and UCR text, in the layout that the plan gives.
#include <algorithm>
#include <deque>
#include <unordered_map>
#include <utility>

#include "client/cli/errors.h"
#include "client/cli/formats/cells.h"
#include "client/cli/formats/column_names.h"
#include "client/cli/formats/parser.h"
#include "client/cli/formats/row_reader.h"
#include "client/cli/formats/table_plan.h"
#include "client/cli/formats/tidy.h"
#include "client/cli/formats/times.h"
#include "core/base/status_macros.h"

namespace warpkin::cli {
namespace {

// Reads the cells of one row after another.
class TableParser : public Parser {
 public:
  TableParser(Job& job, TablePlan plan)
      : job_(job),
        plan_(std::move(plan)),
        rows_(job.input, plan_.separator),
        numbers_(plan_.decimal) {
    for (const int column : plan_.values) value_columns_.push_back(column + 1);
  }

 protected:
  // Passes over empty rows, and counts those that stand between rows of data.
  absl::StatusOr<bool> NextRow() {
    for (int64_t empty = 0;; ++empty) {
      WK_ASSIGN_OR_RETURN(const bool more, rows_.Next());
      if (!more) return false;
      const std::span<const std::string_view> cells = rows_.cells();
      if (cells.empty() || (plan_.width > 1 && cells.back().empty())) continue;
      empty_rows_ += empty;
      if (plan_.open_ended || std::ssize(cells) <= plan_.width) return true;
      return Error(plan_.width, fmt::format("expected {} at most, found {}",
                                            Counted(plan_.width, "cell"), cells.size()));
    }
  }

  std::string_view Cell(int column) const {
    return column < std::ssize(rows_.cells()) ? rows_.cells()[static_cast<size_t>(column)] : "";
  }

  absl::Status Error(int column, std::string_view message) const {
    return Invalid("{}: {}", job_.Place(rows_.line(), column + 1), message);
  }

  // Appends the row's values.
  absl::Status ReadValues(std::vector<double>& values) {
    const auto read = [&](int column) {
      return numbers_.Read(Cell(column), values.emplace_back());
    };
    const auto fail = [&](int column) { return Error(column, numbers_.Complaint(Cell(column))); };
    const auto cells = static_cast<int>(rows_.cells().size());
    for (const int column : plan_.values) {
      if (plan_.open_ended && column >= cells) break;
      if (!read(column)) return fail(column);
    }
    for (int column = plan_.width; column < cells; ++column) {
      if (!read(column)) return fail(column);
    }
    return absl::OkStatus();
  }

  DecimalMark mark() const { return plan_.decimal.value_or(DecimalMark::kPoint); }

  std::string Name(int column) const {
    return column < std::ssize(plan_.names) ? plan_.names[static_cast<size_t>(column)] : "";
  }

  std::string TagKey(int column) const {
    const std::string name = Name(column);
    if (RoleOf(name) == Role::kTag) return name.substr(kTagPrefix.size());
    return name.empty() ? fmt::format("column{}", column + 1) : name;
  }

  // NOLINTBEGIN(*-non-private-member-variables-in-classes)
  Job& job_;
  const TablePlan plan_;
  RowReader rows_;
  std::vector<int> value_columns_;  // From 1.
  int64_t empty_rows_ = 0;
  // NOLINTEND(*-non-private-member-variables-in-classes)

 private:
  NumberReader numbers_;
};

// A series a row.
class RowsParser final : public TableParser {
 public:
  using TableParser::TableParser;

  absl::StatusOr<bool> Next(Stretch& stretch) override {
    WK_ASSIGN_OR_RETURN(const bool more, NextRow());
    if (!more) return false;
    if (plan_.id) stretch.id = Cell(*plan_.id);
    if (const std::string id = Lowercase(stretch.id); id == "total" || id == "grand total") {
      job_.Note(fmt::format("line {} may sum up the others, and is read as the series {}",
                            rows_.line(), Quoted(stretch.id)));
    }
    if (stretch.id.empty()) stretch.id = job_.RowId(row_);
    ++row_;
    if (plan_.label) stretch.label = LabelOf(Cell(*plan_.label), mark());
    for (const int column : plan_.tags) {
      if (!Cell(column).empty()) stretch.tags[TagKey(column)] = TagOf(Cell(column), mark());
    }
    stretch.origin = {.line = rows_.line(), .columns = value_columns_};
    stretch.values.data.reserve(plan_.open_ended ? rows_.cells().size() : plan_.values.size());
    WK_RETURN_IF_ERROR(ReadValues(stretch.values.data));
    return true;
  }

 private:
  int64_t row_ = 0;
};

// A point a row. Rows are gathered by series, to the end of the file or of a recording's piece.
class PointsParser final : public TableParser {
 public:
  using TableParser::TableParser;

  absl::StatusOr<bool> Next(Stretch& stretch) override {
    while (true) {
      if (groups_.empty()) WK_RETURN_IF_ERROR(Gather());
      if (groups_.empty()) return false;
      if (HandOut(stretch)) return true;
    }
  }

 private:
  struct Group {
    Series series;               // Without values.
    std::vector<double> values;  // Row by row.
    std::vector<double> times;
    std::vector<int64_t> lines;
    std::vector<std::string> described;  // The label and tag cells that were seen last.
  };

  absl::Status Gather() {
    const bool in_pieces = job_.in_pieces && !plan_.id;
    std::unordered_map<std::string, Group*> by_id;
    Group* group = nullptr;
    while (!ended_) {
      WK_ASSIGN_OR_RETURN(const bool more, NextRow());
      if (!more) {
        Finish();
        break;
      }
      if (group == nullptr || (plan_.id && group->series.id != Cell(*plan_.id))) {
        const std::string id = plan_.id ? std::string(Cell(*plan_.id)) : job_.RowId(0);
        if (id.empty()) return Error(*plan_.id, "expected the id of a series, found an empty cell");
        Group*& entry = by_id[id];
        if (entry == nullptr) entry = &groups_.emplace_back(Group{.series = {.id = id}});
        group = entry;
      }
      WK_RETURN_IF_ERROR(AddRow(*group));
      if (in_pieces && group->values.size() >= kPieceValues) break;
    }
    ++pieces_;
    return absl::OkStatus();
  }

  absl::Status AddRow(Group& group) {
    if (!plan_.time.empty()) WK_RETURN_IF_ERROR(ReadTime(group.times));
    if (plan_.label || !plan_.tags.empty()) WK_RETURN_IF_ERROR(ReadDescription(group));
    group.lines.push_back(rows_.line());
    // Refuses an overlong series here, and not after holding all of it.
    if (std::ssize(group.lines) == kMaxSeriesLength + 1 && !job_.options.repeated_times) {
      WK_RETURN_IF_ERROR(job_.CheckShape(rows_.line(), 1, std::ssize(group.lines)));
    }
    return ReadValues(group.values);
  }

  absl::Status ReadTime(std::vector<double>& times) {
    std::string_view text = Cell(plan_.time[0]);
    if (plan_.time.size() > 1) text = joined_.assign(text).append(" ").append(Cell(plan_.time[1]));
    std::optional<Time> time;
    if (clock_ == Clock::kUtc) time = ParseDate(text, plan_.date_order);
    if (!time) time = ParseTime(text, plan_.date_order, mark());
    if (!time) return Error(plan_.time[0], TimeComplaint(text, plan_.date_order));
    if (clock_ != Clock::kNone && clock_ != time->clock) {
      return Error(plan_.time[0], "expected a time like those above, found " + Quoted(text));
    }
    clock_ = time->clock;
    times.push_back(time->value);
    return absl::OkStatus();
  }

  // The label and tags belong to the whole series, so each row must repeat them or leave them
  // empty.
  absl::Status ReadDescription(Group& group) const {
    Series& series = group.series;
    group.described.resize(plan_.tags.size() + 1);
    const auto is_new = [&](size_t slot, int column) {
      if (Cell(column).empty() || Cell(column) == group.described[slot]) return false;
      group.described[slot] = Cell(column);
      return true;
    };
    if (plan_.label && is_new(plan_.tags.size(), *plan_.label)) {
      const std::string label = LabelOf(Cell(*plan_.label), mark());
      if (series.label.empty()) series.label = label;
      if (!label.empty() && label != series.label) {
        return Error(*plan_.label,
                     fmt::format("{} has the label {} above and {} here; give --label-column none "
                                 "to leave labels out",
                                 Quoted(series.id), Quoted(series.label), Quoted(label)));
      }
    }
    for (size_t slot = 0; slot < plan_.tags.size(); ++slot) {
      const int column = plan_.tags[slot];
      if (!is_new(slot, column)) continue;
      const TagValue value = TagOf(Cell(column), mark());
      if (series.tags.try_emplace(TagKey(column), value).first->second != value) {
        return Error(column,
                     fmt::format("a tag has one value for a series, but it changes within {}",
                                 Quoted(series.id)));
      }
    }
    return absl::OkStatus();
  }

  void Finish() {
    ended_ = true;
    if (empty_rows_ > 0 && plan_.time.empty()) {
      job_.Note(fmt::format("passed over {} between the points; write NaN for a missing value",
                            Counted(empty_rows_, "empty row")));
    }
    const auto single = [](const Group& group) { return group.lines.size() == 1; };
    if (std::ranges::all_of(groups_, single)) return;
    for (const Group& group : groups_) {
      if (!single(group)) continue;
      job_.Note(fmt::format("{} has only the point on line {}; is the id misspelt?",
                            Quoted(group.series.id), group.lines[0]));
    }
  }

  // Takes the next series from the first group. False if that was a column without values.
  bool HandOut(Stretch& stretch) {
    Group& group = groups_.front();
    const size_t width = plan_.values.size();
    const bool apart = plan_.layout == Layout::kColumns && width > 1;
    const size_t first = column_;
    const size_t channels = apart ? 1 : width;
    static_cast<Series&>(stretch) = group.series;
    if (apart) stretch.id = Name(plan_.values[first]);
    if (stretch.id.empty()) stretch.id = job_.RowId(static_cast<int64_t>(first));
    stretch.values.channels = static_cast<int>(channels);
    stretch.values.data.reserve(channels * group.lines.size());
    for (size_t channel = first; channel < first + channels; ++channel) {
      for (size_t i = channel; i < group.values.size(); i += width) {
        stretch.values.data.push_back(group.values[i]);
      }
    }
    column_ = (first + channels) % width;
    const bool last = column_ == 0;
    stretch.origin.line = group.lines[0];
    stretch.origin.columns = std::span(value_columns_).subspan(first, channels);
    stretch.origin.lines = last ? std::move(group.lines) : group.lines;
    stretch.times = last ? std::move(group.times) : group.times;
    stretch.clock = clock_;
    stretch.any_order = plan_.id.has_value();
    stretch.may_continue = pieces_ > 1;
    if (last) groups_.pop_front();

    const bool whole = ended_ && pieces_ == 1;
    if (!apart || !whole || PaddingOf(stretch.values) < stretch.values.data.size()) return true;
    job_.Note("no values in " + ListColumns({&plan_.values[first], 1}, plan_.names));
    stretch = {};
    return false;
  }

  std::deque<Group> groups_;
  size_t column_ = 0;
  int64_t pieces_ = 0;
  bool ended_ = false;
  Clock clock_ = Clock::kNone;
  std::string joined_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Parser>> OpenTable(Job& job) {
  WK_ASSIGN_OR_RETURN(TablePlan plan, PlanTable(job));
  WK_RETURN_IF_ERROR(job.input.SkipLines(plan.first_line - 1 - job.input.line_number()));
  if (plan.layout == Layout::kRows) return std::make_unique<RowsParser>(job, std::move(plan));
  if (plan.layout != Layout::kColumns) {
    WK_RETURN_IF_ERROR(job.CheckShape(0, std::ssize(plan.values), 0));
  }
  return std::make_unique<PointsParser>(job, std::move(plan));
}

}  // namespace warpkin::cli
