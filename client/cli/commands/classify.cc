#include <string>
#include <vector>

#include "client/base/json.h"
#include "client/base/text.h"
#include "client/cli/command.h"
#include "client/cli/queries.h"
#include "client/cli/render/confusion.h"
#include "client/cli/render/replies.h"
#include "client/cli/render/table.h"
#include "client/cli/render/totals.h"
#include "client/cli/shared_flags.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

void Write(Json& json, const NamedQuery& named, const Classification& result) {
  json.Field("query", named.name).Field("label", result.label);
  if (!named.label.empty()) json.Field("true_label", named.label);
  json.Array("votes");
  for (const Vote& vote : result.votes) {
    json.Object()
        .Field("label", vote.label)
        .Field("count", vote.count)
        .Field("nearest_distance", vote.nearest_distance)
        .Field("share", vote.share)
        .EndObject();
  }
  json.EndArray().Field("resampled", result.resampled);
  WriteStats(json, result.report);
  WriteSettings(json, result.settings, result.snn);
}

std::vector<std::string> RowOf(const NamedQuery& named, const Classification& result,
                               Weights weights) {
  const std::string mistake =
      named.label.empty() || named.label == result.label ? "" : "← labelled " + named.label;
  if (result.votes.empty()) return {named.name, "(none)", "", "", mistake};
  std::string votes;
  for (const Vote& vote : result.votes) {
    const std::string amount =
        weights == Weights::kUniform ? std::to_string(vote.count) : FormatShare(vote.share);
    votes += fmt::format("{}{} for \"{}\"", votes.empty() ? "" : ", ", amount, vote.label);
  }
  return {named.name, result.label, FormatReal(result.votes[0].nearest_distance), votes, mistake};
}

class ClassifyCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    queries_.DeclareStored(flags, "--id", "A stored series, which has no vote itself").Value("ID");
    queries_.DeclareOutside(flags);
    flags.Add("-k", &options_.k, "How many labelled neighbours vote (default 1)").Value("K");
    flags.AddChoice(
        "--weights",
        Choices<Weights>{{"uniform", Weights::kUniform}, {"distance", Weights::kDistance}},
        [this](Weights weights) { options_.weights = weights; },
        "Each vote counts the same (default), or as 1 / distance");
    AddWhereFlag(flags, options_.filter);
    flags.Add("--summary", &summary_only_,
              "Print only the error rate, the confusion and the totals");
    AddPruningFlags(flags, options_.pruning);
    AddComparisonFlags(flags, options_.comparison);
    AddSnnFlags(flags, options_.snn);
    queries_.DeclareReading(flags);
    flags.Example("Label new series by their three nearest", "classify faces --query new.npy -k 3");
    flags.Example("Score a labelled test set", "classify faces --query FaceAll_TEST.tsv --summary");
  }

  absl::Status Run(Context& context) override {
    WK_RETURN_IF_ERROR(queries_.Require());
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    Json json;
    Table table({{"query"}, {"label"}, {"nearest", Table::kRight}, {"votes"}, {""}});
    Totals totals;
    Confusion confusion;
    const auto take = [&](const Classification& result) {
      const NamedQuery named = queries_.Answered(context);
      totals.Add(result);
      confusion.Add(named.label, result.label);
      if (summary_only_) return absl::OkStatus();
      if (context.json()) {
        Write(json.Reset(), named, result);
        context.Print(json.Finish());
      } else {
        table.Add(RowOf(named, result, options_.weights));
      }
      return absl::OkStatus();
    };
    if (summary_only_ || !context.json()) queries_.SendLabels();
    const absl::Status status =
        client.Classify(name_, queries_.AsSource(), options_, take, context.ShowProgress());
    if (summary_only_ || !queries_.RefusesOnlyErrorRate(status)) WK_RETURN_IF_ERROR(status);
    queries_.Warn(context);

    if (!context.json()) {
      context.Print((summary_only_ ? "" : table.Render() + "\n") + totals.Render());
      if (!status.ok()) context.Note(confusion.Withhold(std::string(status.message())));
      if (confusion.empty()) return absl::OkStatus();
      context.Print(
          fmt::format("\n{}\nError rate: {}\n", confusion.Render(), confusion.ErrorRate()));
    } else if (summary_only_) {
      confusion.Write(json);
      totals.Write(json);
      context.Print(json.Finish());
    }
    return absl::OkStatus();
  }

 private:
  std::string name_;
  Queries queries_;
  ClassifyOptions options_;
  bool summary_only_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeClassify() { return std::make_unique<ClassifyCommand>(); }

}  // namespace warpkin::cli
