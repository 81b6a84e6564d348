#pragma once

#include <google/protobuf/message.h>

#include <deque>
#include <functional>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "tests/server/fixture.h"
#include "tests/server/store/postgres/database.h"

namespace warpkin {

struct Replies {
  absl::Status status;
  std::vector<std::unique_ptr<google::protobuf::Message>> messages;
};

// Calls a method, named in full, with one request in Protobuf's text format.
Replies CallMethod(const std::string& address, const std::string& method, const std::string& text,
                   const std::string& key = "");

// One server and the nodes of a cluster, which get the same writes and must give the same answers.
class ClusterTest : public testing::Test {
 protected:
  void AddNode(const std::string& shard);
  void AddSet(int count);

  // Writes to the one server and to any node.
  void Change(const std::function<absl::Status(const Client&)>& write);

  // Asks the one server and the next node in turn, and returns the server's status. Of the pruning
  // reports it compares the candidates, which under SNN depend on the shards too.
  absl::Status ExpectSame(const std::string& method, const std::string& text);

  int Draw(int count) { return static_cast<int>(random_() % count); }

  server::TestDatabase database_;
  LocalServer one_;
  std::deque<LocalServer> nodes_;
  std::mt19937 random_{17};

 private:
  size_t turn_ = 0;
};

}  // namespace warpkin
