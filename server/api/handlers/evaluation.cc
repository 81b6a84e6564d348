// The long calls that end in one result: graphs, evaluation and tuning.
#include <limits>

#include "common/stopwatch.h"
#include "core/eval/evaluate.h"
#include "core/eval/evaluation_plan.h"
#include "core/eval/tune.h"
#include "core/pairwise/square_matrix.h"
#include "server/api/handlers/admin.h"
#include "server/api/handlers/handlers.h"
#include "server/api/handlers/read_context.h"
#include "server/api/handlers/tie_judge.h"

namespace warpkin::server::handlers {
namespace {

// A planned trial, with the scratch memory to carry it out.
struct Plan {
  core::EvaluationPlan trial;
  MemoryBudget::Share scratch;
};

absl::StatusOr<Plan> PlanFor(const ReadContext& inquiry, const core::Comparison& comparison,
                             const v1::Sample& sample, v1::Trial& wire) {
  WK_RETURN_IF_ERROR(RequireAtLeast("the sample size", sample.size(), 0));
  Call& call = inquiry.call();
  WK_ASSIGN_OR_RETURN(core::EvaluationPlan trial, call.Compute([&](core::Job&) {
    return core::PlanEvaluation(inquiry.snapshot(), comparison,
                                {static_cast<size_t>(sample.size()), sample.seed()});
  }));
  wire.set_labelled_count(std::ssize(trial.labelled));
  wire.set_class_count(static_cast<int64_t>(trial.class_count));
  wire.set_query_count(std::ssize(trial.queries));
  wire.set_sampled(trial.sampled());
  if (trial.sampled()) wire.set_seed(sample.seed());
  call.queries = trial.queries.size();
  // A prepared copy of the series, at 8 bytes a point, is about half of what the collection takes.
  call.churned_bytes = inquiry.snapshot().MemoryBytes() / 2;
  WK_ASSIGN_OR_RETURN(MemoryBudget::Share scratch, call.Scratch(call.churned_bytes));
  return Plan{std::move(trial), std::move(scratch)};
}

absl::StatusOr<core::Tuning> TryEveryWindow(const ReadContext& inquiry, const v1::Sample& sample,
                                            const ProgressWriter& writer, v1::Trial& wire) {
  core::Comparison widest = inquiry.comparison;
  widest.window = core::Window::Full();
  WK_ASSIGN_OR_RETURN(const Plan plan, PlanFor(inquiry, widest, sample, wire));
  return inquiry.call().RunWithProgress("tune", writer, [&](const auto& progress, core::Job& job) {
    return core::TuneWindow(inquiry.snapshot(), inquiry.comparison, plan.trial.queries, progress,
                            job);
  });
}

// If ties may bear on SNN scores up to `s`, refuses a primary measure that has no score itself, and
// otherwise runs judge(control, job).
template <class Judge>
absl::Status JudgeSnn(const ReadContext& inquiry, size_t s, const core::EvaluationPlan& trial,
                      const ProgressWriter& writer, const Judge& judge) {
  const core::Graph& graph = *inquiry.graph.graph;
  if (!core::SnnControl::IsNeeded(graph, s)) return absl::OkStatus();
  WK_RETURN_IF_ERROR(inquiry.call().Compute(
      [&](core::Job& job) { return core::CheckPrimaryMeasure(graph, trial, job); }));
  WK_ASSIGN_OR_RETURN(const HeldControl held, HeldControl::Build(inquiry, s, {}, writer));
  return inquiry.call().Compute([&](core::Job& job) { return judge(held.control, job); });
}

void EncodeEvaluation(const core::Evaluation& evaluation, v1::EvaluateResponse& wire) {
  wire.set_errors(static_cast<int64_t>(evaluation.leave_one_out.errors()));
  wire.set_loo_error(evaluation.leave_one_out.error_rate());
  wire.set_mean_roc_auc(evaluation.mean_roc_auc);
  const core::Histogram& histogram = evaluation.histogram;
  v1::Histogram& bins = *wire.mutable_histogram();
  bins.set_bin_width(histogram.bin_width);
  bins.mutable_within()->Add(histogram.within.begin(), histogram.within.end());
  bins.mutable_between()->Add(histogram.between.begin(), histogram.between.end());
}

void EncodeCurve(const core::Tuning& tuning, const core::Comparison& comparison,
                 v1::TuneResponse& wire) {
  for (const core::WindowScore& score : tuning.curve) {
    v1::WindowScore& point = *wire.add_curve();
    point.set_percent(score.percent);
    const core::ErrorTally& tally = score.leave_one_out;
    const bool scored = tally.Check(comparison).ok();
    point.set_errors(static_cast<int64_t>(scored ? tally.errors() : tally.queries()));
    point.set_loo_error(scored ? tally.error_rate() : std::numeric_limits<double>::quiet_NaN());
    point.set_cell_share(score.cell_share);
  }
}

}  // namespace

absl::Status BuildGraph(Call& call, const v1::BuildGraphRequest& request,
                        Writer<v1::BuildGraphResponse> write) {
  const Stopwatch stopwatch;
  WK_ASSIGN_OR_RETURN(ReadContext inquiry, ReadContext::Open(call, request.collection(), request));
  WK_RETURN_IF_ERROR(RequireAtLeast("s", request.s(), 1));
  WK_RETURN_IF_ERROR(inquiry.ObtainGraph(request.s(), ProgressTo(write)));
  const auto& [graph, report] = inquiry.graph;
  const size_t size = inquiry.snapshot().size();
  v1::BuildGraphResponse response;
  Encode(core::GraphInfo{inquiry.comparison, graph->s(), size,
                         core::Graph::MemoryBytes(size, graph->s())},
         *response.mutable_graph());
  Encode(report, stopwatch.Seconds(), *response.mutable_report());
  return write(response);
}

absl::Status Evaluate(Call& call, const v1::EvaluateRequest& request,
                      Writer<v1::EvaluateResponse> write) {
  const Stopwatch stopwatch;
  v1::EvaluateResponse response;
  WK_ASSIGN_OR_RETURN(ReadContext inquiry, ReadContext::Open(call, request.collection(), request));
  WK_ASSIGN_OR_RETURN(const Plan plan, PlanFor(inquiry, inquiry.comparison, request.sample(),
                                               *response.mutable_trial()));
  WK_RETURN_IF_ERROR(inquiry.ObtainGraphIfSnn(ProgressTo(write)));
  const size_t ranked = inquiry.snn ? 0 : plan.trial.labelled.size();
  WK_ASSIGN_OR_RETURN(const auto scratch, call.Scratch(core::SquareMatrix::MemoryBytes(ranked)));
  const auto evaluate = [&](const core::Progress& progress, core::Job& job) {
    return inquiry.snn
               ? core::SnnEvaluate(*inquiry.graph.graph, inquiry.snn->s, plan.trial, progress, job)
               : core::Evaluate(inquiry.snapshot(), inquiry.comparison, plan.trial, progress, job);
  };
  WK_ASSIGN_OR_RETURN(const auto result,
                      call.RunWithProgress("evaluate", ProgressTo(write), evaluate));
  const auto judge = [&](const core::SnnControl& control, core::Job& job) {
    return control.Check(result, plan.trial, job);
  };
  WK_RETURN_IF_ERROR(inquiry.snn
                         ? JudgeSnn(inquiry, inquiry.snn->s, plan.trial, ProgressTo(write), judge)
                         : result.leave_one_out.Check(inquiry.comparison));
  EncodeEvaluation(result, response);
  inquiry.EchoInto(response);
  response.set_seconds(stopwatch.Seconds());
  return write(response);
}

absl::Status Tune(Call& call, const v1::TuneRequest& request, Writer<v1::TuneResponse> write) {
  const Stopwatch stopwatch;
  if (request.apply() && call.read_only()) return NeedsFullKey();
  if (!request.comparison().window().empty()) {
    return absl::InvalidArgumentError("tuning tries every window, so it takes none");
  }
  v1::TuneResponse response;
  WK_ASSIGN_OR_RETURN(const ReadContext inquiry,
                      ReadContext::Open(call, request.collection(), request));
  WK_ASSIGN_OR_RETURN(
      const core::Tuning tuning,
      TryEveryWindow(inquiry, request.sample(), ProgressTo(write), *response.mutable_trial()));
  core::Comparison comparison = inquiry.comparison;
  WK_ASSIGN_OR_RETURN(const int best_percent, tuning.BestPercent(comparison));
  comparison.window = core::Window::Percent(best_percent);
  if (request.apply()) {
    WK_ASSIGN_OR_RETURN(core::ComparisonChoice choice, DecodeChoice(request.comparison()));
    choice.measure = comparison.measure;
    choice.window = comparison.window;
    WK_RETURN_IF_ERROR(ChangeComparison(call, request.collection(), choice).status());
  }
  EncodeCurve(tuning, comparison, response);
  response.set_best_window_percent(best_percent);
  response.set_applied(request.apply());
  Encode(inquiry.version(), comparison, *response.mutable_settings());
  response.set_seconds(stopwatch.Seconds());
  return write(response);
}

absl::Status SweepSnn(Call& call, const v1::SweepSnnRequest& request,
                      Writer<v1::SweepSnnResponse> write) {
  constexpr size_t kDefaultMaxS = 200;
  const Stopwatch stopwatch;
  v1::SweepSnnResponse response;
  WK_ASSIGN_OR_RETURN(ReadContext inquiry, ReadContext::Open(call, request.collection(), request));
  if (request.has_max_s()) WK_RETURN_IF_ERROR(RequireAtLeast("max_s", request.max_s(), 1));
  const size_t max_s =
      request.has_max_s() ? request.max_s() : std::min(kDefaultMaxS, inquiry.snapshot().size());
  WK_ASSIGN_OR_RETURN(const Plan plan, PlanFor(inquiry, inquiry.comparison, request.sample(),
                                               *response.mutable_trial()));
  WK_RETURN_IF_ERROR(inquiry.ObtainGraph(max_s, ProgressTo(write)));
  const auto sweep = [&](const core::Progress& progress, core::Job& job) {
    return core::SweepNeighborhoodSize(*inquiry.graph.graph, max_s, plan.trial, progress, job);
  };
  WK_ASSIGN_OR_RETURN(core::Sweep result, call.RunWithProgress("sweep", ProgressTo(write), sweep));
  const auto judge = [&](const core::SnnControl& control, core::Job& job) {
    return control.Withhold(result, plan.trial, job);
  };
  WK_RETURN_IF_ERROR(JudgeSnn(inquiry, max_s, plan.trial, ProgressTo(write), judge));
  for (const core::NeighborhoodScore& score : result.curve) {
    v1::SnnScore& point = *response.add_curve();
    point.set_s(static_cast<int>(score.s));
    point.set_mean_roc_auc(score.mean_roc_auc);
  }
  response.set_best_s(static_cast<int>(result.BestS()));
  Encode(inquiry.version(), inquiry.comparison, *response.mutable_settings());
  response.set_seconds(stopwatch.Seconds());
  return write(response);
}

}  // namespace warpkin::server::handlers
