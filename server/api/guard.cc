#include "server/api/guard.h"

#include <spdlog/spdlog.h>

#include <mutex>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "core/series/validate.h"
#include "proto/transport.h"
#include "server/machine.h"

namespace warpkin::server {
namespace {

using Steady = std::chrono::steady_clock;

// Says whether a call's deadline has passed or its caller has left.
class Watch {
 public:
  explicit Watch(const grpc::ServerContext& context) : context_(context) {}

  absl::Status Check() {
    if (std::chrono::system_clock::now() >= deadline_) {
      return absl::DeadlineExceededError("the deadline passed before the work was done");
    }
    // Asking gRPC polls the network, and only a few threads may do that for one call at once.
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock && Steady::now() >= next_ask_) {
      next_ask_ = Steady::now() + kAskEvery;
      cancelled_ = context_.IsCancelled();
    }
    return cancelled_ ? absl::CancelledError("the call was cancelled") : absl::OkStatus();
  }

 private:
  static constexpr std::chrono::milliseconds kAskEvery{10};

  const grpc::ServerContext& context_;
  const std::chrono::system_clock::time_point deadline_ = context_.deadline();
  std::mutex mutex_;
  Steady::time_point next_ask_ = Steady::now() + kAskEvery;
  std::atomic<bool> cancelled_ = false;
};

std::string_view AuthorizationOf(const grpc::ServerContext& context) {
  const auto found = context.client_metadata().find(transport::kKeyHeader);
  if (found == context.client_metadata().end()) return {};
  return {found->second.data(), found->second.size()};
}

// The message travels in metadata, which clients limit.
grpc::Status ToGrpc(const absl::Status& status) {
  constexpr size_t kMaxMessageBytes = 1'024;
  std::string message(status.message());
  if (message.size() > kMaxMessageBytes) {
    size_t size = kMaxMessageBytes;
    while (size > 0 && (message[size] & 0xC0) == 0x80) --size;  // Keeps UTF-8 whole.
    message.replace(size, std::string::npos, "...");
  }
  return {static_cast<grpc::StatusCode>(status.code()), message};
}

}  // namespace

Guard::Guard(const Config& config, const Keys& keys, const std::atomic<bool>& serving,
             Catalog& catalog, Metrics& metrics)
    : keys_(keys),
      max_calls_(config.max_calls),
      slow_call_(config.slow_call_ms),
      serving_(serving),
      catalog_(catalog),
      metrics_(metrics) {}

grpc::Status Guard::Run(const char* method, Access needed, grpc::ServerContext& context,
                        Handler handler) {
  const Stopwatch stopwatch;
  const absl::Status status = Admit(method, needed, context, handler);
  metrics_.Record(method, status.code(), stopwatch.Seconds());
  if (status.ok()) return grpc::Status::OK;
  spdlog::debug("{} from {} refused: {}", method, context.peer(), status.ToString());
  return ToGrpc(status);
}

absl::Status Guard::Admit(const char* method, Access needed, grpc::ServerContext& context,
                          Handler handler) {
  constexpr size_t kChurnWorthReturning = size_t{32} << 20;
  WK_ASSIGN_OR_RETURN(const Access access, keys_.Check(AuthorizationOf(context)));
  if (access < needed) return NeedsFullKey();
  if (!serving_) return absl::UnavailableError("it is still loading its data, or stopping");
  const absl::Cleanup leave = [this] { --calls_; };
  if (++calls_ > max_calls_) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "the server is busy with its limit of ", max_calls_, " calls at once; try again shortly"));
  }

  const Stopwatch stopwatch;
  Watch watch(context);
  Call call(catalog_, [&watch] { return watch.Check(); }, access == Access::kRead);
  const absl::Status status = handler(call);
  if (call.churned_bytes >= kChurnWorthReturning) ReturnFreedMemory();
  if (std::chrono::duration<double>(stopwatch.Seconds()) >= slow_call_) {
    spdlog::warn("slow call: method={} collection={} queries={} seconds={:.3f} code={} peer={}",
                 method, core::Quoted(call.collection), call.queries, stopwatch.Seconds(),
                 absl::StatusCodeToString(status.code()), context.peer());
  }
  if (absl::IsInternal(status) || absl::IsDataLoss(status) || absl::IsUnavailable(status)) {
    spdlog::error("{} failed: {}", method, status.ToString());
  }
  return status;
}

}  // namespace warpkin::server
