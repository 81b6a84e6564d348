#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "client/base/errors.h"
#include "client/base/json.h"
#include "client/base/text.h"
#include "client/cli/command.h"
#include "client/cli/shared_flags.h"
#include "client/formats/cells/cells.h"
#include "client/formats/labels.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

absl::Status ReadTag(const std::string& text, Tags& tags) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) {
    return Invalid("expected KEY=VALUE, found {}", Quoted(text));
  }
  const std::string value = text.substr(equals + 1);
  tags[text.substr(0, equals)] = formats::TagOf(value, formats::DecimalMark::kPoint);
  return absl::OkStatus();
}

class RelabelCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    flags.Add("ID", &ids_, "The series or recordings to change");
    AddWhereFlag(flags, filter_);
    flags.Add("--all", &all_, "Change everything in the collection");
    flags.Add("--ignore-missing", &ignore_missing_,
              "Pass over unknown ids, which otherwise stop it all");
    flags.Group("The change");
    flags.Add("--label", &change_.label, "The new label").Value("TEXT").Excludes("--clear-label");
    flags.Add("--clear-label", &clear_label_, "Remove the label");
    const auto read_tag = [this](const std::string& text) { return ReadTag(text, change_.tags); };
    flags.AddParsed("--tag", read_tag, "Set a tag").Value("KEY=VALUE").Repeated();
    flags.Add("--remove-tag", &change_.remove_tags, "Remove a tag").Value("KEY");
    flags.Add("--clear-tags", &change_.clear_tags, "Remove every tag that is not being set");
    DeclareTable(flags);
    flags.Example("Label two days", "relabel days m1/2024-12-25 m1/2024-12-26 --label holiday");
    flags.Example("Tag all that pass a filter",
                  "relabel days --where 'month in (12, 1, 2)' --tag season=winter");
    flags.Example("Give each id its own label and tags", "relabel days --file labels.csv");
  }

  absl::Status Run(Context& context) override {
    if (clear_label_) change_.label = "";
    WK_RETURN_IF_ERROR(CheckFlags());
    WK_ASSIGN_OR_RETURN(std::vector<LabelChange> changes, ChangesById());
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    WK_ASSIGN_OR_RETURN(const RelabelResult result,
                        all_ || filter_.is_set()
                            ? client.RelabelWhere(name_, filter_, change_)
                            : client.Relabel(name_, SourceOf(std::move(changes)), ignore_missing_));
    Json json;
    json.Field("changed", result.changed)
        .Field("unchanged", result.unchanged)
        .Field("missing", result.missing);
    const std::string missing =
        result.missing > 0 ? fmt::format(", {} not found", FormatCount(result.missing)) : "";
    context.PrintEither(
        json, fmt::format("{}: {} changed, {} unchanged{}\n", Printable(name_),
                          FormatCount(result.changed), FormatCount(result.unchanged), missing));
    return absl::OkStatus();
  }

 private:
  void DeclareTable(Flags& flags) {
    flags.Group("From a table");
    flags
        .Add("--file", &path_,
             "A CSV or TSV with the columns id and label; other columns are tags, and an empty "
             "cell removes one")
        .Value("FILE");
    flags.Add("--id-column", &id_column_, "The column of ids, if not 'id'")
        .Value("NAME")
        .Needs("--file");
    flags.Add("--label-column", &file_.label_column, "The column of labels, if not 'label'")
        .Value("NAME")
        .Needs("--file");
    flags.Add("--encoding", &file_.encoding, "The text's encoding, if it is not UTF-8")
        .Value("NAME")
        .Needs("--file");
  }

  absl::Status CheckFlags() const {
    const std::vector<bool> targets = {!ids_.empty(), filter_.is_set(), all_, !path_.empty()};
    if (std::ranges::count(targets, true) != 1) {
      return Invalid("give one of ids, --where, --all and --file");
    }
    const bool sets = change_.label || !change_.tags.empty() || !change_.remove_tags.empty();
    if (!path_.empty() && sets) return Invalid("the labels and tags come from --file alone");
    if (!path_.empty() || sets || change_.clear_tags) return absl::OkStatus();
    return Invalid("give --label, --clear-label, --tag, --remove-tag or --clear-tags");
  }

  absl::StatusOr<std::vector<LabelChange>> ChangesById() {
    std::vector<LabelChange> changes(ids_.size(), change_);
    for (size_t i = 0; i < ids_.size(); ++i) changes[i].id = ids_[i];
    if (path_.empty()) return changes;
    if (!id_column_.empty()) file_.id_columns = {id_column_};
    WK_ASSIGN_OR_RETURN(changes, formats::ReadLabels(path_, file_));
    for (LabelChange& change : changes) change.clear_tags = change_.clear_tags;
    return changes;
  }

  std::string name_;
  std::vector<std::string> ids_;
  Filter filter_;
  bool all_ = false;
  bool ignore_missing_ = false;
  LabelChange change_;
  bool clear_label_ = false;
  std::string path_;
  std::string id_column_;
  formats::FileOptions file_;
};

}  // namespace

std::unique_ptr<Command> MakeRelabel() { return std::make_unique<RelabelCommand>(); }

}  // namespace warpkin::cli
