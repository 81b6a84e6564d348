#include "server/db/tie_judge.h"

#include <algorithm>
#include <utility>

#include "common/status_macros.h"
#include "server/db/local_shard.h"

namespace warpkin::server::db {

absl::StatusOr<bool> HeldControl::IsNeeded(const View& view, size_t s) {
  const core::Graph& graph = view.whole().graph();
  return view.context().Compute(
      [&](core::Job& job) { return core::SnnControl::IsNeeded(graph, s, job); });
}

absl::StatusOr<HeldControl> HeldControl::Build(const View& view, size_t s,
                                               const core::Filter& voters,
                                               const ProgressWriter& writer) {
  Context& context = view.context();
  const size_t bytes = core::SnnControl::MemoryBytes(view.whole().snapshot(), s);
  WK_ASSIGN_OR_RETURN(MemoryBudget::Share scratch, context.Scratch(bytes));
  context.WillFree(bytes);
  const auto build = [&](const core::Progress& progress, core::Job& job) {
    return core::SnnControl::Build(view.whole().graph(), s, voters, progress, job);
  };
  WK_ASSIGN_OR_RETURN(core::SnnControl control, context.RunWithProgress("graph", writer, build));
  return HeldControl{std::move(control), std::move(scratch)};
}

absl::Status TieJudge::ExpectSnn(const core::Snn& snn, const core::Filter& voters,
                                 const ProgressWriter& writer) {
  if (snn_) return absl::OkStatus();
  snn_ = snn;
  WK_ASSIGN_OR_RETURN(const bool needed, HeldControl::IsNeeded(view_, snn.s));
  if (!needed) return absl::OkStatus();
  WK_ASSIGN_OR_RETURN(HeldControl held, HeldControl::Build(view_, snn.s, voters, writer));
  held_.emplace(std::move(held));
  return absl::OkStatus();
}

absl::Status TieJudge::AddSnn(Queries queries, std::span<const std::string_view> given,
                              const core::SearchOptions& options, core::Weights weights) {
  const auto is_empty = [](std::string_view label) { return label.empty(); };
  if (std::ranges::all_of(given, is_empty)) return absl::OkStatus();
  // Even without a control: queries may tie with stored series that do not tie with each other.
  const core::SearchOptions primary{
      .comparison = options.comparison, .k = options.k, .filter = options.filter};
  WK_RETURN_IF_ERROR(view_.shard().Classify(queries, primary, weights, primary_).status());
  if (!held_ || !snn_) return absl::OkStatus();
  WK_ASSIGN_OR_RETURN(const auto controls, view_.context().Compute([&](core::Job& job) {
    return held_->control.Classify(*snn_, ForEngine(queries), options, weights, job);
  }));
  for (size_t i = 0; i < queries.size(); ++i) {
    const std::string_view truth = queries[i].label;
    if (truth.empty() || given[i].empty()) continue;
    under_snn_.Add(
        {.error = given[i] != truth, .error_chance = controls[i].label() != truth ? 1.0 : 0.0});
  }
  return absl::OkStatus();
}

absl::Status TieJudge::Check(const core::Comparison& comparison) const {
  WK_RETURN_IF_ERROR(primary_.Check(comparison));
  return under_snn_.Check(comparison);
}

}  // namespace warpkin::server::db
