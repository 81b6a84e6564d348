#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/server.h"
#include "tests/server/store/files.h"
#include "warpkin/client.h"

namespace warpkin {

// A server in this process, on a free loopback port and a temporary folder. Failures throw.
class LocalServer {
 public:
  LocalServer();

  // Stops the server and starts it again, with the same folder and the present `config`.
  void Restart(bool load = true);
  void Stop() { server_.reset(); }

  server::Server& server() { return *server_; }
  const std::string& address() const { return address_; }
  const std::filesystem::path& folder() const { return folder_.path(); }

  // It has the full key.
  const Client& client() const { return *client_; }

  // A client with a connection of its own.
  Client Connect(ClientOptions options = {}) const;

  server::Config config;

 private:
  server::TemporaryFolder folder_;
  std::unique_ptr<server::Server> server_;
  std::string address_;
  std::optional<Client> client_;
};

std::vector<double> Walk(int length, uint64_t seed);

// Walks with the ids "0", "1" and so on, labelled "even" and "odd" in turn.
std::vector<Series> Walks(int count, int length);

}  // namespace warpkin
