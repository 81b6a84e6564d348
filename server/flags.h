#pragma once

#include <string>
#include <variant>

#include "server/config.h"

namespace warpkin::server {

// The command line and the environment of warpkin-server.
struct Flags {
  Config config;
  int max_connections = 0;  // 0 for the default.
  std::string port_file;
  std::string log_level = "info";
  bool log_json = false;
};

// The flags, or the exit code after printing the help, the version or what is wrong.
std::variant<Flags, int> ParseFlags(int argc, char** argv);

}  // namespace warpkin::server
