// The part of Connections that bounds the bytes that have arrived and that no call has taken.
#include <fcntl.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

#include "proto/transport.h"
#include "server/api/transport_rules.h"
#include "server/grpc/connections.h"

namespace warpkin::server {
namespace {

constexpr std::chrono::milliseconds kTick{4};

// The process's resident memory, or -1 if `statm` cannot tell.
int64_t ResidentBytes(const Descriptor& statm) {
  std::array<char, 128> text{};
  if (pread(statm.number(), text.data(), text.size() - 1, 0) <= 0) return -1;
  const char* second = std::strchr(text.data(), ' ');
  return second == nullptr ? -1 : std::strtoll(second, nullptr, 10) * sysconf(_SC_PAGESIZE);
}

}  // namespace

// Measuring takes a system call for each connection in use, so it waits until memory has grown.
void Connections::WatchBacklog() {
  constexpr int64_t kGrowth = 1 << 20;
  const Descriptor statm(open("/proc/self/statm", O_RDONLY | O_CLOEXEC));
  int64_t least = 0;
  while (AwaitTick()) {
    const int64_t resident = ResidentBytes(statm);
    least = std::min(least, resident);
    if (resident >= 0 && resident < least + kGrowth) continue;
    LimitBacklog();
    least = resident;
  }
}

bool Connections::AwaitTick() {
  const core::MutexLock lock(mutex_);
  asleep_ = uses_ == 0 && Clock::now() - last_use_ > std::chrono::seconds(1);
  while (asleep_ && !stopping_) wake_.Wait(mutex_);
  if (!stopping_) wake_.WaitFor(mutex_, kTick);
  return !stopping_;
}

void Connections::LimitBacklog() {
  const core::MutexLock lock(mutex_);
  std::vector<Connection*> laden;
  int64_t total = 0;
  for (const auto& [socket, connection] : by_socket_) {
    if (connection->uses.empty()) continue;
    const int64_t most = MostBacklogOf(*connection);
    MeasureBacklog(*connection);
    // Only a call that reads can get more, when its message is past the limit of size.
    if (std::cmp_less(most, transport::kMaxRequestBytes)) {
      connection->backlog_bytes = std::min(connection->backlog_bytes, most);
    }
    total += connection->backlog_bytes;
    laden.push_back(connection.get());
  }
  while (std::cmp_greater(total, limits_.backlog_bytes) && !laden.empty()) {
    const auto heaviest = std::ranges::max_element(laden, {}, &Connection::backlog_bytes);
    Connection& connection = **heaviest;
    if (!AbortNewestUse(connection)) {
      laden.erase(heaviest);
      continue;
    }
    const int64_t left = std::min(connection.backlog_bytes, MostBacklogOf(connection));
    total -= connection.backlog_bytes - left;
    connection.backlog_bytes = left;
  }
}

void Connections::MeasureBacklog(Connection& connection) {
  tcp_info info{};
  socklen_t size = sizeof(info);
  if (getsockopt(connection.socket, IPPROTO_TCP, TCP_INFO, &info, &size) != 0) return;
  const auto received = static_cast<int64_t>(info.tcpi_bytes_received);
  const int64_t arrived = received - std::exchange(connection.received_bytes, received);
  const int64_t taken = connection.taken_bytes.exchange(0);
  connection.backlog_bytes = std::max<int64_t>(0, connection.backlog_bytes + arrived - taken);
}

int64_t Connections::MostBacklogOf(const Connection& connection) const {
  size_t bytes = 0;
  for (const Use* use : connection.uses) {
    const Use::State state = use->state_;
    if (state != Use::State::kAborted) bytes += limits_.window_bytes;
    if (state == Use::State::kReading) bytes += transport::kMaxRequestBytes;
  }
  return static_cast<int64_t>(bytes);
}

bool Connections::AbortNewestUse(Connection& connection) {
  for (const Use::State wanted : {Use::State::kReading, Use::State::kWaiting}) {
    for (auto use = connection.uses.rbegin(); use != connection.uses.rend(); ++use) {
      Use::State state = wanted;
      if (!(*use)->state_.compare_exchange_strong(state, Use::State::kAborted)) continue;
      (*use)->Abort(TooMuchArriving());
      return true;
    }
  }
  return false;
}

}  // namespace warpkin::server
