#include <cstdint>
#include <string>
#include <vector>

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

// Both rows share the bins, and each has its own height.
std::string RenderHistogram(const Histogram& histogram, bool snn) {
  const auto line = [](const std::vector<uint64_t>& counts) {
    return Sparkline(std::vector<double>(counts.begin(), counts.end()), 64);
  };
  Table table = Table::OfFacts();
  table.Add({"within a class", line(histogram.within)});
  table.Add({"between classes", line(histogram.between)});
  const double end = histogram.bin_width * static_cast<double>(histogram.within.size());
  const std::string axis = snn ? "all neighbours shared to none" : fmt::format("0 to {:.3g}", end);
  return fmt::format("Distances, from {}:\n{}", axis, table.Render(2));
}

std::string Render(const Evaluation& evaluation) {
  Table table = Table::OfFacts();
  table.Add({"leave-one-out error", fmt::format("{} ({} of {})", FormatShare(evaluation.loo_error),
                                                FormatCount(evaluation.errors),
                                                FormatCount(evaluation.trial.query_count))});
  table.Add({"mean ROC AUC", fmt::format("{:.4f}", evaluation.mean_roc_auc)});
  table.Add({"over", Describe(evaluation.trial)});
  table.Add({"settings", Describe(evaluation.settings)});
  table.Add({"server time", FormatSeconds(evaluation.seconds)});
  return table.Render() + "\n" + RenderHistogram(evaluation.histogram, evaluation.snn.has_value());
}

class EvaluateCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    AddSampleFlags(flags, options_.sample);
    AddComparisonFlags(flags, options_.comparison);
    AddSnnFlags(flags, options_.snn);
    flags.Example("How well do the collection's settings tell its labels apart?", "evaluate faces");
    flags.Example("And shared neighbours under ERP, on a sample?",
                  "evaluate faces --measure erp --snn 40 --sample 200");
  }

  absl::Status Run(Context& context) override {
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    WK_ASSIGN_OR_RETURN(const Evaluation evaluation,
                        client.Evaluate(name_, options_, context.ShowProgress()));
    Json json;
    json.Field("loo_error", evaluation.loo_error)
        .Field("mean_roc_auc", evaluation.mean_roc_auc)
        .Field("errors", evaluation.errors)
        .Object("histogram")
        .Field("bin_width", evaluation.histogram.bin_width)
        .Field("within", evaluation.histogram.within)
        .Field("between", evaluation.histogram.between)
        .EndObject()
        .Field("seconds", evaluation.seconds);
    WriteTrial(json, evaluation.trial);
    WriteSettings(json, evaluation.settings, evaluation.snn);
    context.PrintEither(json, Render(evaluation));
    return absl::OkStatus();
  }

 private:
  std::string name_;
  EvaluateOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeEvaluate() { return std::make_unique<EvaluateCommand>(); }

}  // namespace warpkin::cli
