#include "server/net/listening_sockets.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <set>
#include <thread>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/status_macros.h"
#include "proto/transport.h"

namespace warpkin::server {
namespace {

union SocketAddress {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
};

void SetOption(const Descriptor& socket, int level, int name, int value) {
  setsockopt(socket.number(), level, name, &value, sizeof(value));
}

int PortOf(const SocketAddress& address) {
  return ntohs(address.any.sa_family == AF_INET ? address.v4.sin_port : address.v6.sin6_port);
}

absl::Status Unusable(const std::string& address) {
  return absl::FailedPreconditionError(absl::StrCat(
      "cannot listen on ", address, ": it is in use or not an address of this machine"));
}

// The host's addresses as numbers.
std::set<std::string> Resolve(const std::string& host) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, &hints, &found) != 0) return {};
  const absl::Cleanup free = [found] { freeaddrinfo(found); };
  std::set<std::string> numbers;
  for (const addrinfo* one = found; one != nullptr; one = one->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    getnameinfo(one->ai_addr, one->ai_addrlen, text.data(), text.size(), nullptr, 0,
                NI_NUMERICHOST);
    numbers.emplace(text.data());
  }
  return numbers;
}

// Returns 0 or the error's number.
int Listen(const std::string& host, int port, Descriptor& listener) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), absl::StrCat(port).c_str(), &hints, &found) != 0) return EINVAL;
  const absl::Cleanup free = [found] { freeaddrinfo(found); };
  listener = Descriptor(socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!listener.valid()) return errno;
  SetOption(listener, SOL_SOCKET, SO_REUSEADDR, 1);
  if (found->ai_family == AF_INET6) SetOption(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  const bool listens = bind(listener.number(), found->ai_addr, found->ai_addrlen) == 0 &&
                       listen(listener.number(), SOMAXCONN) == 0;
  return listens ? 0 : errno;
}

}  // namespace

absl::StatusOr<ListeningSockets> ListeningSockets::Open(const std::string& address) {
  WK_ASSIGN_OR_RETURN(const auto parsed, transport::Address::Parse(address));
  ListeningSockets all;
  all.port_ = parsed.port;
  for (const std::string& host :
       Resolve(absl::StrReplaceAll(parsed.host, {{"[", ""}, {"]", ""}}))) {
    const bool wildcard = host == "0.0.0.0" || host == "::";
    Descriptor listener;
    int error = Listen(wildcard ? "::" : host, all.port_, listener);
    if (wildcard && error != 0) error = Listen("0.0.0.0", all.port_, listener);
    // A name may have addresses that this machine lacks, but none may lead to another program.
    if (error == EADDRINUSE) return Unusable(address);
    if (error != 0) continue;
    SocketAddress bound{};
    socklen_t size = sizeof(bound);
    getsockname(listener.number(), &bound.any, &size);
    all.port_ = PortOf(bound);
    all.sockets_.push_back(std::move(listener));
  }
  if (all.sockets_.empty()) return Unusable(address);
  return all;
}

std::vector<pollfd> ListeningSockets::PollSet() const {
  std::vector<pollfd> set;
  for (const Descriptor& socket : sockets_) set.push_back({socket.number(), POLLIN, 0});
  return set;
}

Descriptor ListeningSockets::Accept(int socket) {
  constexpr int kUnacknowledgedMs = 60'000;
  Descriptor connection(accept4(socket, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (connection.valid()) {
    SetOption(connection, IPPROTO_TCP, TCP_NODELAY, 1);
    SetOption(connection, IPPROTO_TCP, TCP_USER_TIMEOUT, kUnacknowledgedMs);
  } else if (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return connection;
}

void ListeningSockets::Shut() const {
  for (const Descriptor& socket : sockets_) shutdown(socket.number(), SHUT_RDWR);
}

std::string PeerOf(const Descriptor& connection) {
  SocketAddress peer{};
  socklen_t size = sizeof(peer);
  if (getpeername(connection.number(), &peer.any, &size) != 0) return "";
  std::array<char, INET6_ADDRSTRLEN> host{};
  if (peer.any.sa_family == AF_INET) {
    inet_ntop(AF_INET, &peer.v4.sin_addr, host.data(), host.size());
  } else if (IN6_IS_ADDR_V4MAPPED(&peer.v6.sin6_addr)) {
    inet_ntop(AF_INET, &peer.v6.sin6_addr.s6_addr32[3], host.data(), host.size());
  } else {
    inet_ntop(AF_INET6, &peer.v6.sin6_addr, host.data(), host.size());
    return absl::StrCat("[", host.data(), "]:", PortOf(peer));
  }
  return absl::StrCat(host.data(), ":", PortOf(peer));
}

}  // namespace warpkin::server
