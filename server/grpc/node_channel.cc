#include "server/grpc/node_channel.h"

#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/base/mutex.h"
#include "proto/transport.h"

namespace warpkin::server {
namespace {

using Clock = std::chrono::steady_clock;
using ChannelPtr = std::shared_ptr<grpc::Channel>;

absl::StatusOr<ChannelPtr> Connect(const std::string& address, const NodeTlsConfig& config) {
  // A node that computes still answers pings. One that is stopped or cut off does not.
  constexpr int kPingEveryMs = 1'000;
  constexpr int kPatienceMs = 3'000;
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPingEveryMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPatienceMs);
  arguments.SetInt("grpc.http2.ping_timeout_ms", kPatienceMs);  // Current gRPC reads this one.
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, kPatienceMs);  // The time to connect in.
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kPingEveryMs);
  // Otherwise a new channel would inherit the failure of the last.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  auto credentials = grpc::InsecureChannelCredentials();
  if (!config.cert_file.empty()) {
    WK_ASSIGN_OR_RETURN(const NodeTls tls, NodeTls::Read(config));
    grpc::SslCredentialsOptions options;
    options.pem_root_certs = tls.trusted;
    credentials = grpc::SslCredentials(options);
    if (!tls.shared_name.empty()) arguments.SetSslTargetNameOverride(tls.shared_name);
  }
  return grpc::CreateCustomChannel("dns:///" + address, credentials, arguments);
}

// One call, on the calling thread. It is asynchronous only so that it can look out for the
// context's interruption while it waits.
class Attempt {
 public:
  Attempt(const db::Context& context, const ChannelPtr& channel) : context_(context) {
    const db::CallerInfo& caller = context.caller;
    if (!caller.authorization.empty())
      call_.AddMetadata(transport::kKeyHeader, caller.authorization);
    call_.set_deadline(caller.deadline);
    call_.set_initial_metadata_corked(true);  // It leaves with the first request.
    static const std::string path = absl::StrCat("/", kNodeServiceName, "/Ask");
    stream_ = grpc::GenericStub(channel).PrepareCall(&call_, path, &queue_);
  }

  absl::Status Run(std::span<const std::string> requests, db::Sink<const std::string&> take) {
    stream_->StartCall(this);
    for (const std::string& request : requests) {
      const grpc::Slice slice(request);
      grpc::WriteOptions options;
      if (&request == &requests.back()) options.set_last_message();
      stream_->Write(grpc::ByteBuffer(&slice, 1), options, this);
      if (!Await()) break;
    }
    grpc::ByteBuffer reply;
    for (stream_->Read(&reply, this); Await(); stream_->Read(&reply, this)) {
      answered_ = true;
      if (stopped_.ok()) StopUnlessOk(take(BytesOf(reply)));
    }
    grpc::Status status;
    stream_->Finish(&status, this);
    Await();
    if (!stopped_.ok()) return stopped_;
    // Both libraries number their codes as the gRPC protocol does.
    return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
  }

  bool answered() const { return answered_; }
  bool stopped() const { return !stopped_.ok(); }

 private:
  static std::string BytesOf(const grpc::ByteBuffer& buffer) {
    std::vector<grpc::Slice> slices;
    std::string bytes;
    if (!buffer.Dump(&slices).ok()) return bytes;
    bytes.reserve(buffer.Length());
    for (const grpc::Slice& slice : slices) {
      bytes.append(reinterpret_cast<const char*>(slice.begin()), slice.size());
    }
    return bytes;
  }

  // Waits for the step under way, and returns whether it succeeded.
  bool Await() {
    constexpr std::chrono::milliseconds kLookEvery{10};
    void* tag = nullptr;
    bool ok = false;
    while (queue_.AsyncNext(&tag, &ok, std::chrono::system_clock::now() + kLookEvery) ==
           grpc::CompletionQueue::TIMEOUT) {
      if (stopped_.ok() && context_.interruption()) StopUnlessOk(context_.interruption()());
    }
    return ok;
  }

  void StopUnlessOk(absl::Status status) {
    if (status.ok()) return;
    stopped_ = std::move(status);
    call_.TryCancel();
  }

  const db::Context& context_;
  grpc::CompletionQueue queue_;
  grpc::ClientContext call_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream_;
  absl::Status stopped_;  // Why this side has cancelled the call.
  bool answered_ = false;
};

class GrpcNodeChannel final : public NodeChannel {
 public:
  explicit GrpcNodeChannel(NodeTlsConfig tls) : tls_(std::move(tls)) {}

  absl::Status Ask(const db::Context& context, const std::string& address,
                   std::span<const std::string> requests,
                   db::Sink<const std::string&> take) override {
    constexpr std::chrono::milliseconds kAtOnce{500};
    ChannelPtr channel = Known(address);
    while (true) {
      const bool fresh = channel == nullptr;
      if (fresh) {
        WK_ASSIGN_OR_RETURN(channel, Renew(address));
      }
      const Clock::time_point start = Clock::now();
      Attempt attempt(context, channel);
      absl::Status status = attempt.Run(requests, take);
      if (attempt.stopped()) return status;
      const bool failed = absl::IsUnavailable(status);
      // A refusal at once may come from an old connection, or from gRPC's pause after a failure.
      if (failed && !fresh && !attempt.answered() && Clock::now() - start < kAtOnce) {
        channel = nullptr;
        continue;
      }
      Note(address, failed);
      return status;
    }
  }

  bool IsSuspect(const std::string& address) override {
    constexpr std::chrono::seconds kLeastDoubt{2};
    const core::MutexLock lock(mutex_);
    const auto found = links_.find(address);
    if (found == links_.end() || !found->second.failed) return false;
    Link& link = found->second;
    link.used = Clock::now();
    const bool ready = link.channel->GetState(/*try_to_connect=*/true) == GRPC_CHANNEL_READY;
    if (ready && link.used - *link.failed > kLeastDoubt) link.failed.reset();
    return link.failed.has_value();
  }

 private:
  struct Link {
    ChannelPtr channel;
    Clock::time_point used;
    std::optional<Clock::time_point> failed;
  };

  // Null if there is none.
  ChannelPtr Known(const std::string& address) {
    constexpr std::chrono::minutes kForgetAfter{1};
    const Clock::time_point now = Clock::now();
    const core::MutexLock lock(mutex_);
    if (now - swept_ > kForgetAfter) {
      swept_ = now;
      std::erase_if(links_,
                    [&](const auto& link) { return now - link.second.used > kForgetAfter; });
    }
    const auto found = links_.find(address);
    if (found == links_.end()) return nullptr;
    found->second.used = now;
    return found->second.channel;
  }

  absl::StatusOr<ChannelPtr> Renew(const std::string& address) {
    absl::StatusOr<ChannelPtr> channel = Connect(address, tls_);
    if (!channel.ok()) return absl::UnavailableError(channel.status().message());
    const core::MutexLock lock(mutex_);
    links_[address].channel = *channel;
    links_[address].used = Clock::now();
    return channel;
  }

  void Note(const std::string& address, bool failed) {
    const core::MutexLock lock(mutex_);
    const auto found = links_.find(address);
    if (found == links_.end()) return;
    found->second.failed = failed ? std::optional(Clock::now()) : std::nullopt;
  }

  const NodeTlsConfig tls_;
  core::Mutex mutex_;
  std::map<std::string, Link> links_ ABSL_GUARDED_BY(mutex_);  // By address.
  Clock::time_point swept_ ABSL_GUARDED_BY(mutex_) = Clock::now();
};

}  // namespace

std::unique_ptr<NodeChannel> MakeNodeChannel(NodeTlsConfig tls) {
  return std::make_unique<GrpcNodeChannel>(std::move(tls));
}

}  // namespace warpkin::server
