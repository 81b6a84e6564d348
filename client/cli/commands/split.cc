#include <string>

#include "client/base/json.h"
#include "client/cli/command.h"
#include "client/cli/file_flags.h"
#include "client/cli/render/written.h"
#include "client/cli/shared_flags.h"

namespace warpkin::cli {
namespace {

class SplitCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("RECORDINGS", &source_.collection, "The collection of recordings").Required();
    flags.Add("NAME", &name_, "The collection of series, which is created if need be").Required();
    flags.Add("SIZE", &size_, "Of a window: a duration such as 1d, 6h or 1w, or a number of points")
        .Required();
    flags.Add("--id", &source_.ids, "Only this recording; may be repeated")
        .Value("ID")
        .Excludes("--where");
    AddWhereFlag(flags, source_.filter);
    AddTimeZoneFlag(flags, times_,
                    "The zone whose days and hours count, such as Europe/Berlin; default UTC");
    AddMissingFlag(flags, times_,
                   "Mend the windows that lack values or rows, which are otherwise left out");
    AddTimeStepFlag(flags, times_);
    flags.Add("--replace", &write_.replace, "Replace windows that are stored with other content");
    AddSettingsFlags(flags, write_.settings);
    flags.Example("Make a series of each day; run it again to add the new days",
                  "split meters days 1d --time-zone Europe/Berlin");
    flags.Example("Cut one recording into windows of 360 points",
                  "split ecg seconds 360 --id bed4");
  }

  absl::Status Run(Context& context) override {
    write_.create = true;
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    WK_ASSIGN_OR_RETURN(const SplitResult result,
                        client.SplitStored(name_, source_, TakeSplitRule(size_, times_), write_));
    Json json;
    const std::string outcome = DescribeSplit(json, context, result);
    context.PrintEither(json, outcome);
    return absl::OkStatus();
  }

 private:
  StoredRecordings source_;
  std::string name_;
  std::string size_;
  formats::FileOptions times_;
  WriteOptions write_;
};

}  // namespace

std::unique_ptr<Command> MakeSplit() { return std::make_unique<SplitCommand>(); }

}  // namespace warpkin::cli
