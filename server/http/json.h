#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace google::protobuf {
class Message;
}

// Protobuf's JSON mapping. The library's own converter can take longer than a search, and it drops
// nulls from lists and flattens nested ones, which would shift a series' points without a word.
namespace warpkin::server::http {

// About the most memory that the message in `text` takes, with the text. 0 for a short one.
size_t MemoryToParse(std::string_view text);

// Replaces `message`. INVALID_ARGUMENT names the field at fault.
absl::Status ParseJson(std::string_view text, google::protobuf::Message& message);

// One line without its end, with the protos' field names and with zero values.
std::string ToJson(const google::protobuf::Message& message);

}  // namespace warpkin::server::http
