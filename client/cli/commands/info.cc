#include <string>

#include "client/base/json.h"
#include "client/base/text.h"
#include "client/cli/command.h"
#include "client/cli/render/replies.h"
#include "client/cli/render/table.h"
#include "client/cli/shared_flags.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

std::string Render(const Collection& collection) {
  Table table = Table::OfFacts();
  table.Add({"collection", collection.name});
  table.Add({"holds", fmt::format("{}, {}", Contents(collection),
                                  Counted(collection.point_count, "point"))});
  if (collection.expired_point_count > 0) {
    table.Add({"expired", Counted(collection.expired_point_count, "point")});
  }
  table.Add({"settings", Describe(collection.settings)});
  AddChannelNames(table, collection.settings.channel_names);
  table.Add({"memory", FormatBytes(collection.memory_bytes)});
  for (const Graph& graph : collection.graphs) table.Add({"graph", Describe(graph)});
  if (collection.query_count == 0) return table.Render();
  return fmt::format("{}\n{} since the server started:\n{}", table.Render(),
                     Counted(collection.query_count, "query"), RenderFunnel(collection.totals));
}

class InfoCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    flags.Example("Show a collection's size, settings and pruning so far", "info faces");
  }

  absl::Status Run(Context& context) override {
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    WK_ASSIGN_OR_RETURN(const Collection collection, client.GetCollection(name_));
    Json json;
    WriteCollection(json, collection);
    context.PrintEither(json, Render(collection));
    return absl::OkStatus();
  }

 private:
  std::string name_;
};

}  // namespace

std::unique_ptr<Command> MakeInfo() { return std::make_unique<InfoCommand>(); }

}  // namespace warpkin::cli
