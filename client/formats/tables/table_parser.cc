// CSV, TSV and UCR text, and the layout with a series a row.
#include <utility>

#include "client/base/errors.h"
#include "client/formats/cells/cells.h"
#include "client/formats/parser.h"
#include "client/formats/tables/table_plan.h"
#include "client/formats/tables/table_rows.h"
#include "client/formats/tables/table_summary.h"
#include "common/status_macros.h"

namespace warpkin::formats {
namespace {

class RowsParser final : public Parser {
 public:
  RowsParser(FileContext& file, TablePlan plan)
      : file_(file), plan_(std::move(plan)), rows_(file, plan_) {}

  absl::StatusOr<bool> Next(ParsedSeries& parsed) override {
    WK_ASSIGN_OR_RETURN(const bool more, rows_.Next());
    if (!more) return false;
    parsed.id = rows_.Id();
    if (const std::string id = Lowercase(parsed.id); id == "total" || id == "grand total") {
      file_.Note(fmt::format("line {} may sum up the others, and is read as the series {}",
                             rows_.line(), Quoted(parsed.id)));
    }
    if (parsed.id.empty()) parsed.id = file_.RowId(row_);
    ++row_;
    if (plan_.label) parsed.label = LabelOf(rows_.cell(*plan_.label));
    if (file_.options.format == Format::kUcr) parsed.label = Respelt(parsed.label);
    for (const int column : plan_.tags) {
      if (!rows_.cell(column).empty()) parsed.tags[rows_.TagKey(column)] = rows_.Tag(column);
    }
    parsed.origin.line = rows_.line();
    if (plan_.row_channels == 1) parsed.origin.columns = rows_.value_columns();
    parsed.values.channels = plan_.row_channels;
    parsed.values.data.reserve(plan_.open_ended ? rows_.cells().size() : plan_.values.size());
    WK_RETURN_IF_ERROR(rows_.ReadValues(parsed.values.data));
    return true;
  }

 private:
  FileContext& file_;
  const TablePlan plan_;
  TableRows rows_;
  int64_t row_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Parser>> OpenPlannedTable(FileContext& file, TablePlan plan) {
  Describe(plan, file);
  WK_RETURN_IF_ERROR(file.input.SkipLines(plan.first_line - 1 - file.input.line_number()));
  if (plan.layout == Layout::kRows) return std::make_unique<RowsParser>(file, std::move(plan));
  if (plan.layout != Layout::kColumns) {
    WK_RETURN_IF_ERROR(file.CheckShape(0, std::ssize(plan.values), 0));
  }
  return MakePointsParser(file, std::move(plan));
}

absl::StatusOr<std::unique_ptr<Parser>> OpenTable(FileContext& file) {
  WK_ASSIGN_OR_RETURN(const TableSample sample, SampleTable(file));
  WK_ASSIGN_OR_RETURN(TablePlan plan, PlanTable(file, sample));
  return OpenPlannedTable(file, std::move(plan));
}

}  // namespace warpkin::formats
