#include "server/api/handlers/tie_judge.h"

#include <algorithm>
#include <utility>

namespace warpkin::server::handlers {

absl::StatusOr<HeldControl> HeldControl::Build(const ReadContext& inquiry, size_t s,
                                               const core::Filter& voters,
                                               const ProgressWriter& writer) {
  Call& call = inquiry.call();
  const size_t bytes = core::SnnControl::MemoryBytes(inquiry.snapshot(), s);
  WK_ASSIGN_OR_RETURN(MemoryBudget::Share scratch, call.Scratch(bytes));
  call.churned_bytes += bytes;
  const auto build = [&](const core::Progress& progress, core::Job& job) {
    return core::SnnControl::Build(*inquiry.graph.graph, s, voters, progress, job);
  };
  WK_ASSIGN_OR_RETURN(core::SnnControl control, call.RunWithProgress("graph", writer, build));
  return HeldControl{std::move(control), std::move(scratch)};
}

absl::Status TieJudge::Expect(const ReadContext& inquiry,
                              const google::protobuf::RepeatedPtrField<v1::Query>& wire,
                              Queries queries, const core::Filter& voters,
                              const ProgressWriter& writer) {
  queries_ = queries;
  labels_.clear();
  for (const v1::Query& query : wire) labels_.emplace_back(query.label());
  has_labels_ = !std::ranges::all_of(labels_, [](std::string_view label) { return label.empty(); });
  if (!has_labels_ || comparison_) return absl::OkStatus();
  comparison_ = inquiry.comparison;
  if (!inquiry.snn || !core::SnnControl::IsNeeded(*inquiry.graph.graph, inquiry.snn->s)) {
    return absl::OkStatus();
  }
  WK_ASSIGN_OR_RETURN(HeldControl held,
                      HeldControl::Build(inquiry, inquiry.snn->s, voters, writer));
  held_.emplace(std::move(held));
  return absl::OkStatus();
}

absl::Status TieJudge::AddSnn(const ReadContext& inquiry, Queries slice,
                              std::span<const std::string_view> given,
                              const core::SearchOptions& options, core::Weights weights,
                              core::Job& job) {
  if (std::ranges::all_of(given, [](std::string_view label) { return label.empty(); }))
    return absl::OkStatus();
  const std::span<const std::string_view> labels = LabelsOf(slice);
  // Even without a control: queries may tie with stored series that do not tie with each other.
  const core::SearchOptions primary{
      .comparison = options.comparison, .k = options.k, .filter = options.filter};
  WK_RETURN_IF_ERROR(
      core::ClassifyAndTally(inquiry.snapshot(), slice, labels, primary, weights, alone_, job)
          .status());
  if (!held_ || !inquiry.snn) return absl::OkStatus();
  WK_ASSIGN_OR_RETURN(const auto controls,
                      held_->control.Classify(*inquiry.snn, slice, options, weights, job));
  for (size_t i = 0; i < slice.size(); ++i) {
    if (labels[i].empty() || given[i].empty()) continue;
    under_snn_.Add({.error = given[i] != labels[i],
                    .error_chance = controls[i].label() != labels[i] ? 1.0 : 0.0});
  }
  return absl::OkStatus();
}

absl::Status TieJudge::Check() const {
  if (!comparison_) return absl::OkStatus();
  WK_RETURN_IF_ERROR(alone_.Check(*comparison_));
  return under_snn_.Check(*comparison_);
}

}  // namespace warpkin::server::handlers
