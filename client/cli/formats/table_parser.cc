// CSV, TSV and UCR text, and the layout with a series a row.
#include <utility>

#include "client/cli/errors.h"
#include "client/cli/formats/cells.h"
#include "client/cli/formats/parser.h"
#include "client/cli/formats/table_plan.h"
#include "client/cli/formats/table_rows.h"
#include "client/cli/formats/table_summary.h"
#include "core/base/status_macros.h"

namespace warpkin::cli {
namespace {

class RowsParser final : public Parser {
 public:
  RowsParser(Job& job, TablePlan plan) : job_(job), plan_(std::move(plan)), rows_(job, plan_) {}

  absl::StatusOr<bool> Next(Stretch& stretch) override {
    WK_ASSIGN_OR_RETURN(const bool more, rows_.Next());
    if (!more) return false;
    stretch.id = rows_.Id();
    if (const std::string id = Lowercase(stretch.id); id == "total" || id == "grand total") {
      job_.Note(fmt::format("line {} may sum up the others, and is read as the series {}",
                            rows_.line(), Quoted(stretch.id)));
    }
    if (stretch.id.empty()) stretch.id = job_.RowId(row_);
    ++row_;
    if (plan_.label) stretch.label = LabelOf(rows_.cell(*plan_.label));
    if (job_.options.format == Format::kUcr) stretch.label = Respelt(stretch.label);
    for (const int column : plan_.tags) {
      if (!rows_.cell(column).empty()) stretch.tags[rows_.TagKey(column)] = rows_.Tag(column);
    }
    stretch.origin.line = rows_.line();
    if (plan_.row_channels == 1) stretch.origin.columns = rows_.value_columns();
    stretch.values.channels = plan_.row_channels;
    stretch.values.data.reserve(plan_.open_ended ? rows_.cells().size() : plan_.values.size());
    WK_RETURN_IF_ERROR(rows_.ReadValues(stretch.values.data));
    return true;
  }

 private:
  Job& job_;
  const TablePlan plan_;
  TableRows rows_;
  int64_t row_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Parser>> OpenPlannedTable(Job& job, TablePlan plan) {
  Describe(plan, job);
  WK_RETURN_IF_ERROR(job.input.SkipLines(plan.first_line - 1 - job.input.line_number()));
  if (plan.layout == Layout::kRows) return std::make_unique<RowsParser>(job, std::move(plan));
  if (plan.layout != Layout::kColumns) {
    WK_RETURN_IF_ERROR(job.CheckShape(0, std::ssize(plan.values), 0));
  }
  return MakePointsParser(job, std::move(plan));
}

absl::StatusOr<std::unique_ptr<Parser>> OpenTable(Job& job) {
  WK_ASSIGN_OR_RETURN(const TableSample sample, SampleTable(job));
  WK_ASSIGN_OR_RETURN(TablePlan plan, PlanTable(job, sample));
  return OpenPlannedTable(job, std::move(plan));
}

}  // namespace warpkin::cli
