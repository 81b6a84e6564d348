#include <chrono>
#include <thread>

#include "client/base/json.h"
#include "client/base/text.h"
#include "client/cli/command.h"
#include "client/cli/render/table.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

class StatusCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("--wait", &wait_seconds_, "Keep trying this long while no server answers")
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
    Table table = Table::OfFacts();
    table.Add({"server", fmt::format("{}, version {}", context.address(), server.version)});
    table.Add({"up for", FormatSeconds(server.uptime_seconds)});
    table.Add({"threads", fmt::format("{}, with {}", server.threads, server.vector_target)});
    table.Add({"collections", FormatCount(server.collection_count)});
    table.Add({"memory", fmt::format("{} of {}", FormatBytes(server.memory_bytes),
                                     FormatBytes(server.memory_budget_bytes))});
    table.Add({"access", server.read_only ? "read only" : "read and write"});
    context.PrintEither(json, table.Render());
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<ServerStatus> Ask(const Client& client) const {
    const auto start = std::chrono::steady_clock::now();
    for (;;) {
      absl::StatusOr<ServerStatus> server = client.GetStatus();
      const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
      if (!absl::IsUnavailable(server.status()) || waited.count() >= wait_seconds_) return server;
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }

  double wait_seconds_ = 0;
};

}  // namespace

std::unique_ptr<Command> MakeStatus() { return std::make_unique<StatusCommand>(); }

}  // namespace warpkin::cli
