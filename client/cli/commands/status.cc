#include <chrono>
#include <string>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/base/json.h"
#include "client/base/text.h"
#include "client/cli/command.h"
#include "client/cli/render/table.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

void AddNodes(const ServerStatus& server, Json& json) {
  json.Array("nodes");
  for (const NodeStatus& node : server.nodes) {
    json.Object()
        .Field("address", node.address)
        .Field("shard", node.shard)
        .Field("live", node.live)
        .Field("trouble", node.trouble)
        .Field("lag_seconds", node.lag_seconds)
        .Field("lagging_collections", node.lagging_collections)
        .Field("memory_bytes", node.memory_bytes)
        .Field("memory_budget_bytes", node.memory_budget_bytes)
        .EndObject();
  }
  json.EndArray().Field("missing_shards", server.missing_shards);
}

std::string RenderNodes(const ServerStatus& server) {
  if (server.nodes.empty()) return "";
  Table table({{"shard"}, {"node"}, {"state"}, {"lag", Table::kRight}, {"memory"}, {"trouble"}});
  for (const NodeStatus& node : server.nodes) {
    if (!node.live) {
      table.Add({node.shard, node.address, "down", "", "", node.trouble});
      continue;
    }
    const std::string lag = node.lag_seconds > 0 ? FormatSeconds(node.lag_seconds) : "none";
    const std::string memory = fmt::format("{} of {}", FormatBytes(node.memory_bytes),
                                           FormatBytes(node.memory_budget_bytes));
    table.Add({node.shard, node.address, "live", lag, memory, node.trouble});
  }
  return "\n" + table.Render();
}

absl::Status RequireAllShards(const ServerStatus& server) {
  if (server.missing_shards.empty()) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat("no live node holds shard ", absl::StrJoin(server.missing_shards, " or ")));
}

class StatusCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags
        .Add("--wait", &wait_seconds_,
             "Keep trying this long while no server answers, or a shard has no live node")
        .Value("SECONDS");
    flags.Example("Wait for a server that is starting", "status --wait 30");
  }

  absl::Status Run(Context& context) override {
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    WK_ASSIGN_OR_RETURN(const ServerStatus server, Ask(client));
    Json json;
    json.Field("address", context.address())
        .Field("version", server.version)
        .Field("threads", server.threads)
        .Field("vector_target", server.vector_target)
        .Field("collection_count", server.collection_count)
        .Field("memory_bytes", server.memory_bytes)
        .Field("memory_budget_bytes", server.memory_budget_bytes)
        .Field("uptime_seconds", server.uptime_seconds)
        .Field("read_only", server.read_only);
    AddNodes(server, json);
    Table table = Table::OfFacts();
    table.Add({"server", fmt::format("{}, version {}", context.address(), server.version)});
    table.Add({"up for", FormatSeconds(server.uptime_seconds)});
    table.Add({"threads", fmt::format("{}, with {}", server.threads, server.vector_target)});
    table.Add({"collections", FormatCount(server.collection_count)});
    table.Add({"memory", fmt::format("{} of {}", FormatBytes(server.memory_bytes),
                                     FormatBytes(server.memory_budget_bytes))});
    table.Add({"access", server.read_only ? "read only" : "read and write"});
    context.PrintEither(json, table.Render() + RenderNodes(server));
    return RequireAllShards(server);
  }

 private:
  absl::StatusOr<ServerStatus> Ask(const Client& client) const {
    const auto start = std::chrono::steady_clock::now();
    for (;;) {
      absl::StatusOr<ServerStatus> server = client.GetStatus();
      const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
      const absl::Status status = server.ok() ? RequireAllShards(*server) : server.status();
      if (!absl::IsUnavailable(status) || waited.count() >= wait_seconds_) return server;
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }

  double wait_seconds_ = 0;
};

}  // namespace

std::unique_ptr<Command> MakeStatus() { return std::make_unique<StatusCommand>(); }

}  // namespace warpkin::cli
