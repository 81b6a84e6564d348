#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/api/node/channel.h"
#include "server/api/node/questions.h"

namespace warpkin::server {

// One question to one node: fill it in, and then Send it.
class NodeCall {
 public:
  // All its messages merged, with the memory that they take.
  struct Reply {
    node::v1::AskResponse message;
    db::MemoryBudget::Share memory;
  };

  // Borrows the first three. `head` is null for a question that is about no collection.
  NodeCall(NodeChannel& channel, const db::Context& context, const NodeEntry& node,
           const CollectionHead* head);
  NodeCall(const NodeCall&) = delete;

  // Set it before anything is added to the requests.
  node::v1::Question& question() { return *requests_.message().mutable_question(); }
  NodeRequests& requests() { return requests_; }
  absl::Status AddId(std::string_view id);

  // UNAVAILABLE if the node answers for another shard or version.
  absl::StatusOr<Reply> Send(const db::ProgressWriter& progress = {});

 private:
  struct Keep {
    absl::Status operator()(const node::v1::AskRequest& request) const;
    std::vector<std::string>& serialized;
  };

  NodeChannel& channel_;
  const db::Context& context_;
  const NodeEntry& node_;
  const VersionId version_;
  std::vector<std::string> serialized_;
  const Keep keep_{serialized_};
  NodeRequests requests_{keep_};
};

}  // namespace warpkin::server
