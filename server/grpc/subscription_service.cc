#include "server/grpc/subscription_service.h"

#include <atomic>
#include <functional>
#include <optional>
#include <utility>

#include "common/status_macros.h"
#include "server/grpc/grpc_transport.h"
#include "server/grpc/request_parser.h"

namespace warpkin::server {
namespace {

using google::protobuf::Message;
using State = Connections::Use::State;

// What the queue's thread calls when an operation has ended, with whether it succeeded.
using Tag = std::function<void(bool)>;

// The transport of a stream that has begun. `finished` is the tag of its last operation.
class QueuedTransport final : public GrpcTransport<FeedTransport> {
 public:
  QueuedTransport(Connections& connections, grpc::GenericServerContext& context,
                  grpc::GenericServerAsyncReaderWriter& stream, Tag& finished)
      : GrpcTransport(connections, context), stream_(stream), finished_(finished) {}

  void Begin(std::shared_ptr<Feed> feed) {
    feed_ = std::move(feed);
    use().Become(State::kReading).IgnoreError();
    stream_.Read(&request_, &received_);
  }

  void Cancel() {
    cancelled_ = true;
    if (feed_) feed_->Wake();
  }

  absl::Status CheckInterruption() override { return Interruption(cancelled_); }

  absl::StatusOr<bool> Read(Message& request, Reserve reserve) override {
    if (!request_.Valid()) return false;
    WK_RETURN_IF_ERROR(ParseRequest(request_, reserve, request));
    use().Took(request_.Length());
    request_.Clear();
    WK_RETURN_IF_ERROR(use().Become(State::kWaiting));
    return true;
  }

  absl::Status Write(const Message& response, bool /*last*/) override {
    const grpc::Slice bytes(response.SerializeAsString());
    use().Sent(bytes.size());
    stream_.Write(grpc::ByteBuffer(&bytes, 1), &sent_);
    return absl::OkStatus();
  }

  void Finish(const absl::Status& status) override { stream_.Finish(ToGrpc(status), &finished_); }

 private:
  grpc::GenericServerAsyncReaderWriter& stream_;
  Tag& finished_;
  std::shared_ptr<Feed> feed_;
  grpc::ByteBuffer request_;
  std::atomic<bool> cancelled_ = false;

  Tag received_ = [this](bool /*ok*/) { feed_->Resume(); };
  Tag sent_ = [this](bool ok) {
    if (!ok) cancelled_ = true;
    feed_->Resume();
  };
};

}  // namespace

// One call, from the wait for it until gRPC has done with it. Its tags run on the queue's thread.
class SubscriptionService::Stream {
 public:
  explicit Stream(SubscriptionService& service) : service_(service) {}

  void Await() {
    grpc::ServerCompletionQueue* queue = service_.queue_.get();
    context_.AsyncNotifyWhenDone(&closed_);
    service_.service_.RequestCall(&context_, &stream_, queue, queue, &arrived_);
  }

 private:
  void Begin() {
    service_.AwaitCall();
    transport_.emplace(service_.connections_, context_, stream_, finished_);
    const auto route = service_.routes_.find(context_.method());
    if (route == service_.routes_.end()) {
      return transport_->Finish(absl::UnimplementedError("the server has no such method"));
    }
    absl::StatusOr<std::shared_ptr<Feed>> feed =
        service_.guard_.Subscribe(*route->second, *transport_);
    if (!feed.ok()) return transport_->Finish(feed.status());
    transport_->Begin(*std::move(feed));
  }

  // Both the close and the finish come, in either order.
  void EndOnce() {
    if (std::exchange(half_ended_, true)) service_.Delete(this);
  }

  SubscriptionService& service_;
  grpc::GenericServerContext context_;
  grpc::GenericServerAsyncReaderWriter stream_{&context_};
  std::optional<QueuedTransport> transport_;
  bool half_ended_ = false;
  bool closed_early_ = false;

  Tag arrived_ = [this](bool ok) {
    if (!ok) return service_.Delete(this);
    Begin();
    if (closed_early_) transport_->Cancel();
  };
  Tag closed_ = [this](bool /*ok*/) {
    closed_early_ = !transport_;
    if (transport_) transport_->Cancel();
    EndOnce();
  };
  Tag finished_ = [this](bool /*ok*/) { EndOnce(); };
};

SubscriptionService::SubscriptionService(const Routes& routes, Guard& guard,
                                         Connections& connections, grpc::ServerBuilder& builder)
    : routes_(routes),
      guard_(guard),
      connections_(connections),
      // Otherwise the threads that serve the other calls would leave the network to this queue.
      queue_(builder.AddCompletionQueue(/*is_frequently_polled=*/false)) {
  builder.RegisterAsyncGenericService(&service_);
}

void SubscriptionService::Start() {
  AwaitCall();
  thread_ = std::thread([this] {
    void* tag = nullptr;
    for (bool ok = false; queue_->Next(&tag, &ok);) {
      const Tag copy = *static_cast<Tag*>(tag);  // It may delete the stream that holds it.
      copy(ok);
    }
  });
}

void SubscriptionService::Stop() {
  {
    const core::MutexLock lock(mutex_);
    while (streams_ > 0) deleted_.Wait(mutex_);
  }
  queue_->Shutdown();
  if (thread_.joinable()) thread_.join();
}

void SubscriptionService::AwaitCall() {
  {
    const core::MutexLock lock(mutex_);
    ++streams_;
  }
  (new Stream(*this))->Await();
}

void SubscriptionService::Delete(Stream* stream) {
  delete stream;
  const core::MutexLock lock(mutex_);
  --streams_;
  deleted_.SignalAll();
}

}  // namespace warpkin::server
