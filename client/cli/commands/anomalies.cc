#include <string>

#include "client/base/text.h"
#include "client/cli/command.h"
#include "client/cli/discoveries.h"
#include "client/cli/patterns.h"
#include "client/cli/plot.h"
#include "client/cli/shared_flags.h"
#include "client/cli/time_flags.h"
#include "client/report/discovery_pictures.h"

namespace warpkin::cli {
namespace {

void Write(Json& json, const Anomalies& found) {
  json.Array("anomalies");
  for (const Anomaly& anomaly : found.anomalies) {
    WriteMatch(json.Object(), anomaly.item);
    WriteMatch(json.Object("neighbor"), anomaly.neighbor);
    json.EndObject().EndObject();
  }
  WriteCoverage(json.EndArray(), found.coverage);
}

class AnomaliesCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    AddDiscoveryFlags(flags, options_, "anomalies");
    flags
        .Add("--neighbor", &options_.neighbor,
             "Rank by the distance to the J-th nearest (default 1); 2 shows what happened twice")
        .Value("J");
    plot_.Declare(flags, "Draw the anomalies under their neighbours");
    DeclareReference(flags);
    AddComparisonFlags(flags, options_.comparison);
    flags.Example("The three strangest stretches of a recording",
                  "anomalies ecg -k 3 --plot anomalies.svg");
    flags.Example("What has happened since March that never did before?",
                  "anomalies plant --length 288 --from 2024-03-01 --reference-to 2024-03-01");
    flags.Example("The series least like any that passed",
                  "anomalies today --reference passed -k 5");
  }

  absl::Status Run(Context& context) override {
    if (IsNarrowed(reference_)) options_.reference = reference_;
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    WK_ASSIGN_OR_RETURN(const Anomalies found,
                        client.FindAnomalies(name_, options_, context.ShowProgress()));
    Json json;
    Write(json, found);
    context.PrintEither(json, context.json() ? "" : Render(client, found));
    TellOfCoverage(context, found.coverage);
    if (!plot_.wanted()) return absl::OkStatus();
    WK_ASSIGN_OR_RETURN(const report::Figure figure,
                        report::DrawAnomalies(client, name_, found, options_.reference_collection));
    return plot_.Write(context, report::ToSvg(figure));
  }

 private:
  void DeclareReference(Flags& flags) {
    flags.Group("Take neighbours only from data that is known to be normal");
    flags
        .Add("--reference", &options_.reference_collection,
             "The collection that holds it (default: this one)")
        .Value("NAME");
    AddConditionFlag(flags, "--reference-where", reference_.filter, "Its series or recordings");
    TimeRange& times = reference_.times;
    flags.AddParsed("--reference-from", TimeInto(times.from, times.clock), "Its first time")
        .Value("TIME");
    flags.AddParsed("--reference-to", TimeInto(times.to, times.clock), "Its last time")
        .Value("TIME");
    flags.Add("--reference-from-position", &reference_.positions.from, "Its first position")
        .Value("N");
    flags.Add("--reference-to-position", &reference_.positions.to, "Its last position").Value("N");
  }

  std::string Render(const Client& client, const Anomalies& found) const {
    const std::string& other = options_.reference_collection;
    ItemTable table(client, found.coverage);
    size_t rank = 0;
    for (const Anomaly& anomaly : found.anomalies) {
      ++rank;
      table.Add(FormatCount(rank), name_, anomaly.item, FormatReal(anomaly.distance));
      table.Add("neighbour", other.empty() ? name_ : other, anomaly.neighbor, "");
      table.EndGroup();
    }
    return table.Render(Counted(rank, "anomaly"));
  }

  std::string name_;
  AnomalyOptions options_;
  ItemScope reference_;
  PlotFile plot_;
};

}  // namespace

std::unique_ptr<Command> MakeAnomalies() { return std::make_unique<AnomaliesCommand>(); }

}  // namespace warpkin::cli
