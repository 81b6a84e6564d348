#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/eval/snn_control.h"
#include "server/api/handlers/read_context.h"

namespace warpkin::server::handlers {

// An SnnControl with the memory that it takes.
struct HeldControl {
  static absl::StatusOr<HeldControl> Build(const ReadContext& inquiry, size_t s,
                                           const core::Filter& voters,
                                           const ProgressWriter& writer);

  core::SnnControl control;
  MemoryBudget::Share scratch;
};

// Judges whether the error rate of a stream's labelled queries rests on ties.
class TieJudge {
 public:
  using Queries = std::span<const core::Query>;

  // Call it for each message, with its queries as they were sent and decoded. Borrows both.
  absl::Status Expect(const ReadContext& inquiry,
                      const google::protobuf::RepeatedPtrField<v1::Query>& wire, Queries queries,
                      const core::Filter& voters, const ProgressWriter& writer);

  // Whether any query of the message has a label.
  bool has_labels() const { return has_labels_; }
  // For a slice of the message's queries. A label is empty if it is unknown.
  std::span<const std::string_view> LabelsOf(Queries slice) const {
    return std::span(labels_).subspan(slice.data() - queries_.data(), slice.size());
  }

  // Takes the outcomes under the primary measure.
  core::ErrorTally& alone() { return alone_; }

  // Takes the labels that SNN has `given` a slice, by a vote under `options` and `weights`.
  // Passes over the queries that were given none.
  absl::Status AddSnn(const ReadContext& inquiry, Queries slice,
                      std::span<const std::string_view> given, const core::SearchOptions& options,
                      core::Weights weights, core::Job& job);

  // FAILED_PRECONDITION if the error rate so far rests on ties.
  absl::Status Check() const;

 private:
  Queries queries_;
  std::vector<std::string_view> labels_;
  bool has_labels_ = false;
  std::optional<core::Comparison> comparison_;  // Set once there is something to judge.
  std::optional<HeldControl> held_;
  core::ErrorTally alone_;
  core::ErrorTally under_snn_;
};

}  // namespace warpkin::server::handlers
