#include <optional>
#include <string>

#include "client/base/errors.h"
#include "client/base/json.h"
#include "client/base/text.h"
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
        .Excludes("--drop");
    flags.Add("--drop", &drop_,
              "Cancel builds and free graphs: all, or that of the settings that are given");
    AddComparisonFlags(flags, comparison_);
    flags.Example("Build now what the first 'search --snn 50' would wait for",
                  "graph faces --snn 50");
    flags.Example("Stop a build, which goes on after Ctrl-C", "graph faces --drop");
  }

  absl::Status Run(Context& context) override {
    if (!s_ && !drop_) return Invalid("give --snn to build a graph, or --drop");
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    if (!s_) return Drop(context, client);
    WK_ASSIGN_OR_RETURN(const GraphBuild build,
                        client.BuildGraph(name_, *s_, comparison_, context.ShowProgress()));
    Json json;
    WriteGraph(json, build.graph);
    WriteStats(json, build.report);
    const std::string work = build.report.candidates > 0 ? RenderFunnel(build.report) : "";
    context.PrintEither(json,
                        fmt::format("the graph is ready: {}\n{}", Describe(build.graph), work));
    return absl::OkStatus();
  }

 private:
  absl::Status Drop(Context& context, const Client& client) const {
    WK_ASSIGN_OR_RETURN(const int dropped, client.DropGraphs(name_, comparison_));
    context.PrintEither(
        Json().Field("dropped", dropped),
        fmt::format("dropped {} of {}\n", Counted(dropped, "graph"), Printable(name_)));
    return absl::OkStatus();
  }

  std::string name_;
  std::optional<int> s_;
  bool drop_ = false;
  Comparison comparison_;
};

}  // namespace

std::unique_ptr<Command> MakeGraph() { return std::make_unique<GraphCommand>(); }

}  // namespace warpkin::cli
