#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace warpkin::server {

// What the operator chose. docs/operations.md describes each field's flag.
struct Config {
  std::string listen = "127.0.0.1:7411";
  std::string http_listen;  // Empty for no HTTP.
  std::vector<std::string> http_hosts;
  std::string data_dir = "warpkin-data";
  std::string store;  // The address of a PostgreSQL database, which takes the place of `data_dir`.
  std::string shard;  // "I/N"; empty for all slots.
  std::string advertise;  // HOST or HOST:PORT; empty to go by `listen`.
  double drain_seconds = 2;
  int threads = 1;
  size_t memory_budget = size_t{1} << 30;
  int max_calls = 256;
  int max_streams = 1'024;
  int max_watches = 2'048;
  int max_connections = 1'024;

  std::string api_key;  // Each key counts only if its file is not given.
  std::string read_key;
  std::string api_key_file;
  std::string read_key_file;
  bool allow_no_key = false;
  bool allow_old_grpc = false;
  std::string tls_cert_file;
  std::string tls_key_file;
  std::string tls_ca_file;

  std::string metrics_listen;  // Empty for no metrics endpoint.
  int slow_call_ms = 1'000;
  bool drop_damaged = false;
};

}  // namespace warpkin::server
