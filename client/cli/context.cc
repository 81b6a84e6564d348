#include "client/cli/context.h"

#include <chrono>

#include "client/base/errors.h"
#include "proto/transport.h"

namespace warpkin::cli {
namespace {

absl::StatusOr<std::chrono::milliseconds> ParseTimeout(const std::string& text) {
  WK_ASSIGN_OR_RETURN(const double seconds, ParseReal(text));
  if (seconds <= 0 || seconds > 1e9) {
    return Invalid("expected seconds above 0 and up to 1e9, not {}", text);
  }
  return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

}  // namespace

void Context::DeclareFlags(Flags& flags) {
  flags.Add("--server", &options_.address, "Default " + options_.address)
      .Value("HOST:PORT")
      .Variable("WARPKIN_SERVER");
  flags.Add("--json", &json_, "Print results as JSON, one object a line").Variable("WARPKIN_JSON");
  const auto read_timeout = [this](const std::string& text) -> absl::Status {
    WK_ASSIGN_OR_RETURN(options_.timeout, ParseTimeout(text));
    return absl::OkStatus();
  };
  flags.AddParsed("--timeout", read_timeout, "The deadline of each call")
      .Value("SECONDS")
      .Variable("WARPKIN_TIMEOUT");
  flags.Add("--api-key-file", &key_file_, "The key; or put it in $WARPKIN_API_KEY")
      .Value("FILE")
      .Variable("WARPKIN_API_KEY_FILE");
  flags.Add("--tls", &options_.tls, "Connect with TLS").Variable("WARPKIN_TLS");
  flags.Add("--tls-ca", &options_.tls_ca_file, "Connect with TLS, trusting these certificates")
      .Value("FILE")
      .Variable("WARPKIN_TLS_CA");
  flags
      .Add("--allow-plaintext-key", &options_.allow_plaintext_key,
           "Send the key to another host without TLS")
      .Variable("WARPKIN_ALLOW_PLAINTEXT_KEY");

  flags.Example("Load labelled series", "import faces FaceAll_TRAIN.tsv");
  flags.Example("Find the three nearest to each series of a file",
                "search faces --query FaceAll_TEST.tsv -k 3");
}

absl::StatusOr<Client> Context::Connect() {
  if (!client_) {
    WK_ASSIGN_OR_RETURN(options_.api_key, transport::ReadKey(key_file_, "WARPKIN_API_KEY"));
    WK_ASSIGN_OR_RETURN(client_, Client::Connect(options_));
  }
  return *client_;
}

ProgressSink Context::ShowProgress() {
  return [this](const warpkin::Progress& progress) {
    Progress(progress.phase, progress.done, progress.total);
    return absl::OkStatus();
  };
}

}  // namespace warpkin::cli
