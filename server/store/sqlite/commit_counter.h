#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>

namespace warpkin::server {

// A copy of the store's count of commits, in a file of its own. SQLite takes damage in its log for
// the log's end, so only a count from outside shows that commits are missing.
// The file is never synced and its errors are ignored: the count may lag, but never leads.
class CommitCounter {
 public:
  explicit CommitCounter(std::filesystem::path file);

  // The count that the file held at first; 0 if it held none.
  int64_t found() const { return found_; }

  // Call it once the commit is on disk.
  void Note(int64_t commits);

 private:
  std::filesystem::path file_;
  std::fstream stream_;
  int64_t found_ = 0;
};

}  // namespace warpkin::server
