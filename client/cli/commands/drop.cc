#include <string>

#include "client/base/json.h"
#include "client/base/text.h"
#include "client/cli/command.h"
#include "client/cli/shared_flags.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

class DropCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    flags.Example("Remove a collection and all that it holds, for good", "drop faces");
  }

  absl::Status Run(Context& context) override {
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    WK_RETURN_IF_ERROR(client.DropCollection(name_));
    context.PrintEither(Json().Field("dropped", name_),
                        fmt::format("dropped {}\n", Printable(name_)));
    return absl::OkStatus();
  }

 private:
  std::string name_;
};

}  // namespace

std::unique_ptr<Command> MakeDrop() { return std::make_unique<DropCommand>(); }

}  // namespace warpkin::cli
