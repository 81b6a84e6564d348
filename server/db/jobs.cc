#include "server/db/jobs.h"

#include <algorithm>
#include <limits>

#include "common/status_macros.h"
#include "core/eval/tune.h"
#include "core/pairwise/square_matrix.h"
#include "server/db/catalog.h"
#include "server/db/cluster/status.h"
#include "server/db/errors.h"
#include "server/db/local_shard.h"
#include "server/db/tie_judge.h"

namespace warpkin::server::db {
namespace {

// A plan with the scratch memory to carry it out.
struct HeldPlan {
  Coverage coverage() const {
    return {plan.labelled.size(), plan.class_count, plan.queries.size()};
  }

  core::EvaluationPlan plan;
  MemoryBudget::Share scratch;
};

absl::StatusOr<HeldPlan> Plan(const View& view, const core::Comparison& comparison,
                              const core::Sample& sample) {
  Context& context = view.context();
  WK_RETURN_IF_ERROR(view.LoadWhole());
  const core::Snapshot& snapshot = view.whole().snapshot();
  WK_ASSIGN_OR_RETURN(core::EvaluationPlan plan, context.Compute([&](core::Job& job) {
    return core::PlanEvaluation(snapshot, comparison, sample, job);
  }));
  context.AddQueries(plan.queries.size());
  // A prepared copy of the series, at 8 bytes a point, is about half of what the collection takes.
  const size_t copy_bytes = snapshot.MemoryBytes() / 2;
  WK_ASSIGN_OR_RETURN(MemoryBudget::Share scratch, context.Scratch(copy_bytes));
  context.WillFree(copy_bytes);
  return HeldPlan{std::move(plan), std::move(scratch)};
}

// SNN scores of one comparison. They share a control graph, which is built if ties call for one.
class SnnScorer {
 public:
  SnnScorer(const View& view, const core::Comparison& comparison, const core::EvaluationPlan& plan,
            const ProgressWriter& writer)
      : view_(view), comparison_(comparison), plan_(plan), writer_(writer) {}

  absl::StatusOr<core::Evaluation> Evaluate(size_t s) {
    const Context& context = view_.context();
    WK_RETURN_IF_ERROR(view_.whole().ObtainGraph(comparison_, s, writer_).status());
    const auto evaluate = [&](const core::Progress& progress, core::Job& job) {
      return core::SnnEvaluate(view_.whole().graph(), s, plan_, progress, job);
    };
    WK_ASSIGN_OR_RETURN(auto scores, context.RunWithProgress("evaluate", writer_, evaluate));
    WK_ASSIGN_OR_RETURN(const core::SnnControl* control, ControlFor(s));
    if (control == nullptr) return scores;
    WK_RETURN_IF_ERROR(
        context.Compute([&](core::Job& job) { return control->Check(scores, s, plan_, job); }));
    return scores;
  }

  absl::StatusOr<core::Sweep> Sweep(std::optional<size_t> max_s) {
    constexpr size_t kDefaultMaxS = 200;
    const size_t s = max_s.value_or(std::min(kDefaultMaxS, view_.size()));
    const Context& context = view_.context();
    WK_RETURN_IF_ERROR(view_.whole().ObtainGraph(comparison_, s, writer_).status());
    const auto sweep = [&](const core::Progress& progress, core::Job& job) {
      return core::SweepNeighborhoodSize(view_.whole().graph(), s, plan_, progress, job);
    };
    WK_ASSIGN_OR_RETURN(core::Sweep scores, context.RunWithProgress("sweep", writer_, sweep));
    WK_ASSIGN_OR_RETURN(const core::SnnControl* control, ControlFor(s));
    if (control == nullptr) return scores;
    WK_RETURN_IF_ERROR(
        context.Compute([&](core::Job& job) { return control->Withhold(scores, plan_, job); }));
    return scores;
  }

 private:
  // Null if ties cannot bear on scores up to `s`. If they can, refuses a primary measure that has
  // no score itself.
  absl::StatusOr<const core::SnnControl*> ControlFor(size_t s) {
    const core::Graph& graph = view_.whole().graph();
    WK_ASSIGN_OR_RETURN(const bool needed, HeldControl::IsNeeded(view_.whole(), comparison_, s));
    if (!needed) return nullptr;
    if (held_ && held_->control.s() >= s) return &held_->control;
    held_.reset();  // Its memory is given back before the next one takes any.
    WK_RETURN_IF_ERROR(view_.context().Compute(
        [&](core::Job& job) { return core::CheckPrimaryMeasure(graph, plan_, job); }));
    WK_ASSIGN_OR_RETURN(HeldControl built, HeldControl::Build(view_, comparison_, s, {}, writer_));
    return &held_.emplace(std::move(built)).control;
  }

  const View& view_;
  const core::Comparison& comparison_;
  const core::EvaluationPlan& plan_;
  const ProgressWriter& writer_;
  std::optional<HeldControl> held_;
};

absl::StatusOr<core::Evaluation> EvaluatePrimary(const View& view,
                                                 const core::Comparison& comparison,
                                                 const core::EvaluationPlan& plan,
                                                 const ProgressWriter& writer) {
  const Context& context = view.context();
  WK_ASSIGN_OR_RETURN(const auto scratch,
                      context.Scratch(core::SquareMatrix::MemoryBytes(plan.labelled.size())));
  const auto evaluate = [&](const core::Progress& progress, core::Job& job) {
    return core::Evaluate(view.whole().snapshot(), comparison, plan, progress, job);
  };
  WK_ASSIGN_OR_RETURN(auto scores, context.RunWithProgress("evaluate", writer, evaluate));
  WK_RETURN_IF_ERROR(scores.leave_one_out.Check(comparison));
  return scores;
}

WindowScore UnlessItRestsOnTies(const core::WindowScore& score,
                                const core::Comparison& comparison) {
  const core::ErrorTally& tally = score.leave_one_out;
  if (tally.Check(comparison).ok()) {
    return {score.percent, tally.errors(), tally.error_rate(), score.cell_share};
  }
  return {score.percent, tally.queries(), std::numeric_limits<double>::quiet_NaN(),
          score.cell_share};
}

}  // namespace

absl::StatusOr<ReadyGraph> BuildGraph(const View& view, const core::Comparison& comparison,
                                      size_t s, const ProgressWriter& progress) {
  return view.shard().ObtainGraph(comparison, s, progress);
}

absl::StatusOr<size_t> DropGraphs(const Context& context, const std::string& name,
                                  const std::optional<core::ComparisonChoice>& choice) {
  const Cluster* cluster = context.catalog().cluster();
  CollectionHead head;
  if (cluster != nullptr) {
    WK_ASSIGN_OR_RETURN(head, cluster->node().ReadHead(context, name));
  } else {
    WK_ASSIGN_OR_RETURN(const CollectionPtr collection, context.catalog().Get(name));
    head = {.kind = collection->Current()->kind(), .settings = collection->Current()->settings()};
  }
  WK_RETURN_IF_ERROR(RequireKind(name, head.kind, CollectionKind::kSeries));
  std::optional<core::Comparison> comparison;
  if (choice) {
    WK_ASSIGN_OR_RETURN(comparison, core::Resolve(head.settings, *choice));
  }
  return cluster != nullptr ? DropGraphsOverShards(context, *cluster, head, comparison)
                            : DropOwnGraphs(context, name, comparison);
}

absl::StatusOr<Evaluation> Evaluate(const View& view, const DistanceSpec& distance,
                                    const core::Sample& sample, const ProgressWriter& progress) {
  const core::Comparison& comparison = distance.comparison;
  WK_ASSIGN_OR_RETURN(const HeldPlan held, Plan(view, comparison, sample));
  WK_ASSIGN_OR_RETURN(
      core::Evaluation scores,
      distance.snn ? SnnScorer(view, comparison, held.plan, progress).Evaluate(distance.snn->s)
                   : EvaluatePrimary(view, comparison, held.plan, progress));
  return Evaluation{held.coverage(), std::move(scores)};
}

absl::StatusOr<Tuning> Tune(const View& view, const core::Comparison& comparison,
                            const core::Sample& sample, const ProgressWriter& progress,
                            std::optional<core::Normalize> normalize) {
  core::Comparison widest = comparison;
  widest.window = core::Window::Full();
  WK_ASSIGN_OR_RETURN(const HeldPlan held, Plan(view, widest, sample));
  const auto tune = [&](const core::Progress& advance,
                        core::Job& job) -> absl::StatusOr<core::Tuning> {
    core::Snapshot snapshot = view.whole().snapshot();
    if (normalize && *normalize != view.settings().normalize) {
      WK_ASSIGN_OR_RETURN(snapshot,
                          core::IndexLabelled(view.settings(), *normalize, held.plan, job));
    }
    return core::TuneWindow(snapshot, comparison, held.plan.queries, advance, job);
  };
  WK_ASSIGN_OR_RETURN(const auto scores, view.context().RunWithProgress("tune", progress, tune));
  Tuning tuning{.coverage = held.coverage(), .best = comparison};
  WK_ASSIGN_OR_RETURN(tuning.best_percent, scores.BestPercent(comparison));
  tuning.best.window = core::Window::Percent(tuning.best_percent);
  for (const core::WindowScore& score : scores.curve) {
    tuning.curve.push_back(UnlessItRestsOnTies(score, tuning.best));
  }
  return tuning;
}

absl::StatusOr<Choice> Choose(const View& view, const core::ChooseOptions& options,
                              const core::Sample& sample, const ProgressWriter& progress) {
  const core::Comparison widest{.measure = options.fixed.measure.value_or(core::Measure()),
                                .window = options.fixed.window.value_or(core::Window::Full())};
  WK_ASSIGN_OR_RETURN(const HeldPlan held, Plan(view, widest, sample));
  const Context& context = view.context();
  WK_ASSIGN_OR_RETURN(const auto scratch, context.Scratch(core::MemoryBytesToChoose(held.plan)));
  const auto choose = [&](const core::Progress& advance, core::Job& job) {
    return core::ChooseSettings(view.settings(), held.plan, options, advance, job);
  };
  WK_ASSIGN_OR_RETURN(auto candidates, context.RunWithProgress("choose", progress, choose));
  return Choice{held.coverage(), std::move(candidates)};
}

absl::StatusOr<Sweep> SweepSnn(const View& view, const core::Comparison& comparison,
                               std::optional<size_t> max_s, const core::Sample& sample,
                               const ProgressWriter& progress) {
  WK_ASSIGN_OR_RETURN(const HeldPlan held, Plan(view, comparison, sample));
  SnnScorer scorer(view, comparison, held.plan, progress);
  WK_ASSIGN_OR_RETURN(core::Sweep scores, scorer.Sweep(max_s));
  return Sweep{held.coverage(), std::move(scores)};
}

absl::StatusOr<SnnScores> SweepAndEvaluateSnn(const View& view, const core::Comparison& comparison,
                                              std::optional<size_t> s, const core::Sample& sample,
                                              const ProgressWriter& progress) {
  WK_ASSIGN_OR_RETURN(const HeldPlan held, Plan(view, comparison, sample));
  SnnScorer scorer(view, comparison, held.plan, progress);
  SnnScores scores;
  WK_ASSIGN_OR_RETURN(scores.sweep, scorer.Sweep(std::nullopt));
  scores.s = s.value_or(scores.sweep.BestS());
  scores.evaluation = scorer.Evaluate(scores.s);
  return scores;
}

}  // namespace warpkin::server::db
