#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "server/api/handlers/stream.h"
#include "server/db/cluster/peers.h"
#include "server/db/shard.h"
#include "warpkin/node/v1/node.pb.h"

// A shard's results, to messages and back.
namespace warpkin::server {

using NodeReplies = handlers::ChunkedWriter<node::v1::AskResponse>;

core::SearchStats DecodeStats(const v1::Report& wire);
absl::StatusOr<core::GraphInfo> DecodeGraph(const v1::Graph& wire);

absl::Status AddNumbers(std::span<const double> values, std::span<const double> times,
                        NodeReplies& replies);

absl::Status AddItems(std::span<const db::ItemInfo> items, NodeReplies& replies);
absl::StatusOr<std::vector<db::ItemInfo>> DecodeItems(const node::v1::AskResponse& reply);

absl::Status AddSeries(std::span<const core::SeriesPtr> series, NodeReplies& replies);
// `memory` counts for as long as any of the series lives.
absl::StatusOr<std::vector<core::SeriesPtr>> DecodeAllSeries(const node::v1::AskResponse& reply,
                                                             db::MemoryBudget::Share memory);

absl::Status AddAnswers(std::vector<db::Answer> answers, NodeReplies& replies);
// Takes the ids and labels out of the reply.
absl::StatusOr<std::vector<db::Answer>> DecodeAnswers(node::v1::AskResponse& reply, size_t queries);

absl::Status AddMatches(std::span<const db::Matches> all, NodeReplies& replies);
absl::StatusOr<std::vector<db::Matches>> DecodeMatches(const node::v1::AskResponse& reply,
                                                       std::span<const db::Pattern> patterns);

absl::Status AddReport(const db::NodeReport& report, NodeReplies& replies);
absl::StatusOr<db::NodeReport> DecodeReport(const node::v1::AskResponse& reply);

}  // namespace warpkin::server
