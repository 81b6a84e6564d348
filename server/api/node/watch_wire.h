#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/subsequence/watcher.h"
#include "server/api/node/questions.h"
#include "server/api/node/results.h"

// A watch's two primitives between nodes. A node keeps nothing of a watch, so each step sends the
// patterns and the tracks, and gets the tracks back.
namespace warpkin::server {

absl::Status AddStates(std::span<const db::RecordingState> states, NodeReplies& replies);
std::vector<db::RecordingState> DecodeStates(const node::v1::AskResponse& reply);

absl::Status AddAdvance(const core::Watcher& watcher, std::span<const db::WatchLeg> legs,
                        NodeRequests& requests);

// Validates the question, takes the step on the view's shard, and adds the outcome.
absl::Status AnswerAdvance(const node::v1::AskRequest& request, const db::View& view,
                           NodeReplies& replies);

// Moves the tracks of the legs, unless it fails.
absl::StatusOr<db::WatchReports> DecodeAdvance(const node::v1::AskResponse& reply,
                                               std::span<const db::WatchLeg> legs);

}  // namespace warpkin::server
