#include "server/grpc/connections.h"

#include <fcntl.h>
#include <grpc/grpc.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "server/api/transport_rules.h"
#include "server/net/eviction.h"
#include "server/net/listening_sockets.h"

namespace warpkin::server {
namespace {

// More than the frames and TLS records around one message, or around a call's headers and status.
constexpr int64_t kFramingBytes = 256;

ino_t InodeOf(int socket) {
  struct stat info{};
  return fstat(socket, &info) == 0 && S_ISSOCK(info.st_mode) ? info.st_ino : 0;
}

// Turns gRPC's "ipv6:%5Bfe80::1%25eth0%5D:50712" into what PeerOf gives, "[fe80::1]:50712".
std::string PlainPeer(const std::string& uri) {
  std::string peer = uri.substr(uri.find(':') + 1);
  if (peer.find('%') == std::string::npos) return peer;
  absl::StrReplaceAll({{"%5B", "["}, {"%5D", "]"}}, &peer);
  const size_t zone = peer.find('%');
  return zone == std::string::npos ? peer : peer.erase(zone, peer.find(']') - zone);
}

}  // namespace

Connections::Connections(const Limits& limits)
    : limits_(limits), watcher_([this] { WatchBacklog(); }) {}

Connections::~Connections() {
  {
    const core::MutexLock lock(mutex_);
    stopping_ = true;
  }
  wake_.Signal();
  watcher_.join();
}

bool Connections::MakeRoom() {
  constexpr std::chrono::milliseconds kTimeToClose{50};
  const core::MutexLock lock(mutex_);
  if (by_socket_.size() >= limits_.connections) ForgetClosed();
  if (by_socket_.size() < limits_.connections) return true;
  const bool some_closing =
      std::ranges::any_of(by_socket_, [](const auto& entry) { return entry.second->closing; });
  if (!some_closing || Clock::now() - last_eviction_ > kTimeToClose) EvictIdle();
  return false;
}

void Connections::Add(const Descriptor& socket) {
  const auto connection = std::make_shared<Connection>();
  connection->socket = socket.number();
  connection->inode = InodeOf(socket.number());
  connection->peer = PeerOf(socket);
  const core::MutexLock lock(mutex_);
  if (const auto old = by_socket_.find(socket.number()); old != by_socket_.end()) {
    Forget(ConnectionPtr(old->second));
  }
  by_socket_[connection->socket] = connection;
  by_peer_[connection->peer] = connection;
}

size_t Connections::size() {
  const core::MutexLock lock(mutex_);
  ForgetClosed();
  return by_socket_.size();
}

// gRPC sees the end and closes its descriptor. A copy cannot change its meaning during the check.
void Connections::Shut(const Connection& connection) {
  if (InodeOf(connection.socket) != connection.inode) return;
  const Descriptor copy(fcntl(connection.socket, F_DUPFD_CLOEXEC, 0));
  if (InodeOf(copy.number()) == connection.inode) shutdown(copy.number(), SHUT_RDWR);
}

void Connections::Forget(const ConnectionPtr& connection) {
  by_socket_.erase(connection->socket);
  const auto named = by_peer_.find(connection->peer);
  if (named != by_peer_.end() && named->second == connection) by_peer_.erase(named);
}

void Connections::ForgetClosed() {
  std::vector<ConnectionPtr> closed;
  for (const auto& [socket, connection] : by_socket_) {
    if (InodeOf(socket) != connection->inode) closed.push_back(connection);
  }
  for (const ConnectionPtr& connection : closed) Forget(connection);
}

void Connections::EvictIdle() {
  const auto at_work = [](const Use* use) { return use->state_ == Use::State::kAtWork; };
  std::vector<Connection*> all;
  std::vector<Occupant> occupants;
  for (const auto& [socket, connection] : by_socket_) {
    all.push_back(connection.get());
    occupants.push_back({.peer = connection->peer,
                         .used = connection->used,
                         .has_calls = !connection->uses.empty(),
                         .at_work = std::ranges::any_of(connection->uses, at_work),
                         .closing = connection->closing,
                         .last_used = connection->last_used});
  }
  last_eviction_ = Clock::now();
  for (const size_t index : ChooseEvictions(occupants, limits_.connections)) {
    all[index]->closing = true;
    Shut(*all[index]);
    ++evicted_;
  }
}

Connections::Use::Use(Connections& table, grpc::ServerContextBase& context)
    : table_(table), call_(context.c_call()), peer_(context.peer()) {
  const std::string peer = PlainPeer(peer_);
  size_t header_bytes = 0;
  for (const auto& [name, value] : context.client_metadata()) {
    header_bytes += name.size() + value.size();
  }
  const core::MutexLock lock(table_.mutex_);
  const auto found = table_.by_peer_.find(peer);
  if (found == table_.by_peer_.end()) return;
  connection_ = found->second;
  connection_->used = true;
  place_ = connection_->uses.insert(connection_->uses.end(), this);
  Took(header_bytes);
  ++table_.uses_;
  table_.last_use_ = connection_->last_used;
  if (std::exchange(table_.asleep_, false)) table_.wake_.Signal();
}

Connections::Use::~Use() {
  if (!connection_) return;
  const core::MutexLock lock(table_.mutex_);
  --table_.uses_;
  connection_->uses.erase(place_);
  // gRPC drops what the call has left, and only the most that the others can hold is known.
  if (!drained_) MeasureBacklog(*connection_);
  if (!drained_ || connection_->uses.empty()) {
    connection_->backlog_bytes =
        std::min(connection_->backlog_bytes, table_.MostBacklogOf(*connection_));
  }
}

absl::Status Connections::Use::Become(State state) {
  State old = state_;
  const bool changed = old != State::kAborted && state_.compare_exchange_strong(old, state);
  return changed ? absl::OkStatus() : TooMuchArriving();
}

void Connections::Use::Took(size_t bytes) {
  if (!connection_) return;
  connection_->taken_bytes += static_cast<int64_t>(bytes + bytes / 128) + kFramingBytes;
  connection_->last_used = Clock::now();
}

// The caller acknowledges what it gets with small frames of its own.
void Connections::Use::Sent(size_t bytes) { Took(bytes / 128); }

// Unlike TryCancel, this lets the caller see the status.
void Connections::Use::Abort(const absl::Status& status) {
  grpc_call_cancel_with_status(call_, static_cast<grpc_status_code>(status.code()),
                               std::string(status.message()).c_str(), nullptr);
}

void Connections::Use::Disconnect() {
  if (connection_) Shut(*connection_);
}

}  // namespace warpkin::server
