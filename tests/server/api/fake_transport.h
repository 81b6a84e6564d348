#pragma once

#include <google/protobuf/message.h>
#include <google/protobuf/text_format.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "common/status_macros.h"
#include "server/api/methods.h"

namespace warpkin::server {

// A transport without a network, whose requests and replies are in Protobuf's text format.
class FakeTransport : public Transport {
 public:
  std::string_view Authorization() const override { return authorization; }
  std::string Peer() const override { return "a test"; }
  absl::Status CheckInterruption() override { return interruption; }

  absl::StatusOr<bool> Read(google::protobuf::Message& request, Reserve reserve) override {
    if (parsed == requests.size()) return false;
    WK_RETURN_IF_ERROR(reserve(request_bytes));
    const std::string& text = requests[parsed];
    ++parsed;
    if (google::protobuf::TextFormat::ParseFromString(text, &request)) return true;
    return absl::InvalidArgumentError("a request is malformed");
  }

  absl::Status Write(const google::protobuf::Message& response, bool /*last*/) override {
    google::protobuf::TextFormat::PrintToString(response, &last_reply);
    return absl::OkStatus();
  }

  void Abort(const absl::Status& status) override { aborted = status; }
  void Disconnect() override {}

  std::string authorization;
  absl::Status interruption;
  std::vector<std::string> requests;
  size_t request_bytes = 0;  // The memory that each request is said to take.

  absl::Status aborted;
  size_t parsed = 0;
  std::string last_reply;
};

inline const Method& MethodNamed(std::string_view name) {
  for (const Method& method : Methods()) {
    if (method.name == name) return method;
  }
  throw std::invalid_argument("there is no method " + std::string(name));
}

}  // namespace warpkin::server
