#include "server/grpc/health.h"

#include "common/status_macros.h"
#include "grpc/health/v1/health.pb.h"

namespace warpkin::server {
namespace {

using Request = grpc::health::v1::HealthCheckRequest;
using Response = grpc::health::v1::HealthCheckResponse;

// Whether the call asks about a service that this server has.
absl::StatusOr<bool> AsksAboutUs(Transport& transport) {
  const auto only_small = [](size_t bytes) {
    return bytes == 0 ? absl::OkStatus() : absl::InvalidArgumentError("the request is too large");
  };
  Request request;
  WK_ASSIGN_OR_RETURN(const bool read, transport.Read(request, only_small));
  if (!read) return absl::InvalidArgumentError("the call carried no request");
  return request.service().empty() || request.service() == kServiceName;
}

Response::ServingStatus StatusOf(const Guard& guard) {
  return guard.ready() ? Response::SERVING : Response::NOT_SERVING;
}

absl::Status Check(const Guard& guard, Transport& transport) {
  WK_ASSIGN_OR_RETURN(const bool known, AsksAboutUs(transport));
  if (!known) return absl::NotFoundError("there is no such service");
  Response response;
  response.set_status(StatusOf(guard));
  return transport.Write(response, /*last=*/true);
}

// The guard wakes all subscriptions when it starts or stops serving.
absl::StatusOr<SendNext> Watch(const Guard& guard, Transport& transport) {
  WK_ASSIGN_OR_RETURN(const bool known, AsksAboutUs(transport));
  return SendNext([&guard, &transport, known, sent = Response()]() mutable -> absl::StatusOr<bool> {
    const auto status = known ? StatusOf(guard) : Response::SERVICE_UNKNOWN;
    if (status == sent.status()) return false;
    sent.set_status(status);
    WK_RETURN_IF_ERROR(transport.Write(sent, /*last=*/false));
    return true;
  });
}

}  // namespace

std::vector<Method> HealthMethods(const Guard& guard) {
  Method check{.name = "Check", .access = Access::kNone};
  check.serve = [&guard](Call&, Transport& transport) { return Check(guard, transport); };
  Method watch{.name = "Watch", .access = Access::kNone};
  watch.subscribe = [&guard](Call&, Transport& transport, const Wake&) {
    return Watch(guard, transport);
  };
  return {check, watch};
}

}  // namespace warpkin::server
