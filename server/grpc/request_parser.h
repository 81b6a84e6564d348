#pragma once

#include <google/protobuf/message.h>
#include <grpcpp/support/byte_buffer.h>

#include <map>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/api/call.h"

namespace warpkin::server {

// Parses the requests of one call. Each counts against the memory budget from before it is parsed
// until the next one is.
class RequestParser {
 public:
  explicit RequestParser(Call& call) : call_(call) {}

  absl::Status Parse(grpc::ByteBuffer& bytes, google::protobuf::Message& request);

  // For each message of a stream. The first one's collection and options hold for all, so a later
  // one that gives others is INVALID_ARGUMENT.
  absl::Status RequireSameOptions(const google::protobuf::Message& request);

 private:
  Call& call_;
  std::optional<MemoryBudget::Share> share_;
  std::optional<std::map<int, std::string>> first_fields_;  // As text, by number.
};

}  // namespace warpkin::server
