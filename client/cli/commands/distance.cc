#include <string>
#include <vector>

#include "client/base/errors.h"
#include "client/base/json.h"
#include "client/base/text.h"
#include "client/cli/command.h"
#include "client/cli/plot.h"
#include "client/cli/queries.h"
#include "client/cli/render/path.h"
#include "client/cli/render/replies.h"
#include "client/cli/render/table.h"
#include "client/cli/shared_flags.h"
#include "client/report/pictures.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

class DistanceCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    sides_.DeclareStored(flags, "ID",
                         "Two stored series; --values or --query can stand for either");
    sides_.DeclareOutside(flags);
    flags.Add("--path", &show_path_, "Show the warping path");
    plot_.Declare(flags, "Draw the two series with their paired points joined");
    AddComparisonFlags(flags, options_.comparison);
    AddSnnFlags(flags, options_.snn);
    flags.Add("--shared-ids", &options_.shared_ids, "List the shared neighbours").Needs("--snn");
    sides_.DeclareReading(flags);
    flags.Example("Two stored series, and how they line up",
                  "distance faces FaceAll_TRAIN:0 FaceAll_TRAIN:1 --path");
    flags.Example("How many of their 40 nearest do a stored and a new series share?",
                  "distance faces FaceAll_TRAIN:0 --values 0,1,3,1,0 --snn 40");
  }

  absl::Status Run(Context& context) override {
    WK_ASSIGN_OR_RETURN(const std::vector<NamedQuery> sides, sides_.ReadAll(context, 3));
    if (sides.size() != 2) {
      return Invalid("a distance takes two series (ids, --values or --query), not {}",
                     sides.size() > 2 ? "more; 'matrix' takes many" : FormatCount(sides.size()));
    }
    options_.path = show_path_ || plot_.wanted();
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    WK_ASSIGN_OR_RETURN(const PairDistance pair,
                        client.Distance(name_, sides[0].query, sides[1].query, options_));
    Json json;
    Write(json.Field("a", sides[0].name).Field("b", sides[1].name), pair);
    context.PrintEither(json, Render(sides[0].name, sides[1].name, pair));
    plot_.Offer(sides[0], pair);
    return plot_.Save(context, [&](const NamedQuery& first, const PairDistance& aligned) {
      return report::DrawAlignment(client, name_, first.query, sides[1].query, aligned);
    });
  }

 private:
  void Write(Json& json, const PairDistance& pair) const {
    json.Field("distance", pair.distance);
    if (pair.snn) {
      json.Field("shared", pair.shared).Field("primary_distance", pair.primary_distance);
      if (options_.shared_ids) json.Field("shared_ids", pair.shared_ids);
      WriteStats(json, pair.report);
    }
    if (show_path_) WritePath(json, pair.path);
    WriteSettings(json.Field("resampled", pair.resampled), pair.settings, pair.snn);
  }

  std::string Render(const std::string& a, const std::string& b, const PairDistance& pair) const {
    Table table = Table::OfFacts();
    table.Add({"distance", fmt::format("{}", pair.distance)});
    if (pair.snn) {
      table.Add({"shared", fmt::format("{} of their {} nearest", pair.shared, pair.snn->s)});
      for (const std::string& id : pair.shared_ids) table.Add({"", id});
      table.Add({"primary", fmt::format("{}", pair.primary_distance)});
    }
    table.Add({"settings", Describe(pair.settings) + (pair.resampled ? " (resampled)" : "")});
    std::string text = table.Render();
    if (show_path_) text += "\n" + RenderPath(a, b, pair.path);
    if (pair.snn) text += "\n" + RenderFunnel(pair.report);
    return text;
  }

  std::string name_;
  Queries sides_;
  DistanceOptions options_;
  bool show_path_ = false;
  Plot<PairDistance> plot_;
};

}  // namespace

std::unique_ptr<Command> MakeDistance() { return std::make_unique<DistanceCommand>(); }

}  // namespace warpkin::cli
