#pragma once

#include <cstdint>
#include <string>

namespace warpkin::server {

// An empty database on a PostgreSQL server that all of this program's databases share. The server
// starts with the first, and is removed when the program ends. Failures throw.
class TestDatabase {
 public:
  // The first decides whether the server syncs its disk, which matters only to timings.
  explicit TestDatabase(bool synced = false);

  const std::string& url() const { return url_; }

  // Runs statements in the store's schema. Integer needs one that selects a bigint.
  void Run(const std::string& sql) const;
  int64_t Integer(const std::string& sql) const;

  // Ends the server at once, and starts it again.
  static void Crash();
  static void Restart();

 private:
  std::string url_;
};

}  // namespace warpkin::server
