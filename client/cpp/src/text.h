#pragma once

#include "absl/status/status.h"

namespace google::protobuf {
class Message;
}

namespace warpkin {

// INVALID_ARGUMENT naming the first string in `message` that is not UTF-8. The server could not
// parse such a message, and so could not say what is wrong with it.
absl::Status ValidateText(const google::protobuf::Message& message);

}  // namespace warpkin
