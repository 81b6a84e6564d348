// Tables with a point a row: a series a column, a channel a column, and the long form.
#include <algorithm>
#include <deque>
#include <unordered_map>
#include <utility>

#include "client/base/errors.h"
#include "client/formats/cells/cells.h"
#include "client/formats/cells/times.h"
#include "client/formats/tables/column_names.h"
#include "client/formats/tables/point_descriptions.h"
#include "client/formats/tables/point_groups.h"
#include "client/formats/tables/table_rows.h"
#include "client/formats/tables/table_summary.h"
#include "client/formats/time_order.h"
#include "common/status_macros.h"

namespace warpkin::formats {
namespace {

// The rows of one series.
struct Group {
  Description description;
  std::vector<std::string> id_cells;
  std::vector<PointRows> rows =
      std::vector<PointRows>(1);  // One for each name in the channel column, or just one.

  const std::string& id() const { return description.series.id; }
};

// Gathers rows by series, to the end of the file or of a recording's piece.
class PointsParser final : public Parser {
 public:
  PointsParser(FileContext& file, TablePlan plan)
      : file_(file),
        plan_(std::move(plan)),
        rows_(file, plan_),
        descriptions_(file, plan_, rows_),
        times_(file.options, file.recordings, plan_.dates,
               plan_.decimal.value_or(DecimalMark::kPoint)),
        in_pieces_(file.in_pieces && plan_.layout != Layout::kLong) {}

  absl::StatusOr<bool> Next(ParsedSeries& parsed) override {
    while (true) {
      if (groups_.empty() && !ended_) WK_RETURN_IF_ERROR(Gather());
      if (groups_.empty()) return false;
      if (plan_.channel) {
        WK_RETURN_IF_ERROR(HandOutChannels(parsed));
        return true;
      }
      if (HandOut(parsed)) return true;
    }
  }

 private:
  absl::Status Gather() {
    std::unordered_map<std::string, Group*> by_id;
    Group* group = nullptr;
    while (group == nullptr || !in_pieces_ || group->rows[0].values.size() < kPieceValues) {
      WK_ASSIGN_OR_RETURN(const bool more, rows_.Next());
      ended_ = !more;
      if (ended_) break;
      if (group == nullptr || !HasSameId(*group)) {
        WK_ASSIGN_OR_RETURN(group, FindGroup(by_id));
      }
      WK_RETURN_IF_ERROR(AddRow(*group));
    }
    ++pieces_;
    if (!ended_) continued_ = group->description;
    AdviseOnRepeats();
    return ended_ ? Finish() : absl::OkStatus();
  }

  bool HasSameId(const Group& group) const {
    const auto cell = [this](int column) { return rows_.cell(column); };
    return std::ranges::equal(plan_.id, group.id_cells, {}, cell);
  }

  absl::StatusOr<Group*> FindGroup(std::unordered_map<std::string, Group*>& by_id) {
    const std::string id = plan_.id.empty() ? file_.RowId(0) : rows_.Id();
    if (id.empty())
      return rows_.Error(plan_.id[0], "expected the id of a series, found an empty cell");
    Group*& group = by_id[id];
    if (group != nullptr && HasSameId(*group)) return group;
    if (group != nullptr) {
      return rows_.Error(plan_.id[0], "other cells above make the same id, " + Quoted(id));
    }
    group = &groups_.emplace_back(Group{continued_});
    group->description.series.id = id;
    for (const int column : plan_.id) group->id_cells.emplace_back(rows_.cell(column));
    return group;
  }

  absl::Status AddRow(Group& group) {
    size_t channel = 0;
    if (plan_.channel) {
      WK_ASSIGN_OR_RETURN(channel, FindChannel());
      group.rows.resize(channels_.size());
    }
    PointRows& rows = group.rows[channel];
    if (plan_.time.empty()) {
      AddEmptyRows(rows);
    } else {
      const std::optional<double> time = times_.Read(plan_.time.TextOf(rows_.cells(), time_text_));
      if (!time) return BadTime();
      rows.times.push_back(*time);
    }
    if (plan_.label || !plan_.tags.empty() || !plan_.spare.empty()) {
      WK_RETURN_IF_ERROR(descriptions_.Read(group.description));
    }
    rows.lines.push_back(rows_.line());
    // Refuses an overlong series here, and not after holding all of it.
    if (std::ssize(rows.lines) == kMaxSeriesLength + 1 && !file_.options.repeated_times &&
        !ShareTimes(rows)) {
      WK_RETURN_IF_ERROR(file_.CheckShape(rows_.line(), 1, std::ssize(rows.lines)));
    }
    return rows_.ReadValues(rows.values);
  }

  absl::Status BadTime() {
    const bool first_row = rows_.line() == plan_.first_line;
    const bool readable = ParseAnyTime(plan_.time.TextOf(rows_.cells(), time_text_)).has_value();
    std::string message = times_.complaint();
    if (first_row && !readable)
      message += "; " + file_.file_order_flags + " keeps the file's order";
    return rows_.Error(plan_.time.columns()[0], message);
  }

  absl::StatusOr<size_t> FindChannel() {
    const std::string name(rows_.cell(*plan_.channel));
    if (name.empty()) {
      return rows_.Error(*plan_.channel, "expected the name of a channel, found an empty cell");
    }
    const auto [entry, fresh] = channel_numbers_.try_emplace(name, channels_.size());
    if (!fresh) return entry->second;
    channels_.push_back(name);
    WK_RETURN_IF_ERROR(
        file_.CheckShape(rows_.line(), std::ssize(channels_) * std::ssize(plan_.values), 0));
    return entry->second;
  }

  // Without times, only an empty row can say that a point is missing.
  void AddEmptyRows(PointRows& rows) {
    const bool missing =
        plan_.layout != Layout::kLong && (file_.recordings || file_.options.missing);
    passed_over_ += rows_.blank_lines() + (missing ? 0 : std::ssize(rows_.empty_rows()));
    if (!missing) return;
    rows.lines.insert(rows.lines.end(), rows_.empty_rows().begin(), rows_.empty_rows().end());
    rows.values.resize(rows.lines.size() * plan_.values.size(), kMissing);
  }

  // If many rows of a series share their times, finds the columns that may tell them apart.
  void AdviseOnRepeats() {
    const std::vector<int> texts = descriptions_.changing();
    if (file_.options.repeated_times || (texts.empty() && plan_.values.size() == 1)) return;
    for (const Group& group : groups_) {
      const auto shared = std::ranges::find_if(group.rows, ShareTimes);
      if (shared == group.rows.end()) continue;
      std::vector<int> keys = plan_.values;
      keys.resize(CountKeyColumns(*shared));
      if (keys.empty()) keys = texts;
      if (!keys.empty()) file_.advice_on_repeats = AdviseOnKeys(plan_, keys);
      return;
    }
  }

  absl::Status Finish() {
    if (passed_over_ > 0) {
      file_.Note(fmt::format("passed over {} between the points; write NaN for a missing value",
                             Counted(passed_over_, "empty row")));
    }
    if (pieces_ == 1) FindEmptyColumns();
    TablePlan outcome = plan_;
    std::vector<int> unused = descriptions_.LeftOut();
    for (const int column : unused) std::erase(outcome.spare, column);
    for (const int column : plan_.id) std::erase(unused, column);
    if (!unused.empty()) file_.Note("not used: " + ListColumns(unused, plan_.names));
    Describe(outcome, file_);
    return CheckLonePoints();
  }

  // In a recording, a channel without values is a gap that later files may go on from.
  void FindEmptyColumns() {
    if (file_.recordings && plan_.layout != Layout::kColumns) return;
    filled_.assign(plan_.values.size(), false);
    for (const Group& group : groups_) {
      for (const PointRows& rows : group.rows) MarkFilledColumns(rows, filled_);
    }
    std::vector<int> empty;
    for (size_t i = 0; i < filled_.size(); ++i) {
      if (!filled_[i]) empty.push_back(plan_.values[i]);
    }
    if (!empty.empty()) file_.Note("no values in " + ListColumns(empty, plan_.names));
  }

  absl::Status CheckLonePoints() {
    constexpr size_t kFewSeries = 2;
    const auto lone = [](const Group& group) {
      return group.rows.size() == 1 && group.rows[0].lines.size() == 1;
    };
    if (!std::ranges::all_of(groups_, lone)) {
      for (const Group& group : groups_) {
        if (!lone(group)) continue;
        file_.Note(fmt::format("{} has only the point on line {}; is the id misspelt?",
                               Quoted(group.id()), group.rows[0].lines[0]));
      }
    } else if (groups_.size() > kFewSeries && !file_.options.append &&
               file_.options.id_columns.empty()) {
      return Invalid(
          "{}: {} differs on every row; give --id-column none if the rows are one timeline, or "
          "--id-column {} for series of one point",
          file_.input.name(), ListColumns(plan_.id, plan_.names),
          SelectorOf(plan_.id, plan_.names));
    }
    return absl::OkStatus();
  }

  // Starts a series with what the first group says of its series.
  void Begin(ParsedSeries& parsed) {
    static_cast<Series&>(parsed) = descriptions_.HandOut(groups_.front().description);
    parsed.time_kind = times_.kind();
    parsed.any_order = plan_.layout == Layout::kLong;
    parsed.may_continue = pieces_ > 1;
    parsed.is_column = plan_.layout == Layout::kColumns;
  }

  // Takes the next series from the first group. False if that was a column without values.
  bool HandOut(ParsedSeries& parsed) {
    PointRows& rows = groups_.front().rows[0];
    const size_t width = plan_.values.size();
    const bool apart = plan_.layout == Layout::kColumns && width > 1;
    const size_t first = column_;
    const size_t channels = apart ? 1 : width;
    Begin(parsed);
    if (apart) parsed.id = ChannelName(plan_.names, plan_.values[first]);
    if (parsed.id.empty()) parsed.id = file_.RowId(static_cast<int64_t>(first));
    CopyColumns(rows, first, channels, parsed);
    if (channels > 1) parsed.values.channel_names = column_names_;
    column_ = (first + channels) % width;
    const bool last = column_ == 0;
    parsed.origin.line = rows.lines[0];
    parsed.origin.columns = rows_.value_columns().subspan(first, channels);
    parsed.origin.lines = last ? std::move(rows.lines) : rows.lines;
    parsed.times = last ? std::move(rows.times) : rows.times;
    if (last) groups_.pop_front();

    if (!apart) DropEmptyChannels(filled_, parsed);
    if (!apart || filled_[first]) return true;
    parsed = {};
    return false;
  }

  // Takes the first group as one series, with the channels that its rows name.
  absl::Status HandOutChannels(ParsedSeries& parsed) {
    Group& group = groups_.front();
    Begin(parsed);
    group.rows.resize(channels_.size());
    std::vector<ParsedSeries> parts(channels_.size(), parsed);
    for (size_t i = 0; i < parts.size(); ++i) {
      if (group.rows[i].lines.empty() && !file_.recordings) return LacksChannel(group, i);
      CopyColumns(group.rows[i], 0, plan_.values.size(), parts[i]);
      parts[i].times = std::move(group.rows[i].times);
      parts[i].origin.lines = std::move(group.rows[i].lines);
      Timeline timeline;
      WK_RETURN_IF_ERROR(OrderByTime(file_, timeline, parts[i]));
      for (const int column : plan_.values) {
        std::string& name = parsed.values.channel_names.emplace_back(channels_[i]);
        if (std::ranges::count(filled_, true) > 1) name += "/" + ChannelName(plan_.names, column);
      }
    }
    JoinOnTimes(parts, parsed);
    DropEmptyChannels(filled_, parsed);
    parsed.origin.line = parsed.origin.lines[0];
    groups_.pop_front();
    return absl::OkStatus();
  }

  absl::Status LacksChannel(const Group& group, size_t channel) const {
    std::vector<int> id = plan_.id;
    id.push_back(*plan_.channel);
    return Invalid("{}: {} lacks the channel {}; give --id-column {} to make each channel a series",
                   file_.input.name(), Quoted(group.id()), Quoted(channels_[channel]),
                   SelectorOf(id, plan_.names));
  }

  FileContext& file_;
  const TablePlan plan_;
  TableRows rows_;
  DescriptionReader descriptions_;
  TimeReader times_;
  const bool in_pieces_;
  const std::vector<std::string> column_names_ = ChannelNames(plan_.names, plan_.values);
  std::string time_text_;

  std::deque<Group> groups_;
  Description continued_;              // Of the recording, from the pieces before this one.
  std::vector<std::string> channels_;  // As the channel column names them, first seen first.
  std::unordered_map<std::string, size_t> channel_numbers_;
  std::vector<bool> filled_ = std::vector<bool>(plan_.values.size(), true);  // By column of values.
  size_t column_ = 0;
  int64_t pieces_ = 0;
  int64_t passed_over_ = 0;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Parser> MakePointsParser(FileContext& file, TablePlan plan) {
  return std::make_unique<PointsParser>(file, std::move(plan));
}

}  // namespace warpkin::formats
