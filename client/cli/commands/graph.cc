#include <string>

#include "client/base/json.h"
#include "client/cli/command.h"
#include "client/cli/render/replies.h"
#include "client/cli/shared_flags.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

class GraphCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    flags.Add("--snn", &s_, "Series in each neighbour list; the graph serves any smaller S too")
        .Value("S")
        .Required();
    AddComparisonFlags(flags, comparison_);
    flags.Example("Build now what the first 'search --snn 50' would wait for",
                  "graph faces --snn 50");
  }

  absl::Status Run(Context& context) override {
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    WK_ASSIGN_OR_RETURN(const GraphBuild build,
                        client.BuildGraph(name_, s_, comparison_, context.ShowProgress()));
    Json json;
    WriteGraph(json, build.graph);
    WriteStats(json, build.report);
    const std::string work = build.report.candidates > 0 ? RenderFunnel(build.report) : "";
    context.PrintEither(json,
                        fmt::format("the graph is ready: {}\n{}", Describe(build.graph), work));
    return absl::OkStatus();
  }

 private:
  std::string name_;
  int s_ = 0;
  Comparison comparison_;
};

}  // namespace

std::unique_ptr<Command> MakeGraph() { return std::make_unique<GraphCommand>(); }

}  // namespace warpkin::cli
