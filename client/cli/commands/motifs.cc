#include <string>

#include "client/base/text.h"
#include "client/cli/command.h"
#include "client/cli/discoveries.h"
#include "client/cli/patterns.h"
#include "client/cli/plot.h"
#include "client/cli/shared_flags.h"
#include "client/report/discovery_pictures.h"

namespace warpkin::cli {
namespace {

void Write(Json& json, const Motifs& found) {
  json.Array("motifs");
  for (const Motif& motif : found.motifs) {
    json.Object().Field("distance", motif.distance);
    WriteMatch(json.Object("a"), motif.a);
    WriteMatch(json.EndObject().Object("b"), motif.b);
    json.EndObject().Array("occurrences");
    for (const Match& other : motif.occurrences) {
      WriteMatch(json.Object(), other);
      json.EndObject();
    }
    json.EndArray().EndObject();
  }
  WriteCoverage(json.EndArray(), found.coverage);
}

class MotifsCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    AddDiscoveryFlags(flags, options_, "motifs");
    flags.Add("--occurrences", &options_.occurrences, "Also list up to N more of each motif")
        .Value("N");
    flags
        .Add("--occurrence-distance", &options_.occurrence_distance,
             "How far from the motif's first item those may be (default: twice its distance)")
        .Value("D")
        .Needs("--occurrences");
    plot_.Declare(flags, "Draw the motifs");
    AddComparisonFlags(flags, options_.comparison);
    flags.Example("What repeats most exactly in a recording?", "motifs ecg -k 3 --plot motifs.svg");
    flags.Example("The best motif of 256 points, and where else it occurs",
                  "motifs ecg --length 256 --occurrences 20");
    flags.Example("Near duplicates among series", "motifs faces -k 10");
  }

  absl::Status Run(Context& context) override {
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    WK_ASSIGN_OR_RETURN(const Motifs found,
                        client.FindMotifs(name_, options_, context.ShowProgress()));
    Json json;
    Write(json, found);
    context.PrintEither(json, context.json() ? "" : Render(client, found));
    TellOfCoverage(context, found.coverage);
    if (!plot_.wanted()) return absl::OkStatus();
    WK_ASSIGN_OR_RETURN(const report::Figure figure, report::DrawMotifs(client, name_, found));
    return plot_.Write(context, report::ToSvg(figure));
  }

 private:
  std::string Render(const Client& client, const Motifs& found) const {
    ItemTable table(client, found.coverage);
    size_t rank = 0;
    for (const Motif& motif : found.motifs) {
      ++rank;
      table.Add(FormatCount(rank), name_, motif.a, FormatReal(motif.distance));
      table.Add("and", name_, motif.b, "");
      for (const Match& other : motif.occurrences) {
        table.Add("also", name_, other, FormatReal(other.distance));
      }
      table.EndGroup();
    }
    return table.Render(Counted(rank, "motif"));
  }

  std::string name_;
  MotifOptions options_;
  PlotFile plot_;
};

}  // namespace

std::unique_ptr<Command> MakeMotifs() { return std::make_unique<MotifsCommand>(); }

}  // namespace warpkin::cli
