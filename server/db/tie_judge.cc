#include "server/db/tie_judge.h"

#include <algorithm>
#include <utility>

#include "common/status_macros.h"
#include "server/db/local_shard.h"
#include "server/db/votes.h"

namespace warpkin::server::db {

absl::StatusOr<bool> HeldControl::IsNeeded(Shard& shard, const core::Comparison& comparison,
                                           size_t s) {
  WK_ASSIGN_OR_RETURN(const core::ListTies ties, shard.CountTies(comparison, s));
  return core::SnnControl::IsNeeded(ties);
}

absl::StatusOr<HeldControl> HeldControl::Build(const View& view, const core::Comparison& comparison,
                                               size_t s, const core::Filter& voters,
                                               const ProgressWriter& writer) {
  Context& context = view.context();
  WK_RETURN_IF_ERROR(view.LoadWhole());
  const core::Snapshot& snapshot = view.whole().snapshot();
  const size_t bytes = core::SnnControl::MemoryBytes(snapshot, s);
  WK_ASSIGN_OR_RETURN(MemoryBudget::Share scratch, context.Scratch(bytes));
  context.WillFree(bytes);
  const auto build = [&](const core::Progress& progress, core::Job& job) {
    return core::SnnControl::Build(snapshot, comparison, s, voters, progress, job);
  };
  WK_ASSIGN_OR_RETURN(core::SnnControl control, context.RunWithProgress("graph", writer, build));
  return HeldControl{std::move(control), std::move(scratch)};
}

absl::Status TieJudge::ExpectSnn(const core::Snn& snn, const core::SearchOptions& options,
                                 const ProgressWriter& writer) {
  if (snn_) return absl::OkStatus();
  snn_ = snn;
  WK_ASSIGN_OR_RETURN(const bool needed,
                      HeldControl::IsNeeded(view_.shard(), options.comparison, snn.s));
  if (!needed) return absl::OkStatus();
  WK_ASSIGN_OR_RETURN(HeldControl held,
                      HeldControl::Build(view_, options.comparison, snn.s, options.filter, writer));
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
  WK_RETURN_IF_ERROR(Classify(view_, queries, primary, weights, primary_).status());
  if (!held_ || !snn_) return absl::OkStatus();
  WK_ASSIGN_OR_RETURN(const auto controls, view_.context().Compute([&](core::Job& job) {
    std::vector<core::Query> asked = ForEngine(queries);
    // In a cluster, a stored query is another copy than the one that the control knows.
    for (core::Query& query : asked) {
      if (query.left_out == nullptr) continue;
      query.left_out = view_.whole().snapshot().Find(query.left_out->id).get();
    }
    return held_->control.Classify(*snn_, asked, options, weights, job);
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
