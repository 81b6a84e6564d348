#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/eval/snn_control.h"
#include "server/db/view.h"

namespace warpkin::server::db {

// An SnnControl with the memory that it takes.
struct HeldControl {
  static absl::StatusOr<bool> IsNeeded(Shard& shard, const core::Comparison& comparison, size_t s);

  static absl::StatusOr<HeldControl> Build(const View& view, const core::Comparison& comparison,
                                           size_t s, const core::Filter& voters,
                                           const ProgressWriter& writer);

  core::SnnControl control;
  MemoryBudget::Share scratch;
};

// Judges whether the error rate of a stream's labelled queries rests on ties.
class TieJudge {
 public:
  explicit TieJudge(const View& view) : view_(view) {}

  // Takes the outcomes under the primary measure.
  core::ErrorTally& primary() { return primary_; }

  // Readies AddSnn, once the view has its graph. Only the first call does any work.
  absl::Status ExpectSnn(const core::Snn& snn, const core::SearchOptions& options,
                         const ProgressWriter& writer);

  // Takes the labels that SNN has `given` the queries, by a vote under `options` and `weights`.
  // Passes over the queries that were given none.
  absl::Status AddSnn(Queries queries, std::span<const std::string_view> given,
                      const core::SearchOptions& options, core::Weights weights);

  // FAILED_PRECONDITION if the error rate so far rests on ties.
  absl::Status Check(const core::Comparison& comparison) const;

 private:
  const View& view_;
  std::optional<core::Snn> snn_;
  std::optional<HeldControl> held_;
  core::ErrorTally primary_;
  core::ErrorTally under_snn_;
};

}  // namespace warpkin::server::db
