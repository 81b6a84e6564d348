#pragma once

#include <poll.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/net/descriptor.h"

namespace warpkin::server {

// The sockets that listen at one HOST:PORT. Neither they nor their connections ever block.
class ListeningSockets {
 public:
  // Listens on every address of the host. A wildcard address covers both IPv4 and IPv6.
  static absl::StatusOr<ListeningSockets> Open(const std::string& address);

  int port() const { return port_; }

  // What to poll for new connections.
  std::vector<pollfd> PollSet() const;

  // Takes a connection from one of the poll set's sockets. It is not valid if there is none. If the
  // process is out of descriptors, it pauses first, so that a loop around it does not spin.
  static Descriptor Accept(int socket);

  // Refuses further connections, and ends a poll with POLLHUP. Any thread may call it.
  void Shut() const;

 private:
  std::vector<Descriptor> sockets_;
  int port_ = 0;
};

// The other end of a connection, as in 127.0.0.1:50712 or [::1]:50712. Empty if it is gone.
std::string PeerOf(const Descriptor& connection);

}  // namespace warpkin::server
