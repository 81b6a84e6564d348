#include "server/grpc/reflection.h"

#include <grpcpp/support/server_interceptor.h>

#include <list>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "core/base/mutex.h"

namespace warpkin::server {
namespace {

namespace experimental = grpc::experimental;
using Use = Connections::Use;

class Streams {
 public:
  void Add(Use& use) {
    const core::MutexLock lock(mutex_);
    newest_first_.push_front(&use);
    int rank = 0;
    for (Use* other : newest_first_) {
      if (rank == kMaxReflectionStreams) {
        other->Abort(
            absl::ResourceExhaustedError("newer reflection streams took this one's place"));
      }
      // It is still here, so its caller has stopped reading from the network.
      if (++rank > 4 * kMaxReflectionStreams) other->Disconnect();
    }
  }

  void Remove(Use& use) {
    const core::MutexLock lock(mutex_);
    newest_first_.remove(&use);
  }

 private:
  core::Mutex mutex_;
  std::list<Use*> newest_first_ ABSL_GUARDED_BY(mutex_);
};

// It lives as long as its call.
class Tracker final : public experimental::Interceptor {
 public:
  Tracker(std::shared_ptr<Streams> streams, Connections& connections,
          grpc::ServerContextBase& context)
      : streams_(std::move(streams)), connections_(connections), context_(context) {}

  ~Tracker() override {
    if (use_) streams_->Remove(*use_);
  }

  void Intercept(experimental::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(
            experimental::InterceptionHookPoints::POST_RECV_INITIAL_METADATA)) {
      use_.emplace(connections_, context_);
      use_->Become(Use::State::kReading).IgnoreError();
      streams_->Add(*use_);
    }
    batch->Proceed();
  }

 private:
  const std::shared_ptr<Streams> streams_;
  Connections& connections_;
  grpc::ServerContextBase& context_;
  std::optional<Use> use_;
};

class TrackerFactory final : public experimental::ServerInterceptorFactoryInterface {
 public:
  explicit TrackerFactory(Connections& connections) : connections_(connections) {}

  experimental::Interceptor* CreateServerInterceptor(experimental::ServerRpcInfo* call) override {
    const char* path = call->method();
    const bool reflection =
        path != nullptr && std::string_view(path).starts_with("/grpc.reflection.");
    return reflection ? new Tracker(streams_, connections_, *call->server_context()) : nullptr;
  }

 private:
  const std::shared_ptr<Streams> streams_ = std::make_shared<Streams>();
  Connections& connections_;
};

}  // namespace

void LimitReflection(Connections& connections, grpc::ServerBuilder& builder) {
  std::vector<std::unique_ptr<experimental::ServerInterceptorFactoryInterface>> factories;
  factories.push_back(std::make_unique<TrackerFactory>(connections));
  builder.experimental().SetInterceptorCreators(std::move(factories));
}

}  // namespace warpkin::server
