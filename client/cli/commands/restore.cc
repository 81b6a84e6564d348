#include <cstdint>
#include <optional>
#include <string>

#include "client/base/describe.h"
#include "client/base/json.h"
#include "client/base/text.h"
#include "client/cli/command.h"
#include "client/formats/bytes/input.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

class RestoreCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("FILE", &path_, "A file that 'backup' saved, or '-' for standard input").Required();
    flags.Add("NAME", &options_.only, "The one collection to take; by default all");
    flags.Add("--as", &options_.rename_to, "Another name for that collection");
    flags.Add("--replace", &options_.replace, "Overwrite collections of the same names");
    flags.Example("Load every collection of a backup", "restore monday.db");
    flags.Example("Look at one as it was, beside today's",
                  "restore monday.db faces --as faces-old");
  }

  absl::Status Run(Context& context) override {
    constexpr size_t kBytesAtOnce = 1 << 20;
    WK_ASSIGN_OR_RETURN(formats::Input file, formats::Input::Open(path_));
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    uint64_t sent = 0;
    const auto next = [&]() -> absl::StatusOr<std::optional<std::string>> {
      WK_ASSIGN_OR_RETURN(const std::string_view bytes, file.Peek(kBytesAtOnce));
      if (bytes.empty()) return std::nullopt;
      std::string copy(bytes);
      file.Skip(copy.size());
      sent += copy.size();
      context.Progress("bytes sent", sent, 0);
      return copy;
    };
    WK_ASSIGN_OR_RETURN(const auto restored, client.Restore(next, options_));
    for (const Collection& collection : restored) {
      context.PrintEither(
          Json().Field("restored", collection.name).Field("series_count", collection.series_count),
          fmt::format("restored {} with {}\n", Printable(collection.name), Contents(collection)));
    }
    return absl::OkStatus();
  }

 private:
  std::string path_;
  RestoreOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeRestore() { return std::make_unique<RestoreCommand>(); }

}  // namespace warpkin::cli
