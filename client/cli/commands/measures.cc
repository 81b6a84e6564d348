#include <string>
#include <vector>

#include "client/base/json.h"
#include "client/cli/command.h"
#include "client/cli/render/table.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

void WriteMeasure(Json& json, const MeasureInfo& measure) {
  json.Field("name", measure.name)
      .Field("description", measure.description)
      .Field("takes_window", measure.takes_window)
      .Array("parameters");
  for (const MeasureInfo::Parameter& parameter : measure.parameters) {
    json.Object()
        .Field("name", parameter.name)
        .Field("description", parameter.description)
        .Field("default_value", parameter.default_value)
        .Field("default_needs_z", parameter.default_needs_z)
        .Field("min", parameter.min)
        .Field("max", parameter.max)
        .EndObject();
  }
  json.EndArray();
}

// A row for the measure, and one below it for each parameter.
void AddRows(Table& table, const MeasureInfo& measure) {
  table.Add({measure.name, measure.takes_window ? "--window" : "", "", measure.description});
  for (const MeasureInfo::Parameter& parameter : measure.parameters) {
    const std::string usual =
        fmt::format("{}{}", parameter.default_value, parameter.default_needs_z ? " under z" : "");
    table.Add({"", "--" + parameter.name, usual, "  " + parameter.description});
  }
}

class MeasuresCommand : public Command {
 public:
  void Declare(Flags& flags) override { flags.Example("See what --measure takes", "measures"); }

  absl::Status Run(Context& context) override {
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    WK_ASSIGN_OR_RETURN(const std::vector<MeasureInfo> measures, client.ListMeasures());
    Table table({{"measure"}, {"takes"}, {"default"}, {"description"}});
    Json json;
    for (const MeasureInfo& measure : measures) {
      if (context.json()) {
        WriteMeasure(json.Reset(), measure);
        context.Print(json.Finish());
      } else {
        AddRows(table, measure);
      }
    }
    context.Print(table.Render());
    return absl::OkStatus();
  }
};

}  // namespace

std::unique_ptr<Command> MakeMeasures() { return std::make_unique<MeasuresCommand>(); }

}  // namespace warpkin::cli
