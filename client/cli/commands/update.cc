#include <string>

#include "client/base/errors.h"
#include "client/base/json.h"
#include "client/base/text.h"
#include "client/cli/command.h"
#include "client/cli/render/replies.h"
#include "client/cli/retention_flags.h"
#include "client/cli/shared_flags.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

class UpdateCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    AddChangeableFlags(flags, settings_);
    flags.Group("Recordings");
    AddRetentionFlags(flags, settings_.retention);
    flags.Add("--keep-all", &keep_all_, "Let no more points expire")
        .Excludes("--keep-points")
        .Excludes("--keep-time");
    flags.Example("Make a window of 10% the default", "update faces --window 10%");
    flags.Example("Compare the values as they were written", "update faces --normalize none");
    flags.Example("Keep a week of each recording; older points go at once",
                  "update plant --keep-time 7d");
  }

  absl::Status Run(Context& context) override {
    if (keep_all_) settings_.retention.emplace();
    if (settings_ == Settings()) {
      return Invalid(
          "nothing to change: give --measure, --window, a parameter of the measure, --normalize, "
          "--lengths, --length, or what to keep");
    }
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    WK_ASSIGN_OR_RETURN(const Collection collection, client.UpdateSettings(name_, settings_));
    Json json;
    WriteCollection(json, collection);
    context.PrintEither(
        json, fmt::format("updated {}: {}\n", Printable(name_), Describe(collection.settings)));
    return absl::OkStatus();
  }

 private:
  std::string name_;
  Settings settings_;
  bool keep_all_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeUpdate() { return std::make_unique<UpdateCommand>(); }

}  // namespace warpkin::cli
