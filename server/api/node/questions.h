#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "server/api/handlers/stream.h"
#include "server/db/shard.h"
#include "server/db/view.h"
#include "warpkin/node/v1/node.pb.h"

// Questions to another node, to messages and back. What the API can decode is only encoded here.
// Any caller with a key can send a question, so whatever is decoded is validated too.
namespace warpkin::server {

using NodeRequests = handlers::ChunkedWriter<node::v1::AskRequest>;

absl::Status MalformedNodeMessage();

// Whether a number could be a position in a recording, so that sums of a few do not overflow.
inline bool IsPosition(int64_t number) { return number >= 0 && number < int64_t{1} << 60; }

void Encode(const VersionId& version, node::v1::Version& wire);
VersionId DecodeVersion(const node::v1::Version& wire);

void Encode(const core::Filter& filter, v1::Filter& wire);
void Encode(const db::RecordingRange& range, v1::ReadRecordingRequest& wire);
void Encode(const core::SearchRange& range, v1::DistanceProfileRequest& wire);

void Encode(const core::SearchOptions& options, node::v1::Question::Search& wire);
absl::StatusOr<core::SearchOptions> DecodeSearch(const node::v1::Question::Search& wire,
                                                 const core::Comparison& comparison);

void Encode(const core::SearchOptions& options, const core::FindOptions& find_options,
            node::v1::Question::Find& wire);

// `shard` is the one that is asked.
absl::Status AddQueries(db::Queries queries, ShardNumber shard, NodeRequests& requests);
absl::Status AddColumns(db::Queries columns, ShardNumber shard, NodeRequests& requests);

struct NodeQueries {
  std::vector<db::Neighbor> neighbors;
  std::vector<db::Query> queries;  // They borrow from the request and from `neighbors`.
};
absl::StatusOr<NodeQueries> DecodeNodeQueries(const node::v1::AskRequest& request,
                                              const db::View& view);

absl::Status AddPatterns(std::span<const db::Pattern> patterns, NodeRequests& requests);
// The result borrows from the request.
absl::StatusOr<std::vector<db::Pattern>> DecodeNodePatterns(const node::v1::AskRequest& request,
                                                            const db::View& view);

}  // namespace warpkin::server
