#include "server/store/commit_counter.h"

#include <array>
#include <utility>

namespace warpkin::server {
namespace {

using Record = std::array<int64_t, 2>;  // The count and its complement.

}  // namespace

CommitCounter::CommitCounter(std::filesystem::path file) : file_(std::move(file)) {
  Record record{};
  std::ifstream(file_, std::ios::binary).read(reinterpret_cast<char*>(&record), sizeof record);
  if (record[0] == ~record[1]) found_ = record[0];
}

void CommitCounter::Note(int64_t commits) {
  if (!stream_.is_open()) stream_.open(file_, std::ios::binary | std::ios::out);
  const Record record{commits, ~commits};
  stream_.clear();
  stream_.seekp(0).write(reinterpret_cast<const char*>(&record), sizeof record).flush();
}

}  // namespace warpkin::server
