#pragma once

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/server_builder.h>

#include <memory>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "core/base/mutex.h"
#include "server/grpc/service.h"

namespace warpkin::server {

// Serves the methods that are subscriptions, all on one thread, and refuses unknown methods.
//
// It uses gRPC's completion queues. With its callback API, gRPC 1.51 would read every call from the
// network on threads of its own, and handing each over costs about 20 µs.
class SubscriptionService {
 public:
  // The first three must outlive it.
  SubscriptionService(const Routes& routes, Guard& guard, Connections& connections,
                      grpc::ServerBuilder& builder);

  // Start it after the server. Stop it after the server's Shutdown, and destroy it after the
  // server.
  void Start();
  void Stop();

 private:
  class Stream;

  void AwaitCall();
  void Delete(Stream* stream);

  const Routes& routes_;
  Guard& guard_;
  Connections& connections_;
  grpc::AsyncGenericService service_;
  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::thread thread_;

  core::Mutex mutex_;
  core::CondVar deleted_;
  int streams_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace warpkin::server
