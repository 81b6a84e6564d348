#include "server/http/listener.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <thread>
#include <unordered_set>
#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "proto/transport.h"
#include "server/api/limited_log.h"
#include "server/api/transport_rules.h"
#include "server/console/files.h"
#include "server/http/api_calls.h"
#include "server/http/openapi.h"
#include "server/http/site_check.h"

namespace warpkin::server {
namespace {

using http::Clock;
using http::Connection;
using http::Reply;
using http::Request;
using ConnectionPtr = std::shared_ptr<Connection>;

constexpr std::string_view kPlainText = "text/plain; charset=utf-8";

// A last resort, well above what the guard admits.
size_t MostThreads(const CallLimits& calls) { return 4 * calls.max_calls + 2 * calls.max_streams; }

Reply WrongVerb(std::string_view allow_header, const char* message) {
  Reply reply =
      http::ErrorReply(http::WithCode(http::kWrongVerb, absl::InvalidArgumentError(message)));
  reply.headers = allow_header;
  return reply;
}

}  // namespace

struct HttpListener::State {
  State(const HttpConfig& chosen, const transport::Address& address, ListeningSockets listening,
        Guard& its_guard)
      : config(chosen),
        site{.checks_host = address.IsLoopback() || chosen.keyless,
             .listen_name = address.host,
             .trusted_names = chosen.hosts},
        guard(its_guard),
        sockets(std::move(listening)),
        calls(guard, loop, MostThreads(config.calls), MostBacklogBytes(config.memory_budget)) {}

  // The methods are for the loop's thread.

  std::shared_ptr<http::Receiver> Route(const Request& request, Connection& connection) {
    if (const absl::Status admitted = site.Admit(request.host, request.origin); !admitted.ok()) {
      connection.Send(http::ErrorReply(admitted));
    } else if (!config.api || !request.path.starts_with("/v1/")) {
      const bool reads = request.verb == "GET" || request.verb == "HEAD";
      connection.Send(reads ? PageAt(request.path)
                            : WrongVerb("Allow: GET, HEAD\r\n", "calls are at /v1/METHOD"));
    } else if (request.verb != "POST") {
      connection.Send(WrongVerb("Allow: POST\r\n", "a call must be a POST"));
    } else if (auto call = calls.Start(request, connection); call.ok()) {
      return *std::move(call);
    } else {
      connection.Send(http::ErrorReply(call.status()));
    }
    return nullptr;
  }

  Reply PageAt(const std::string& path) const {
    if (config.metrics && (path == "/metrics" || path == "/metrics/")) {
      return {.content_type = kPlainText, .body = config.metrics()};
    }
    if (!config.api) return http::ErrorReply(absl::NotFoundError("there is only /metrics"));
    if (path == "/openapi.json") return {.fixed_body = http::OpenApi()};
    if (const std::optional<console::File> file = console::FileAt(path)) {
      return {.content_type = file->content_type, .fixed_body = file->bytes};
    }
    if (path == "/health") {
      if (guard.ready()) return {.body = "{\"status\":\"SERVING\"}\n"};
      return http::ErrorReply(absl::UnavailableError("it is still loading its data, or stopping"));
    }
    return http::ErrorReply(absl::NotFoundError("there is no such page; see /openapi.json"));
  }

  void Add(std::unique_ptr<Socket> socket, std::string peer) {
    if (std::cmp_greater_equal(open.size(), config.max_connections)) MakeRoom();
    const auto connection = std::make_shared<Connection>(std::move(socket), std::move(peer), owner);
    open.insert(connection);
    ++count;
    connection->Advance();
  }

  void Forget(Connection& connection) { count -= open.erase(connection.shared_from_this()); }

  // A copy, since closing changes the set.
  std::vector<ConnectionPtr> All() const { return {open.begin(), open.end()}; }

  void MakeRoom() {
    log.Warn("idle HTTP connections are being closed",
             absl::StrCat("port ", sockets.port(), " has its limit of ", config.max_connections));
    const std::vector<ConnectionPtr> all = All();
    std::vector<Occupant> occupants;
    for (const ConnectionPtr& connection : all) occupants.push_back(connection->AsOccupant());
    for (const size_t index : ChooseEvictions(occupants, config.max_connections)) {
      all[index]->Close();
      ++evicted;
    }
  }

  void CheckTime() {
    const Clock::time_point now = Clock::now();
    for (const ConnectionPtr& connection : All()) connection->CheckTime(now);
    calls.CheckTime(now);
  }

  // Returns whether all has ended.
  bool WindDown() {
    for (const ConnectionPtr& connection : All()) {
      connection->Retire();
      if (Clock::now() >= *end_of_grace) connection->Close();
    }
    return open.empty() && calls.Live().empty();
  }

  const HttpConfig config;
  const http::SiteCheck site;
  Guard& guard;
  const ListeningSockets sockets;
  const Connection::Owner owner{std::bind_front(&State::Route, this),
                                std::bind_front(&State::Forget, this)};
  LimitedLog log;
  std::unordered_set<ConnectionPtr> open;
  std::atomic<size_t> count = 0;
  std::atomic<int64_t> evicted = 0;
  std::optional<Clock::time_point> end_of_grace;
  http::ApiCalls calls;
  EventLoop loop;  // Last, so that it ends before all that it uses.
};

absl::StatusOr<std::unique_ptr<HttpListener>> HttpListener::Create(const HttpConfig& config,
                                                                   Guard& guard) {
  WK_ASSIGN_OR_RETURN(const auto address, transport::Address::Parse(config.listen));
  WK_ASSIGN_OR_RETURN(ListeningSockets sockets, ListeningSockets::Open(config.listen));
  auto listener = absl::WrapUnique(
      new HttpListener(std::make_unique<State>(config, address, std::move(sockets), guard)));
  WK_RETURN_IF_ERROR(listener->ReloadCertificate());
  return listener;
}

void HttpListener::Start() {
  constexpr std::chrono::milliseconds kPatrolPeriod{200};
  State* state = state_.get();
  state->loop.Accept(state->sockets, std::bind_front(&State::Add, state));
  state->loop.Repeat(kPatrolPeriod, [state] { state->CheckTime(); });
}

HttpListener::HttpListener(std::unique_ptr<State> state) : state_(std::move(state)) {}

HttpListener::~HttpListener() {
  Stop(std::chrono::seconds(0));
  while (true) {
    bool ended = false;
    state_->loop.Await([&] { ended = state_->WindDown(); });
    if (ended) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

void HttpListener::Stop(std::chrono::seconds grace) {
  if (state_->end_of_grace) return;
  state_->end_of_grace = Clock::now() + grace;
  state_->sockets.Shut();
  state_->loop.Await([this] { state_->WindDown(); });
}

absl::Status HttpListener::ReloadCertificate() {
  const HttpConfig& config = state_->config;
  if (config.tls_cert_file.empty()) return absl::OkStatus();
  return state_->loop.UseTls(config.tls_cert_file, config.tls_key_file);
}

int HttpListener::port() const { return state_->sockets.port(); }

size_t HttpListener::connections() const { return state_->count; }

int64_t HttpListener::evicted_connections() const { return state_->evicted; }

}  // namespace warpkin::server
