#include "tests/server/store/postgres/database.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>

#include "server/store/postgres/connection.h"

namespace warpkin::server {
namespace {

// The first line that the script prints.
std::string Script(const std::string& arguments) {
  FILE* output = popen(("'" WARPKIN_POSTGRES_SCRIPT "' " + arguments).c_str(), "r");
  std::array<char, 512> line{};
  const bool printed = output != nullptr && fgets(line.data(), line.size(), output) != nullptr;
  if (output == nullptr || pclose(output) != 0)
    throw std::runtime_error("PostgreSQL: " + arguments);
  const std::string text = printed ? line.data() : "";
  return text.substr(0, text.find('\n'));
}

struct Server {
  ~Server() {
    if (std::system(("'" WARPKIN_POSTGRES_SCRIPT "' remove " + folder).c_str()) != 0) std::abort();
  }

  const std::string folder = Script("create");
  const std::string url = Script("start " + folder);
  int databases = 0;
};

Server& TheServer() {
  static Server server;
  return server;
}

std::unique_ptr<postgres::Connection> Connect(const std::string& url) {
  return postgres::Connection::Open(postgres::Address::Parse(url).value(), "test").value();
}

void RunAt(const std::string& url, const std::string& sql) {
  const absl::Status status = Connect(url)->RunScript(sql);
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

}  // namespace

TestDatabase::TestDatabase(bool synced) {
  Server& server = TheServer();
  if (server.databases == 0 && !synced) {
    RunAt(server.url, "ALTER SYSTEM SET fsync = off");
    RunAt(server.url, "SELECT pg_reload_conf()");
  }
  const std::string name = "test" + std::to_string(++server.databases);
  RunAt(server.url, "CREATE DATABASE " + name);
  url_ = server.url.substr(0, server.url.rfind('/') + 1) + name;
}

void TestDatabase::Run(const std::string& sql) const { RunAt(url_, sql); }

int64_t TestDatabase::Integer(const std::string& sql) const {
  return Connect(url_)->Integer(sql).value();
}

void TestDatabase::Crash() { Script("stop " + TheServer().folder); }

void TestDatabase::Restart() { Script("start " + TheServer().folder); }

}  // namespace warpkin::server
