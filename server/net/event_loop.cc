#include "server/net/event_loop.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <future>
#include <optional>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"

namespace warpkin::server {
namespace {

namespace asio = boost::asio;
namespace ssl = asio::ssl;
using Error = boost::system::error_code;
using Stream = asio::generic::stream_protocol::socket;
using Completion = std::function<void(const Error&, size_t)>;

Completion CompletionOf(Socket::Done done) {
  return [done = std::move(done)](const Error& error, size_t bytes) { done(error ? 0 : bytes); };
}

class AsioSocket final : public Socket {
 public:
  AsioSocket(Stream stream, ssl::context* tls) : stream_(std::move(stream)) {
    if (tls != nullptr) tls_.emplace(stream_, *tls);
  }

  void ReadSome(std::span<char> room, Done done) override {
    const asio::mutable_buffer buffer(room.data(), room.size());
    if (!tls_) return stream_.async_read_some(buffer, CompletionOf(std::move(done)));
    if (std::exchange(greeted_, true)) {
      return tls_->async_read_some(buffer, CompletionOf(std::move(done)));
    }
    tls_->async_handshake(ssl::stream_base::server, [this, room, done](const Error& error) {
      return error ? done(0) : ReadSome(room, done);
    });
  }

  void WriteAll(std::string_view bytes, Done done) override {
    const asio::const_buffer buffer(bytes.data(), bytes.size());
    if (tls_) return asio::async_write(*tls_, buffer, CompletionOf(std::move(done)));
    asio::async_write(stream_, buffer, CompletionOf(std::move(done)));
  }

  void EndWriting() override { shutdown(stream_.native_handle(), SHUT_WR); }

  void Close() override {
    Error ignored;
    stream_.close(ignored);
  }

 private:
  Stream stream_;
  std::optional<ssl::stream<Stream&>> tls_;
  bool greeted_ = false;
};

// The kernel's probes free the watches of clients that have vanished.
void ProbeWhenSilent(const Descriptor& connection) {
  constexpr int kOn = 1;
  constexpr int kSeconds = 60;
  setsockopt(connection.number(), SOL_SOCKET, SO_KEEPALIVE, &kOn, sizeof(kOn));
  setsockopt(connection.number(), IPPROTO_TCP, TCP_KEEPIDLE, &kSeconds, sizeof(kSeconds));
}

}  // namespace

struct EventLoop::State {
  // The result is closed if the system has no room to wait for it.
  Stream Adopt(Descriptor socket) {
    Stream stream(context);
    Error error;
    stream.assign({AF_UNSPEC, IPPROTO_TCP}, socket.number(), error);
    if (!error) socket.Release();
    return stream;
  }

  // Takes one connection at a time, so that a flood leaves the others their turns.
  void AcceptNext(const std::shared_ptr<Stream>& listener, const Accepted& accepted) {
    pollfd state{listener->native_handle(), POLLIN, 0};
    poll(&state, 1, 0);
    if ((state.revents & POLLHUP) != 0) return;
    const auto again = [=, this] { AcceptNext(listener, accepted); };
    if (state.revents == 0) {
      return listener->async_wait(Stream::wait_read, [again](const Error& error) {
        if (!error) again();
      });
    }
    asio::post(context, Task(again));
    Descriptor connection = ListeningSockets::Accept(state.fd);
    std::string peer = PeerOf(connection);
    if (peer.empty()) return;
    ProbeWhenSilent(connection);
    accepted(std::make_unique<AsioSocket>(Adopt(std::move(connection)), tls.get()),
             std::move(peer));
  }

  void RunLater(std::chrono::milliseconds period, const Task& task) {
    const auto timer = std::make_shared<asio::steady_timer>(context, period);
    timer->async_wait([this, timer, period, task](const Error& /*error*/) {
      task();
      RunLater(period, task);
    });
  }

  asio::io_context context{1};
  std::shared_ptr<ssl::context> tls;  // Open connections keep what they need of an older one.
  std::thread thread{[this] {
    const auto work = asio::make_work_guard(context);
    context.run();
  }};
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {}

EventLoop::~EventLoop() {
  state_->context.stop();
  state_->thread.join();
}

absl::Status EventLoop::UseTls(const std::string& chain_file, const std::string& key_file) {
  const auto tls = std::make_shared<ssl::context>(ssl::context::tls_server);
  SSL_CTX* native = tls->native_handle();
  SSL_CTX_set_min_proto_version(native, TLS1_2_VERSION);
  // Without this, OpenSSL would ask for a password at the terminal.
  SSL_CTX_set_default_passwd_cb(native, [](char*, int, int, void*) { return 0; });
  Error error;
  tls->use_certificate_chain_file(chain_file, error);
  if (!error) tls->use_private_key_file(key_file, ssl::context::pem, error);
  if (error) {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot use ", chain_file, " and ", key_file, " for HTTP: ", error.message()));
  }
  Await([&] { state_->tls = tls; });
  return absl::OkStatus();
}

void EventLoop::Accept(const ListeningSockets& sockets, const Accepted& accepted) {
  Await([&] {
    for (const pollfd& socket : sockets.PollSet()) {
      Descriptor copy(fcntl(socket.fd, F_DUPFD_CLOEXEC, 0));
      state_->AcceptNext(std::make_shared<Stream>(state_->Adopt(std::move(copy))), accepted);
    }
  });
}

void EventLoop::Post(Task task) { asio::post(state_->context, std::move(task)); }

void EventLoop::Repeat(std::chrono::milliseconds period, Task task) {
  Post([this, period, task = std::move(task)] { state_->RunLater(period, task); });
}

void EventLoop::Await(const Task& task) {
  const auto done = std::make_shared<std::promise<void>>();
  const std::future<void> end = done->get_future();
  Post([&task, done] {
    task();
    done->set_value();
  });
  end.wait();
}

}  // namespace warpkin::server
