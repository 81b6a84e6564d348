#include <malloc.h>

#include <csignal>
#include <cstdlib>
#include <string>

#include "client/base/output_file.h"
#include "client/cli/arguments.h"
#include "client/cli/context.h"
#include "fmt/core.h"
#include "proto/transport.h"

namespace warpkin::cli {
namespace {

constexpr int kUsageError = 2;

// Dying closes the connection, which cancels the server's work and any write not yet committed.
void CleanUpAndDie(int signal) {
  RemoveDraftFile();
  Console::EraseBar();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void HandleSignals() {
  for (const int signal : {SIGHUP, SIGINT, SIGPIPE, SIGTERM}) {
    // What nohup or a shell's background job ignores stays ignored.
    if (std::signal(signal, CleanUpAndDie) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

// Returns the exit status: a failure's canonical code, except that 2 is kept for usage.
int Run(int argc, const char* const* argv, Context& context) {
  Flags globals;
  context.DeclareFlags(globals);
  const absl::StatusOr<Invocation> invocation = ParseArguments(argc, argv, globals);
  if (!invocation.ok()) {
    context.Note("warpkin: " + std::string(invocation.status().message()));
    return kUsageError;
  }

  context.Print(invocation->text);
  absl::Status status = invocation->command ? invocation->command->Run(context) : absl::OkStatus();
  status.Update(context.Flush());
  if (status.ok()) return EXIT_SUCCESS;
  context.Note(fmt::format("warpkin: {} [{}]", std::string(status.message()),
                           absl::StatusCodeToString(status.code())));
  return status.raw_code() == kUsageError ? EXIT_FAILURE : status.raw_code();
}

}  // namespace
}  // namespace warpkin::cli

int main(int argc, char** argv) {
  // Otherwise a thread's heap grows by a system call a page, and each message is mapped afresh.
  mallopt(M_TOP_PAD, 16 << 20);
  warpkin::transport::TurnOffDeadlockDetection();
  warpkin::cli::HandleSignals();
  warpkin::cli::Context context;
  // Everything is flushed, and shutting gRPC down takes longer than most commands do.
  std::_Exit(warpkin::cli::Run(argc, argv, context));
}
