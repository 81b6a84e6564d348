#pragma once

#include <span>

#include "absl/status/status.h"
#include "server/api/access.h"
#include "server/api/call.h"
#include "server/api/transport.h"

namespace warpkin::server {

inline constexpr const char* kServiceName = "warpkin.v1.Warpkin";

// One call of the API, as every transport offers it.
struct Method {
  const char* name;
  Access access;  // The least that a caller needs.

  // Empty messages of the two types, and whether a call may have more than one of each.
  const google::protobuf::Message* request;
  const google::protobuf::Message* response;
  bool streams_requests;
  bool streams_responses;

  // Reads the requests, runs the handler and writes the replies. Only the guard should call it.
  absl::Status (*serve)(Call& call, Transport& transport);
};

std::span<const Method> Methods();

}  // namespace warpkin::server
