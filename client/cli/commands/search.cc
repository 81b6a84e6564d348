#include <string>
#include <utility>
#include <vector>

#include "client/base/json.h"
#include "client/base/values.h"
#include "client/cli/command.h"
#include "client/cli/neighbor_table.h"
#include "client/cli/plot.h"
#include "client/cli/queries.h"
#include "client/cli/render/chart.h"
#include "client/cli/render/confusion.h"
#include "client/cli/render/path.h"
#include "client/cli/render/replies.h"
#include "client/cli/render/totals.h"
#include "client/cli/shared_flags.h"
#include "client/report/pictures.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

void Write(Json& json, const NamedQuery& named, const Answer& answer, bool paths) {
  json.Field("query", named.name);
  if (!named.label.empty()) json.Field("query_label", named.label);
  json.Array("neighbors");
  for (const Neighbor& neighbor : answer.neighbors) {
    json.Object()
        .Field("id", neighbor.id)
        .Field("label", neighbor.label)
        .Field("distance", neighbor.distance);
    if (answer.snn)
      json.Field("shared", neighbor.shared).Field("primary_distance", neighbor.primary_distance);
    if (paths) WritePath(json, neighbor.path);
    json.EndObject();
  }
  json.EndArray().Field("resampled", answer.resampled);
  WriteStats(json, answer.report);
  WriteSettings(json, answer.settings, answer.snn);
}

class SearchCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    queries_.DeclareStored(flags, "--id", "A stored series, which is left out of its own answer")
        .Value("ID");
    queries_.DeclareOutside(flags);
    AddLimitFlags(flags, options_.k, options_.max_distance, "neighbours");
    AddWhereFlag(flags, options_.filter);
    flags.Add("--path", &options_.paths, "Show the warping path to each neighbour");
    plot_.Declare(flags, "Draw the first query over its neighbours");
    flags.Add("--summary", &summary_only_, "Print only the totals").Excludes("--path");
    AddPruningFlags(flags, options_.pruning);
    AddComparisonFlags(flags, options_.comparison);
    AddSnnFlags(flags, options_.snn);
    queries_.DeclareReading(flags);
    flags.Example("The five nearest to a stored series", "search faces --id FaceAll_TRAIN:0 -k 5");
    flags.Example("Everything within a distance, for each series of a file",
                  "search faces --query new.npy --max-distance 3.5 --json");
    flags.Example("Among some labels, under another window",
                  "search faces --values 0,1,3,1,0 --where 'label in (1, 2)' --window 10%");
    flags.Example("By shared neighbours", "search faces --id FaceAll_TRAIN:0 --snn 40 -k 5");
  }

  absl::Status Run(Context& context) override {
    WK_RETURN_IF_ERROR(queries_.Require());
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    if (plot_.wanted() || (!context.json() && !summary_only_)) queries_.KeepValues();
    const auto take = [&](const Answer& answer) {
      Take(context, answer);
      return absl::OkStatus();
    };
    if (summary_only_ || !context.json()) queries_.SendLabels();
    const absl::Status status =
        client.SearchBatch(name_, queries_.AsSource(), options_, take, context.ShowProgress());
    if (queries_.RefusesOnlyErrorRate(status)) {
      context.Note(confusion_.Withhold(std::string(status.message())));
    } else {
      WK_RETURN_IF_ERROR(status);
    }
    queries_.Warn(context);
    if (!context.json()) {
      WK_RETURN_IF_ERROR(Show(context, client));
    } else if (summary_only_) {
      confusion_.Write(json_);
      totals_.Write(json_);
      context.Print(json_.Finish());
    }
    return plot_.Save(context, [&](const NamedQuery& named, const Answer& answer) {
      return report::DrawNeighbors(client, name_, named.query, named.name, answer);
    });
  }

 private:
  void Take(Context& context, const Answer& answer) {
    NamedQuery named = queries_.Answered(context);
    plot_.Offer(named, answer);
    if (context.json() && !summary_only_) {
      Write(json_.Reset(), named, answer, options_.paths);
      context.Print(json_.Finish());
      return;
    }
    totals_.Add(answer);
    if (!answer.neighbors.empty() && !answer.neighbors[0].label.empty()) {
      confusion_.Add(named.label, answer.neighbors[0].label);
    }
    if (summary_only_) return;
    std::string shape = Shape(named.query.values, answer.settings.channel_names);
    named.query = {};  // Only its shape is shown.
    answers_.push_back({std::move(named), std::move(shape), answer.neighbors});
  }

  absl::Status Show(Context& context, const Client& client) const {
    WK_ASSIGN_OR_RETURN(const std::string table,
                        RenderNeighbors(client, name_, answers_, options_.snn.has_value()));
    context.Print(table);
    if (options_.paths) {
      for (const SearchResult& answer : answers_) {
        for (const Neighbor& neighbor : answer.neighbors) {
          context.Print(RenderPath(answer.named.name, neighbor.id, neighbor.path) + "\n");
        }
      }
    }
    context.Print(totals_.Render());
    if (!confusion_.empty()) {
      context.Print(fmt::format("Queries whose nearest series has another label: {}\n",
                                confusion_.ErrorRate()));
    }
    return absl::OkStatus();
  }

  std::string name_;
  Queries queries_;
  SearchOptions options_;
  bool summary_only_ = false;
  Plot<Answer> plot_;

  Json json_;
  Totals totals_;
  Confusion confusion_;
  std::vector<SearchResult> answers_;
};

}  // namespace

std::unique_ptr<Command> MakeSearch() { return std::make_unique<SearchCommand>(); }

}  // namespace warpkin::cli
