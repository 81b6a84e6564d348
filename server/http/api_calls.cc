#include "server/http/api_calls.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "common/status_macros.h"
#include "core/series/validate.h"
#include "proto/transport.h"
#include "server/api/transport_rules.h"
#include "server/http/api_call.h"

namespace warpkin::server::http {
namespace {

using std::chrono::system_clock;

absl::StatusOr<system_clock::time_point> DeadlineOf(const Request& request) {
  constexpr double kForever = 1e9;
  double seconds = kForever;
  if (!request.timeout.empty() && !(absl::SimpleAtod(request.timeout, &seconds) && seconds >= 0)) {
    return absl::InvalidArgumentError("Warpkin-Timeout must be a number of seconds, such as 2.5");
  }
  if (seconds >= kForever) return system_clock::time_point::max();
  return system_clock::now() +
         std::chrono::ceil<system_clock::duration>(std::chrono::duration<double>(seconds));
}

absl::StatusOr<ApiCall::Terms> TermsOf(const Request& request) {
  const std::string name = request.path.substr(request.path.find('/', 1) + 1);
  const auto method = std::ranges::find(Methods(), name, &Method::name);
  if (method == Methods().end()) {
    return absl::NotFoundError("there is no call " + core::Quoted(name) +
                               "; /openapi.json lists them");
  }
  // A browser sends these types to another site only with that site's leave, which we never give.
  if (request.content_type != kJson && request.content_type != kJsonLines) {
    return WithCode(kWrongType,
                    absl::InvalidArgumentError("the Content-Type must be application/json, or "
                                               "application/x-ndjson for a stream of requests"));
  }
  const bool lines = method->streams_requests && request.content_type == kJsonLines;
  if (!lines && request.body_bytes > transport::kMaxRequestBytes) return MessageTooLarge();
  WK_ASSIGN_OR_RETURN(const system_clock::time_point deadline, DeadlineOf(request));
  return ApiCall::Terms{*method, request.authorization, deadline, lines};
}

}  // namespace

ApiCalls::ApiCalls(Guard& guard, EventLoop& loop, size_t most_threads, size_t most_backlog_bytes)
    : guard_(guard), loop_(loop), most_backlog_bytes_(most_backlog_bytes), workers_(most_threads) {}

absl::StatusOr<std::shared_ptr<Receiver>> ApiCalls::Start(const Request& request,
                                                          Connection& connection) {
  WK_ASSIGN_OR_RETURN(const ApiCall::Terms terms, TermsOf(request));
  const auto call = std::make_shared<ApiCall>(terms, connection, loop_,
                                              [this](size_t bytes) { LimitBacklog(bytes); });
  if (terms.method.subscribe) {
    WK_RETURN_IF_ERROR(call->Subscribe(guard_));
  } else if (!workers_.Run([this, call] { call->Serve(guard_); })) {
    return absl::ResourceExhaustedError("the server has no thread to spare; try again shortly");
  }
  calls_.push_back(call);
  return call;
}

void ApiCalls::CheckTime(Clock::time_point now) {
  for (const std::shared_ptr<ApiCall>& call : Live()) call->CheckTime(now);
}

std::vector<std::shared_ptr<ApiCall>> ApiCalls::Live() {
  std::vector<std::shared_ptr<ApiCall>> live;
  for (const std::weak_ptr<ApiCall>& call : calls_) {
    if (std::shared_ptr<ApiCall> alive = call.lock()) live.push_back(std::move(alive));
  }
  calls_.assign(live.begin(), live.end());
  return live;
}

void ApiCalls::LimitBacklog(size_t arrived_bytes) {
  unchecked_bytes_ += arrived_bytes;
  if (unchecked_bytes_ < transport::kChunkBytes) return;
  unchecked_bytes_ = 0;
  std::vector<std::pair<size_t, std::shared_ptr<ApiCall>>> holders;
  size_t backlog = 0;
  for (const std::shared_ptr<ApiCall>& call : Live()) {
    backlog += holders.emplace_back(call->Backlog(), call).first;
  }
  if (backlog <= most_backlog_bytes_) return;
  std::ranges::sort(holders, std::greater());
  for (const auto& [bytes, call] : holders) {
    call->Abort(TooMuchArriving());
    backlog -= bytes;
    if (backlog <= most_backlog_bytes_) break;
  }
}

}  // namespace warpkin::server::http
