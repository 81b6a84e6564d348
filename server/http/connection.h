#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "server/http/reply.h"
#include "server/net/event_loop.h"
#include "server/net/eviction.h"

namespace warpkin::server::http {

using Clock = std::chrono::steady_clock;

// How long the headers may take, and a short request after them.
inline constexpr std::chrono::seconds kTimeToArrive{5};

// What the server uses of a request's headers. Those that are absent are empty.
struct Request {
  std::string verb;
  std::string path;  // Without the query.
  std::string host;
  std::string origin;
  std::string content_type;  // In lower case, and without parameters.
  std::string authorization;
  std::string timeout;
  uint64_t body_bytes = 0;  // 0 if they are not announced.
};

// Takes the body of a request whose reply comes later. It is called on the loop's thread.
class Receiver {
 public:
  virtual ~Receiver() = default;

  // After false, no more is read until the connection's Advance.
  virtual bool WantsBody() = 0;
  virtual void TakeBody(std::string_view bytes, bool last) = 0;

  // All lines so far have been sent.
  virtual void Sent() = 0;

  // The whole reply has been sent, or the connection has closed. It is no longer the receiver's.
  virtual void Detach() = 0;

  virtual bool AtWork() = 0;
};

// One client's connection, which carries a request and its reply at a time. It is the only code
// that sees Beast. Only the loop's thread may use it.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  struct Owner {
    // Either sends the reply and returns null, or returns who will.
    std::function<std::shared_ptr<Receiver>(const Request&, Connection&)> route;
    std::function<void(Connection&)> closed;
  };

  Connection(std::unique_ptr<Socket> socket, std::string peer, const Owner& owner);
  ~Connection();

  const std::string& peer() const { return peer_; }
  Occupant AsOccupant() const;

  // Parses and reads as far as there is room. Call it once to begin.
  void Advance();

  // A request gets either a whole reply, or JSON lines up to the last.
  void Send(const Reply& reply);
  void SendLines(std::string_view lines, bool last);

  // Refuses headers that are late, and closes the connection if it has idled or lingered too long.
  void CheckTime(Clock::time_point now);

  // Closes it now if it is idle, and otherwise after the reply.
  void Retire();
  void Close();

 private:
  class Parser;

  // How far the request has come. Nothing is parsed in the last two.
  enum class Phase : uint8_t { kHeaders, kBody, kWhole, kDiscarding };

  static constexpr size_t kReadBytes = size_t{16} << 10;

  // These return whether there may be more to parse.
  bool ParseHeaders();
  bool ParseBody();
  bool Refuse(const absl::Status& fault);

  void Begin();
  void OnRead(size_t bytes);
  void AddHeaders(const Reply& reply, std::string_view framing);
  void Flush();
  void Write(std::string_view bytes);
  void OnWritten(size_t bytes);
  void Detach();

  // After the whole reply has been sent.
  void EndRequest();

  const std::unique_ptr<Socket> socket_;
  const std::string peer_;
  const Owner& owner_;
  std::array<char, kReadBytes> room_;
  std::string input_;            // Read, and not parsed yet.
  std::string output_;           // It waits for `writing_`.
  std::string writing_;          // Empty unless a write is under way.
  std::string_view fixed_body_;  // It follows those two.
  bool reading_ = false;
  bool used_ = false;
  bool keep_alive_ = true;
  bool input_ended_ = false;
  bool closed_ = false;
  Clock::time_point since_ = Clock::now();  // When a request last began, or a reply went out.

  // The present request.
  std::unique_ptr<Parser> parser_;  // Null until its first byte.
  Phase phase_ = Phase::kHeaders;
  std::shared_ptr<Receiver> receiver_;
  bool streaming_ = false;
  bool replied_ = false;  // Whether the reply's end is in the output, or sent.
};

}  // namespace warpkin::server::http
