#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include "client/base/json.h"
#include "client/base/text.h"
#include "client/cli/choices.h"
#include "client/cli/command.h"
#include "client/cli/render/chart.h"
#include "client/cli/render/replies.h"
#include "client/cli/render/table.h"
#include "client/cli/shared_flags.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

bool IsWithheld(const WindowScore& score) { return std::isnan(score.loo_error); }

std::string RenderCandidates(const Tuning& tuning) {
  const auto share = [](double error) { return std::isnan(error) ? "ties" : FormatShare(error); };
  Table table({{"measure"},
               {"normalize"},
               {"queries", Table::kRight},
               {"error", Table::kRight},
               {"smoothed", Table::kRight},
               {""}});
  const char* mark = "← best";
  for (const Candidate& candidate : BestOfEachMeasure(tuning.candidates)) {
    table.Add({Describe(candidate.comparison), std::string(NameOf(candidate.normalize)),
               FormatCount(candidate.query_count), share(candidate.loo_error),
               share(candidate.smoothed_error), std::exchange(mark, "")});
  }
  return fmt::format(
      "{}\nThese are each measure's best of {} tried; --json lists all. The smoothed error\n"
      "counts how narrowly each query is right or wrong. Those with fewer queries were stopped "
      "early.\nThe best settings are {}",
      table.Render(2), Counted(tuning.candidates.size(), "setting"), Describe(tuning.settings));
}

std::string RenderCurve(const Tuning& tuning) {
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
  return fmt::format("{}\n{}The best window is {}%: {}", table.Render(2), ties,
                     tuning.best_window_percent, Describe(tuning.settings));
}

std::string Render(const Tuning& tuning) {
  return fmt::format("Leave-one-out error over {}, in {}:\n{}\n{}\n", Describe(tuning.trial),
                     FormatSeconds(tuning.seconds),
                     tuning.candidates.empty() ? RenderCurve(tuning) : RenderCandidates(tuning),
                     tuning.applied ? "That is now the collection's default."
                                    : "--apply makes that the collection's default.");
}

void WriteCandidates(Json& json, const Tuning& tuning) {
  json.Array("candidates");
  for (const Candidate& candidate : tuning.candidates) {
    const bool withheld = std::isnan(candidate.loo_error);
    WriteComparison(json.Object(), candidate.comparison);
    json.Field("normalize", NameOf(candidate.normalize))
        .Field("query_count", candidate.query_count)
        .Field("errors", withheld ? std::nullopt : std::optional(candidate.errors))
        .Field("loo_error", candidate.loo_error)
        .Field("smoothed_error", candidate.smoothed_error)
        .EndObject();
  }
  json.EndArray();
}

class TuneCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    flags.Add("--all", &options_.all,
              "Also choose the measure, its parameters and the normalisation, unless given");
    flags.Add("--apply", &options_.apply, "Make the best settings the collection's");
    AddSampleFlags(flags, options_.sample);
    AddMeasureFlags(flags, options_.comparison);
    flags.Add("--window", &options_.comparison.window, "With --all: the only window to try")
        .Value("W")
        .Needs("--all");
    flags
        .AddChoice("--normalize", kNormalizeChoices, &options_.normalize,
                   "With --all: the only normalisation to try")
        .Needs("--all");
    flags.Example("Try every window from 0 to 100% and keep the best", "tune faces --apply");
    flags.Example("Choose and keep all settings for classifying", "tune faces --all --apply");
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
    if (options_.all) WriteCandidates(json, tuning);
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
