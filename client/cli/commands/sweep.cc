#include <algorithm>
#include <cmath>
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

bool IsWithheld(const SnnScore& score) { return std::isnan(score.mean_roc_auc); }

std::string Render(const Sweep& sweep) {
  const auto last = static_cast<int>(sweep.curve.size());
  const int step = (last + 19) / 20;
  Table table({{"s", Table::kRight}, {"AUC", Table::kRight}, {""}, {""}});
  for (const SnnScore& score : sweep.curve) {
    const bool best = score.s == sweep.best_s;
    if (!best && score.s % step != 0 && score.s != last) continue;
    // The bar starts at 0.5, which is chance.
    table.Add({FormatCount(score.s),
               IsWithheld(score) ? "ties" : fmt::format("{:.4f}", score.mean_roc_auc),
               Bar(2 * score.mean_roc_auc - 1, 30), best ? "← best" : ""});
  }
  const char* ties =
      std::ranges::any_of(sweep.curve, IsWithheld)
          ? "Sizes at which the measure cannot tell the series apart, for ties, have no score.\n"
          : "";
  return fmt::format(
      "Mean ROC AUC under SNN over {}, in {}:\n{}\n{}The best is --snn {}, over {}\n",
      Describe(sweep.trial), FormatSeconds(sweep.seconds), table.Render(2), ties, sweep.best_s,
      Describe(sweep.settings));
}

class SweepCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    flags
        .Add("--max-s", &options_.max_s,
             "The largest S to try (default: the number of series, up to 200)")
        .Value("S");
    AddSampleFlags(flags, options_.sample);
    AddComparisonFlags(flags, options_.comparison);
    flags.Example("Which S ranks best for --snn?", "sweep faces --max-s 100");
  }

  absl::Status Run(Context& context) override {
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    WK_ASSIGN_OR_RETURN(const Sweep sweep,
                        client.SweepSnn(name_, options_, context.ShowProgress()));
    Json json;
    json.Field("best_s", sweep.best_s).Field("seconds", sweep.seconds).Array("curve");
    for (const SnnScore& score : sweep.curve) {
      json.Object().Field("s", score.s).Field("mean_roc_auc", score.mean_roc_auc).EndObject();
    }
    json.EndArray();
    WriteTrial(json, sweep.trial);
    WriteSettings(json, sweep.settings);
    context.PrintEither(json, Render(sweep));
    return absl::OkStatus();
  }

 private:
  std::string name_;
  SweepOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeSweep() { return std::make_unique<SweepCommand>(); }

}  // namespace warpkin::cli
