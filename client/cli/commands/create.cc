#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "client/base/json.h"
#include "client/base/text.h"
#include "client/cli/command.h"
#include "client/cli/render/replies.h"
#include "client/cli/retention_flags.h"
#include "client/cli/shared_flags.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

class CreateCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    flags.Add("--recording", &recording_, "Hold long recordings for 'find', not series");
    AddSettingsFlags(flags, settings_);
    const auto read_names = [this](const std::string& text) {
      for (const auto name : absl::StrSplit(text, ',')) {
        settings_.channel_names.emplace_back(absl::StripAsciiWhitespace(name));
      }
      return absl::OkStatus();
    };
    flags
        .AddParsed("--channel-names", read_names,
                   "Default: those of the first import that names its channels")
        .Value("A,B");
    AddRetentionFlags(flags, settings_.retention);
    flags.Example("An empty collection of raw values under DTW with a wide window",
                  "create sensors --normalize none --window 20%");
  }

  absl::Status Run(Context& context) override {
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    const CollectionKind kind = recording_ ? CollectionKind::kRecordings : CollectionKind::kSeries;
    WK_ASSIGN_OR_RETURN(const Collection collection,
                        client.CreateCollection(name_, settings_, kind));
    Json json;
    WriteCollection(json, collection);
    context.PrintEither(
        json, fmt::format("created {}: {}\n", Printable(name_), Describe(collection.settings)));
    return absl::OkStatus();
  }

 private:
  std::string name_;
  Settings settings_;
  bool recording_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeCreate() { return std::make_unique<CreateCommand>(); }

}  // namespace warpkin::cli
