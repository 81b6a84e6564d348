#pragma once

#include <functional>
#include <string>
#include <thread>

#include "server/net/listening_sockets.h"

namespace warpkin::server {

// Serves one page of plain text over HTTP, on one thread, until it is destroyed. It keeps few
// connections, and the oldest gives way to a new one, so idle ones can take nothing from anybody.
class PageServer {
 public:
  // `path` starts with a slash.
  PageServer(ListeningSockets sockets, std::string path, std::function<std::string()> page);
  ~PageServer() { sockets_.Shut(); }

  int port() const { return sockets_.port(); }

 private:
  struct Visit {
    Descriptor connection;
    std::string request;
    std::string reply;  // Empty until the request is whole.
    size_t sent = 0;
  };

  void Run();

  // Reads or writes what it can, and returns whether the visit goes on.
  bool Advance(Visit& visit) const;
  std::string ReplyTo(const std::string& request) const;

  const ListeningSockets sockets_;
  const std::string path_;
  const std::function<std::string()> page_;
  std::jthread thread_;
};

}  // namespace warpkin::server
