#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace warpkin::server {

struct NodeTlsConfig {
  std::string cert_file;  // This node's own. Empty without TLS.
  std::string ca_file;    // Empty to trust the certificates in `cert_file`.
  std::string own_host;   // Where the other nodes reach this one.
};

// How a node checks the certificates of the others. It takes them to be made like its own.
struct NodeTls {
  // Reads the files as they are now. FAILED_PRECONDITION if the node would not trust its own.
  static absl::StatusOr<NodeTls> Read(const NodeTlsConfig& config);

  std::string trusted;  // In PEM.

  // If the node's certificate names its host, each other's must name that node's, and this is
  // empty. Otherwise, as with the passing addresses of pods, all must bear this name of its own.
  std::string shared_name;
};

}  // namespace warpkin::server
