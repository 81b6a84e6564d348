#include "server/api/node/node_call.h"

#include <utility>

#include "common/status_macros.h"

namespace warpkin::server {

absl::Status NodeCall::Keep::operator()(const node::v1::AskRequest& request) const {
  serialized.push_back(request.SerializeAsString());
  return absl::OkStatus();
}

NodeCall::NodeCall(NodeChannel& channel, const db::Context& context, const NodeEntry& node,
                   const CollectionHead* head)
    : channel_(channel),
      context_(context),
      node_(node),
      version_(head != nullptr ? head->version : VersionId()) {
  node::v1::Part& part = *question().mutable_part();
  part.set_shard_index(node.shard.index);
  part.set_shard_count(node.shard.count);
  if (head == nullptr) return;
  Encode(version_, *part.mutable_version());
  question().set_collection_size(head->size);
  requests_.message().set_collection(head->name);
}

absl::Status NodeCall::AddId(std::string_view id) {
  WK_RETURN_IF_ERROR(requests_.MakeRoom(id.size()));
  requests_.message().add_ids(std::string(id));
  return absl::OkStatus();
}

absl::StatusOr<NodeCall::Reply> NodeCall::Send(const db::ProgressWriter& progress) {
  WK_RETURN_IF_ERROR(requests_.Send());
  WK_ASSIGN_OR_RETURN(db::MemoryBudget::Share memory, context_.Scratch(0));
  node::v1::AskResponse reply;
  size_t bytes = 0;
  const auto take = [&](const std::string& message) {
    bytes += 2 * message.size();  // As parsed, and as decoded.
    if (bytes >= db::Context::kLeastCountedBytes) WK_RETURN_IF_ERROR(memory.Resize(bytes));
    reply.clear_part();
    reply.clear_progress();
    if (!reply.MergeFromString(message)) return MalformedNodeMessage();
    const ShardNumber shard{reply.part().shard_index(), reply.part().shard_count()};
    if (shard != node_.shard || DecodeVersion(reply.part().version()) != version_) {
      return absl::UnavailableError("it has answered for another shard or version");
    }
    if (!reply.has_progress() || !progress) return absl::OkStatus();
    return progress("graph", reply.progress().done(), reply.progress().total());
  };
  WK_RETURN_IF_ERROR(channel_.Ask(context_, node_.address, serialized_, take));
  if (!reply.has_part() || reply.has_progress()) return MalformedNodeMessage();
  return Reply{std::move(reply), std::move(memory)};
}

}  // namespace warpkin::server
