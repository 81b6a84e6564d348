#include <string>
#include <vector>

#include "client/base/errors.h"
#include "client/base/json.h"
#include "client/base/text.h"
#include "client/cli/command.h"
#include "client/cli/shared_flags.h"
#include "client/cli/time_flags.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

class TrimCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    flags.Add("ID", &ids_, "The recordings to trim (default: all)");
    AddWhereFlag(flags, options_.filter);
    flags
        .AddParsed("--before", TimeInto(options_.before_time, options_.clock),
                   "The points before this date or number expire")
        .Value("TIME");
    flags.Add("--before-position", &options_.before_position, "The points before this position do")
        .Value("N")
        .Excludes("--before");
    flags.Example("Forget last year at one site",
                  "trim plant --where 'site = Oslo' --before 2025-01-01");
    flags.Example("Cut off a warm-up", "trim ecg bed4 --before-position 3600");
  }

  absl::Status Run(Context& context) override {
    if (!options_.before_time && !options_.before_position) {
      return Invalid("give --before or --before-position; 'update --keep-time' trims for ever");
    }
    if (!ids_.empty() && options_.filter.is_set()) return Invalid("give ids or --where, not both");
    if (!ids_.empty()) options_.ids = ids_;
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    WK_ASSIGN_OR_RETURN(const TrimResult result, client.Trim(name_, options_));
    context.PrintEither(
        Json().Field("trimmed", result.trimmed).Field("points", result.points),
        fmt::format("trimmed {} from {}; {} holds {}\n", Counted(result.points, "point"),
                    Counted(result.trimmed, "recording"), Printable(name_),
                    Counted(result.collection.point_count, "point")));
    return absl::OkStatus();
  }

 private:
  std::string name_;
  std::vector<std::string> ids_;
  TrimOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeTrim() { return std::make_unique<TrimCommand>(); }

}  // namespace warpkin::cli
