#include "server/store/sqlite/commit_counter.h"

#include <array>
#include <utility>

namespace warpkin::server {
namespace {

using Content = std::array<int64_t, 2>;  // The count and its complement.

}  // namespace

CommitCounter::CommitCounter(std::filesystem::path file) : file_(std::move(file)) {
  Content content{};
  std::ifstream(file_, std::ios::binary).read(reinterpret_cast<char*>(&content), sizeof content);
  if (content[0] == ~content[1]) found_ = content[0];
}

void CommitCounter::Note(int64_t commits) {
  if (!stream_.is_open()) stream_.open(file_, std::ios::binary | std::ios::in | std::ios::out);
  if (!stream_.is_open()) stream_.open(file_, std::ios::binary | std::ios::out);  // Creates it.
  const Content content{commits, ~commits};
  stream_.clear();
  stream_.seekp(0).write(reinterpret_cast<const char*>(&content), sizeof content).flush();
}

}  // namespace warpkin::server
