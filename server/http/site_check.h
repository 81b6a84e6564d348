#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"

namespace warpkin::server::http {

// Keeps out the pages of other sites, which run in browsers that can reach the server.
struct SiteCheck {
  // PERMISSION_DENIED unless these values of the two headers, which may be empty, are the server's.
  absl::Status Admit(const std::string& host, const std::string& origin) const;

  // Whether only addresses, localhost and the names below may be the host. Otherwise a site can
  // point its own name at the server, and so be of the same origin.
  bool checks_host = true;
  std::string listen_name;
  std::vector<std::string> trusted_names;  // Pages at these may call, whatever their port.
};

}  // namespace warpkin::server::http
