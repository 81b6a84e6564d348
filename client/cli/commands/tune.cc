#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "client/base/json.h"
#include "client/base/text.h"
#include "client/cli/command.h"
#include "client/cli/render/chart.h"
#include "client/cli/render/replies.h"
#include "client/cli/render/table.h"
#include "client/cli/shared_flags.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

bool IsWithheld(const WindowScore& score) { return std::isnan(score.loo_error); }

std::string Render(const Tuning& tuning) {
  double worst = 0;
  for (const WindowScore& score : tuning.curve) worst = std::max(worst, score.loo_error);
  Table table(
      {{"window", Table::kRight}, {"cells", Table::kRight}, {"error", Table::kRight}, {""}, {""}});
  for (const WindowScore& score : tuning.curve) {
    const bool best = score.percent == tuning.best_window_percent;
    // Narrow windows differ most; --json has the rest.
    const int step = score.percent < 30 ? 5 : 10;
    if (!best && score.percent > 10 && score.percent % step != 0) continue;
    table.Add({fmt::format("{}%", score.percent), FormatShare(score.cell_share),
               IsWithheld(score) ? "ties" : FormatShare(score.loo_error),
               Bar(score.loo_error / worst, 30), best ? "← best" : ""});
  }
  const char* ties =
      std::ranges::any_of(tuning.curve, IsWithheld)
          ? "Windows at which the measure cannot tell the series apart, for ties, have no score.\n"
          : "";
  return fmt::format("Leave-one-out error over {}, in {}:\n{}\n{}The best window is {}%: {}\n{}\n",
                     Describe(tuning.trial), FormatSeconds(tuning.seconds), table.Render(2), ties,
                     tuning.best_window_percent, Describe(tuning.settings),
                     tuning.applied ? "That is now the collection's default."
                                    : "--apply makes that the collection's default.");
}

class TuneCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    flags.Add("--apply", &options_.apply,
              "Make the best window, with its measure, the collection's default");
    AddSampleFlags(flags, options_.sample);
    AddMeasureFlags(flags, options_.comparison);
    flags.Example("Try every window from 0 to 100% and keep the best", "tune faces --apply");
  }

  absl::Status Run(Context& context) override {
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    WK_ASSIGN_OR_RETURN(const Tuning tuning, client.Tune(name_, options_, context.ShowProgress()));
    Json json;
    json.Field("best_window_percent", tuning.best_window_percent)
        .Field("applied", tuning.applied)
        .Field("seconds", tuning.seconds)
        .Array("curve");
    for (const WindowScore& score : tuning.curve) {
      json.Object()
          .Field("window_percent", score.percent)
          .Field("errors", IsWithheld(score) ? std::nullopt : std::optional(score.errors))
          .Field("loo_error", score.loo_error)
          .Field("cell_share", score.cell_share)
          .EndObject();
    }
    json.EndArray();
    WriteTrial(json, tuning.trial);
    WriteSettings(json, tuning.settings);
    context.PrintEither(json, Render(tuning));
    return absl::OkStatus();
  }

 private:
  std::string name_;
  TuneOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeTune() { return std::make_unique<TuneCommand>(); }

}  // namespace warpkin::cli
