#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/base/json.h"
#include "client/base/text.h"
#include "client/cli/command.h"
#include "client/cli/queries.h"
#include "client/cli/render/replies.h"
#include "client/cli/shared_flags.h"
#include "client/formats/writers/matrix_writer.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

class MatrixCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    flags.Add("-o,--output", &path_, "A .npy, .csv or .tsv file (default: CSV on standard output)")
        .Value("FILE");
    AddWhereFlag(flags, options_.filter);
    rows_.DeclareStored(flags, "--id", "A row; so are --query and --values (default: every series)")
        .Value("ID");
    rows_.DeclareOutside(flags);
    flags.Add("--column-id", &column_ids_, "A column (default: every series)").Value("ID");
    AddComparisonFlags(flags, options_.comparison);
    AddSnnFlags(flags, options_.snn);
    rows_.DeclareReading(flags);
    flags.Example("All SNN distances for clustering, in the order of 'list'",
                  "matrix faces --snn 40 -o distances.npy");
    flags.Example("New series against one class",
                  "matrix faces --query new.npy --where 'label = 3' -o distances.csv");
  }

  absl::Status Run(Context& context) override {
    WK_RETURN_IF_ERROR(formats::MatrixWriter::CheckPath(path_));
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    WK_ASSIGN_OR_RETURN(std::vector<NamedQuery> named, rows_.ReadAll(context));
    for (NamedQuery& row : named) options_.rows.push_back(std::move(row.query));
    for (const std::string& id : column_ids_) options_.columns.push_back({.id = id});

    const bool rows_as_json = context.json() && path_ == "-";
    MatrixHeader header;
    std::optional<formats::MatrixWriter> writer;
    const auto start = [&](const MatrixHeader& received) -> absl::Status {
      header = received;
      for (size_t i = 0; i < named.size(); ++i) header.row_ids.at(i) = named[i].name;
      if (rows_as_json) {
        context.Print(ToJson(header).Finish());
      } else {
        WK_ASSIGN_OR_RETURN(writer,
                            formats::MatrixWriter::Open(path_, header.row_ids, header.column_ids));
      }
      return absl::OkStatus();
    };
    Json json;
    size_t done = 0;
    const auto add = [&](const std::vector<double>& row) {
      const std::string& id = header.row_ids.at(done);
      ++done;
      if (path_ != "-") context.Progress("rows", done, header.row_ids.size());
      if (writer) return writer->AddRow(row);
      context.Print(json.Reset().Field("row", id).Field("distances", row).Finish());
      return absl::OkStatus();
    };
    WK_RETURN_IF_ERROR(client.DistanceMatrix(name_, options_, start, add, context.ShowProgress()));
    if (writer) WK_RETURN_IF_ERROR(writer->Commit());
    if (path_ == "-") return absl::OkStatus();
    context.PrintEither(
        ToJson(header).Field("file", path_),
        fmt::format("saved {} × {} distances to {}: {}\n", FormatCount(header.row_ids.size()),
                    FormatCount(header.column_ids.size()), Printable(path_),
                    Describe(header.settings)));
    return absl::OkStatus();
  }

 private:
  static Json ToJson(const MatrixHeader& header) {
    Json json;
    json.Field("rows", header.row_ids).Field("columns", header.column_ids);
    WriteSettings(json, header.settings, header.snn);
    return json;
  }

  std::string name_;
  std::string path_ = "-";
  Queries rows_;
  std::vector<std::string> column_ids_;
  MatrixOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeMatrix() { return std::make_unique<MatrixCommand>(); }

}  // namespace warpkin::cli
