#include <string>

#include "client/base/errors.h"
#include "client/base/json.h"
#include "client/base/text.h"
#include "client/cli/command.h"
#include "client/cli/render/replies.h"
#include "client/cli/shared_flags.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

class UpdateCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    AddComparisonFlags(flags, comparison_);
    flags.Example("Make a window of 10% the default", "update faces --window 10%");
  }

  absl::Status Run(Context& context) override {
    if (comparison_ == Comparison()) {
      return Invalid("nothing to change: give --measure, --window or a parameter of the measure");
    }
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    WK_ASSIGN_OR_RETURN(const Collection collection, client.UpdateCollection(name_, comparison_));
    Json json;
    WriteCollection(json, collection);
    context.PrintEither(
        json, fmt::format("updated {}: {}\n", Printable(name_), Describe(collection.settings)));
    return absl::OkStatus();
  }

 private:
  std::string name_;
  Comparison comparison_;
};

}  // namespace

std::unique_ptr<Command> MakeUpdate() { return std::make_unique<UpdateCommand>(); }

}  // namespace warpkin::cli
