#pragma once

#include <string>
#include <string_view>

namespace warpkin::server::http {

// The OpenAPI description of the service in the protos, as JSON.
const std::string& OpenApi();

// A FileDescriptorSet of the API, with its comments. The build generates it.
std::string_view ApiDescriptors();

}  // namespace warpkin::server::http
