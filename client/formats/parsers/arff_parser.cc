// Weka's ARFF: a table whose columns are declared above it. In the form that the UEA archive uses
// for several channels, one "relational" column holds a whole series.
#include <algorithm>
#include <utility>

#include "client/base/errors.h"
#include "client/formats/cells/cells.h"
#include "client/formats/parser.h"
#include "client/formats/parsers/declarations.h"
#include "client/formats/tables/table_rows.h"
#include "common/status_macros.h"

namespace warpkin::formats {
namespace {

// Removes a word from `text`, or else what stands in single or double quotes.
std::string_view TakeName(std::string_view& text, std::string_view ends) {
  text = Trim(text);
  if (text.find_first_of("'\"") != 0) return TakeUntil(text, ends);
  const std::string_view quote = text.substr(0, 1);
  text.remove_prefix(1);
  const std::string_view name = TakeUntil(text, quote);
  TakeToken(text, quote);
  return name;
}

struct Declared {
  std::vector<std::string> names;
  std::optional<int> last_nominal;  // Weka takes the last column for the class.
  bool relational = false;
};

absl::StatusOr<Declared> ReadHeader(FileContext& file) {
  Declared declared;
  bool nested = false;
  WK_RETURN_IF_ERROR(ReadDeclarations(file, [&](const std::string& key, std::string_view rest) {
    if (key == "@end") nested = false;
    if (key != "@attribute" || nested) return absl::OkStatus();
    declared.names.emplace_back(TakeName(rest, " \t{"));
    declared.last_nominal.reset();
    if (TakeToken(rest, "{")) declared.last_nominal = static_cast<int>(declared.names.size()) - 1;
    nested = Lowercase(Trim(rest)) == "relational";
    declared.relational = declared.relational || nested;
    return absl::OkStatus();
  }));
  if (declared.names.empty()) return Invalid("{} declares no @attribute", file.input.name());
  return declared;
}

// Lines such as '1,2,3\n4,5,6',walking: the channels in quotes, then the label.
class RelationalParser final : public Parser {
 public:
  explicit RelationalParser(FileContext& file) : file_(file) {}

  absl::StatusOr<bool> Next(ParsedSeries& parsed) override {
    std::string_view rest;
    WK_ASSIGN_OR_RETURN(const bool more, NextStatement(file_.input, rest));
    if (!more) return false;
    parsed.id = file_.RowId(row_);
    ++row_;
    parsed.origin.line = file_.input.line_number();
    std::string_view series = TakeName(rest, ",");
    if (!TakeToken(rest, ",")) return Error("expected a series in quotes, a comma and the label");
    parsed.label = LabelOf(TakeName(rest, ","));
    std::vector<std::vector<double>> channels;
    do {
      std::vector<double>& values = channels.emplace_back();
      do {
        const std::string_view text = TakeUntil(series, ",\\");
        if (!numbers_.Read(text, values.emplace_back())) return Error(numbers_.Complaint(text));
      } while (TakeToken(series, ","));
      if (values.size() != channels[0].size()) return Error("expected channels of one length");
    } while (TakeToken(series, "\\n"));
    if (!series.empty() || !rest.empty()) return Error("expected a series and its label alone");
    parsed.values = JoinChannels(channels);
    return true;
  }

 private:
  absl::Status Error(std::string_view message) const {
    return Invalid("{}: {}", file_.Place(file_.input.line_number()), message);
  }

  FileContext& file_;
  NumberReader numbers_{DecimalMark::kPoint};
  int64_t row_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Parser>> OpenArff(FileContext& file) {
  WK_ASSIGN_OR_RETURN(Declared declared, ReadHeader(file));
  if (declared.relational) {
    if (const char* flag = TableFlag(file)) return DoesNotApply(file, flag);
    file.summary.format = "ARFF";
    file.summary.layout = "a series a line";
    return std::make_unique<RelationalParser>(file);
  }
  constexpr size_t kQuoteBytes = 1 << 16;
  WK_ASSIGN_OR_RETURN(const std::string_view start, file.input.Peek(kQuoteBytes));
  Dialect dialect{.quote = start.find('"') < start.find('\'') ? '"' : '\'', .comment_marks = {"%"}};
  WK_ASSIGN_OR_RETURN(const TableSample sample,
                      SampleDeclaredTable(file, std::move(dialect), std::move(declared.names)));
  if (sample.rows[0].cell(0).starts_with('{')) {
    return Invalid("{}: sparse ARFF is not read; save it with all values",
                   file.Place(sample.rows[0].line));
  }
  WK_ASSIGN_OR_RETURN(TablePlan plan, PlanTable(file, sample, declared.last_nominal));
  return OpenPlannedTable(file, std::move(plan));
}

}  // namespace warpkin::formats
