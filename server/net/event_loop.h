#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "server/net/listening_sockets.h"

namespace warpkin::server {

// One connection of an event loop, with or without TLS. Only the loop's thread may use it. One read
// and one write may be under way, and their `done` must keep the socket and the bytes alive.
class Socket {
 public:
  // Gets the number of bytes, or 0 if the connection has ended.
  using Done = std::function<void(size_t)>;

  virtual ~Socket() = default;

  virtual void ReadSome(std::span<char> room, Done done) = 0;
  virtual void WriteAll(std::string_view bytes, Done done) = 0;

  // Tells the other end that no more will come.
  virtual void EndWriting() = 0;

  // Also ends what is under way.
  virtual void Close() = 0;
};

// A thread that waits for many sockets, and runs what they and other threads hand it, in turn. It
// is the only code that sees Asio. Thread-safe.
class EventLoop {
 public:
  using Task = std::function<void()>;
  using Accepted = std::function<void(std::unique_ptr<Socket>, std::string peer)>;

  EventLoop();
  ~EventLoop();

  // Reads the PEM files for the connections from now on. An error changes nothing.
  absl::Status UseTls(const std::string& chain_file, const std::string& key_file);

  // Hands `accepted` each new connection, until the sockets are shut. They must outlive the loop.
  void Accept(const ListeningSockets& sockets, const Accepted& accepted);

  void Post(Task task);
  void Repeat(std::chrono::milliseconds period, Task task);

  // Posts `task` and waits for its end. Not for the loop's own thread.
  void Await(const Task& task);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpkin::server
