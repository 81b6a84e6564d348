#include "server/flags.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <regex>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "server/machine.h"

namespace warpkin::server {
namespace {

constexpr const char* kFooter =
    "Keys may also be given as WARPKIN_API_KEY and WARPKIN_READ_KEY. No flag takes a key itself,\n"
    "since other users can read a command line. SIGHUP reloads the files of keys and TLS.\n\n"
    "Examples:\n"
    "  warpkin-server --data-dir ./data\n"
    "  warpkin-server --listen 0.0.0.0:7411 --api-key-file key --tls-cert cert.pem --tls-key "
    "key.pem";

// Turns a size such as "1.5GB" into its number of bytes. Returns what is wrong with it, or "".
std::string SizeToBytes(std::string& size) {
  constexpr double kMostBytes = 0x1p62;
  static const std::regex pattern(R"(\s*\+?(\d+\.?\d*|\.\d+)\s*(?:([kmgtpe])i?)?b?\s*)");
  const std::string lower = absl::AsciiStrToLower(size);
  std::smatch parts;
  double number = 0;
  if (!std::regex_match(lower, parts, pattern) || !absl::SimpleAtod(parts.str(1), &number)) {
    return size + " is not a size such as 512MB or 1.5GB";
  }
  const size_t steps = parts[2].matched ? std::string("kmgtpe").find(parts.str(2)) + 1 : 0;
  const double bytes = std::ldexp(number, 10 * static_cast<int>(steps));
  size = std::to_string(static_cast<size_t>(std::min(bytes, kMostBytes)));
  return "";
}

void AddServing(CLI::App& app, Flags& flags) {
  constexpr int kMostThreads = 1'024;
  constexpr int kMostConnections = 1'000'000;
  constexpr size_t kLeastBudget = size_t{1} << 20;
  constexpr size_t kMostBudget = size_t{1} << 60;
  Config& config = flags.config;
  app.add_option("--listen", config.listen, "Where to serve; port 0 picks a free one")
      ->type_name("HOST:PORT");
  app.add_option("--http-listen", config.http_listen, "Where to serve JSON over HTTP too")
      ->type_name("HOST:PORT");
  app.add_option("--data-dir", config.data_dir, "The store's folder, created if missing")
      ->type_name("DIR");
  CLI::Option* store = app.add_option("--store", config.store,
                                      "Be a node of the cluster on this PostgreSQL database")
                           ->type_name("URL");
  app.add_option("--shard", config.shard, "Hold shard I of N, counting from 0; by default 0/1")
      ->needs(store)
      ->type_name("I/N");
  app.add_option("--advertise", config.advertise,
                 "Where the other nodes reach this one; by default as it listens")
      ->type_name("HOST[:PORT]");
  app.add_option("--drain-seconds", config.drain_seconds,
                 "How long a node still takes calls after SIGTERM")
      ->check(CLI::Range(0.0, 3'600.0).description(""));
  app.add_option("--port-file", flags.port_file, "Write the port here once calls are served")
      ->type_name("FILE");
  app.add_option("--threads", config.threads, "Threads that compute, over all calls")
      ->check(CLI::Range(1, kMostThreads).description(""));
  app.add_option("--memory-budget", config.memory_budget,
                 "Refuse writes beyond this, as in 512MB or 1.5GB; by default what memory allows")
      ->transform(CLI::Validator(SizeToBytes, ""))
      ->check(CLI::Range(kLeastBudget, kMostBudget).description(""))
      ->type_name("SIZE");
  app.add_option("--max-calls", config.max_calls, "Calls at work at once")
      ->check(CLI::Range(1, kMostThreads * 10).description(""));
  app.add_option("--max-streams", config.max_streams, "Calls that wait for their clients")
      ->check(CLI::Range(2, kMostThreads * 10).description(""));
  app.add_option("--max-watches", config.max_watches, "Open watches, of patterns or of health")
      ->check(CLI::Range(1, kMostConnections).description(""));
  app.add_option("--max-connections", flags.max_connections,
                 "Open connections; by default what memory and descriptors allow")
      ->check(CLI::Range(1, kMostConnections).description(""))
      ->default_str("");
  app.add_flag("--drop-damaged", config.drop_damaged,
               "Give up what is damaged on disk, instead of refusing to start");
}

void AddAccess(CLI::App& app, Flags& flags) {
  const auto file = [&app](const char* name, std::string& path, const char* help) {
    app.add_option(name, path, help)->type_name("FILE")->group("Access");
  };
  file("--api-key-file", flags.config.api_key_file, "The keys that allow everything, one a line");
  file("--read-key-file", flags.config.read_key_file, "The keys that allow reading only");
  file("--tls-cert", flags.config.tls_cert_file, "The PEM certificate chain");
  file("--tls-key", flags.config.tls_key_file, "Its PEM private key");
  file("--tls-ca", flags.config.tls_ca_file, "Who signs the certificates of the nodes, in PEM");
  app.add_option("--http-hosts", flags.config.http_hosts,
                 "Further names under which browsers and proxies reach --http-listen")
      ->delimiter(',')
      ->type_name("NAME,...")
      ->default_str("")
      ->group("Access");
  app.add_flag("--allow-no-key", flags.config.allow_no_key, "Listen beyond loopback without a key")
      ->group("Access");
  app.add_flag("--allow-old-grpc", flags.config.allow_old_grpc,
               "Listen beyond loopback although this build's gRPC has known remote faults")
      ->group("Access");
}

void AddMonitoring(CLI::App& app, Flags& flags) {
  app.option_defaults()->group("Monitoring");
  app.add_option("--metrics-listen", flags.config.metrics_listen,
                 "Serve Prometheus metrics here, without a key")
      ->type_name("HOST:PORT");
  app.add_option("--slow-call-ms", flags.config.slow_call_ms, "Log calls that take this long")
      ->check(CLI::NonNegativeNumber.description(""));
  app.add_option("--log-level", flags.log_level, "The least level to log")
      ->check(CLI::IsMember({"debug", "info", "warning", "error"}));
  app.add_flag("--log-json", flags.log_json, "Log one JSON object a line");
}

// A complaint quotes arguments, and the address of a database may hold a password.
std::string WithoutAddresses(const CLI::App* app, const CLI::Error& error) {
  std::string message = CLI::FailureMessage::simple(app, error);
  for (const char* mark : {"://", "password="}) {
    if (const size_t at = message.find(mark); at != std::string::npos) {
      message = message.substr(0, at) + mark + "...\nRun with --help for more information.\n";
    }
  }
  return message;
}

}  // namespace

std::variant<Flags, int> ParseFlags(int argc, char** argv) {
  const Machine machine = Machine::Probe();
  Flags flags;
  flags.config.threads = machine.cores;
  flags.config.memory_budget = machine.DefaultBudget();

  CLI::App app("Exact similarity search over time series.", "warpkin-server");
  app.option_defaults()->always_capture_default();
  AddServing(app, flags);
  AddAccess(app, flags);
  AddMonitoring(app, flags);
  for (CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr()) continue;
    const std::string name = absl::AsciiStrToUpper(option->get_single_name());
    option->envname("WARPKIN_" + absl::StrReplaceAll(name, {{"-", "_"}}));
  }
  app.set_version_flag("--version", "warpkin-server " WARPKIN_VERSION)->group("Options");
  app.footer(kFooter);
  app.failure_message(WithoutAddresses);
  try {
    app.parse(argc, argv);
    // The image and the service always set the folder's variable, so only its flag conflicts.
    if (!flags.config.store.empty() &&
        std::ranges::count(app.parse_order(), app.get_option("--data-dir")) > 0) {
      throw CLI::ExcludesError("--store", "--data-dir");
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }
  return flags;
}

}  // namespace warpkin::server
