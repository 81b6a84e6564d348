#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "client/base/json.h"
#include "client/cli/console.h"
#include "client/cli/flags.h"
#include "warpkin/client.h"

namespace warpkin::cli {

// What every command shares: the common options, the server, and the terminal.
class Context : public Console {
 public:
  void DeclareFlags(Flags& flags);

  // Whether results are for programs.
  bool json() const { return json_; }
  const std::string& address() const { return options_.address; }

  // A client of the chosen server. The context keeps it, so that exit need not wait for it to
  // close.
  absl::StatusOr<Client> Connect();

  // Prints a result in the form that was asked for.
  void PrintEither(Json& for_programs, std::string_view for_people) {
    Print(json_ ? for_programs.Finish() : for_people);
  }

  // Shows the server's progress as a bar.
  ProgressSink ShowProgress();

 private:
  bool json_ = false;
  std::string key_file_;
  ClientOptions options_;
  std::optional<Client> client_;
};

}  // namespace warpkin::cli
