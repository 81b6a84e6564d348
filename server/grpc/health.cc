#include "server/grpc/health.h"

#include <chrono>
#include <thread>

#include "grpc/health/v1/health.grpc.pb.h"

namespace warpkin::server {
namespace {

using Request = grpc::health::v1::HealthCheckRequest;
using Response = grpc::health::v1::HealthCheckResponse;

class Health final : public grpc::health::v1::Health::Service {
 public:
  explicit Health(const Guard& guard) : guard_(guard) {}

  grpc::Status Check(grpc::ServerContext* /*context*/, const Request* request,
                     Response* response) override {
    response->set_status(StatusOf(*request));
    if (response->status() != Response::SERVICE_UNKNOWN) return grpc::Status::OK;
    return {grpc::StatusCode::NOT_FOUND, "there is no such service"};
  }

  grpc::Status Watch(grpc::ServerContext* context, const Request* request,
                     grpc::ServerWriter<Response>* writer) override {
    Response sent;
    while (!context->IsCancelled()) {
      if (const auto status = StatusOf(*request); status != sent.status()) {
        sent.set_status(status);
        writer->Write(sent);
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    return grpc::Status::CANCELLED;
  }

 private:
  Response::ServingStatus StatusOf(const Request& request) const {
    if (!request.service().empty() && request.service() != kServiceName) {
      return Response::SERVICE_UNKNOWN;
    }
    return guard_.serving() ? Response::SERVING : Response::NOT_SERVING;
  }

  const Guard& guard_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeHealthService(const Guard& guard) {
  return std::make_unique<Health>(guard);
}

}  // namespace warpkin::server
