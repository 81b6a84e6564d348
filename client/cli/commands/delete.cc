#include <cstdint>
#include <string>
#include <vector>

#include "client/base/errors.h"
#include "client/base/json.h"
#include "client/base/text.h"
#include "client/cli/command.h"
#include "client/cli/shared_flags.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

class DeleteCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    flags.Add("ID", &ids_, "The series or recordings to delete");
    AddWhereFlag(flags, filter_);
    flags.Add("--ignore-missing", &ignore_missing_,
              "Pass over unknown ids, which otherwise stop it all");
    flags.Example("Delete two series", "delete faces FaceAll_TRAIN:0 FaceAll_TRAIN:1");
    flags.Example("Delete a class; 'list' with the same --where shows what would go",
                  "delete faces --where 'label = 14'");
  }

  absl::Status Run(Context& context) override {
    if (ids_.empty() != filter_.is_set()) {
      return Invalid("give either ids or --where; 'drop' removes a whole collection");
    }
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    WK_ASSIGN_OR_RETURN(const int64_t deleted, ids_.empty()
                                                   ? client.DeleteWhere(name_, filter_)
                                                   : client.Delete(name_, ids_, ignore_missing_));
    context.PrintEither(
        Json().Field("deleted", deleted),
        fmt::format("deleted {} from {}\n", FormatCount(deleted), Printable(name_)));
    return absl::OkStatus();
  }

 private:
  std::string name_;
  std::vector<std::string> ids_;
  Filter filter_;
  bool ignore_missing_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeDelete() { return std::make_unique<DeleteCommand>(); }

}  // namespace warpkin::cli
