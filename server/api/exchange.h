#pragma once

#include <google/protobuf/message.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "common/status_macros.h"
#include "server/api/call.h"
#include "server/api/methods.h"
#include "server/api/subscription.h"
#include "server/api/transport.h"

namespace warpkin::server {

template <class Request, class Response>
using SubscriptionHandler = absl::StatusOr<SubscriptionPtr<Response>> (*)(Call&, const Request&,
                                                                          Wake);

// Joins a handler to the transport of one call, and keeps the rules that hold for all messages.
// A handler takes a `const Request&` or a Reader, and a `Response&` or a Writer.
class Exchange {
 public:
  Exchange(Call& call, Transport& transport) : call_(call), transport_(transport) {}

  template <class Request, class Out>
  absl::Status Serve(absl::Status (*handler)(Call&, const Request&, Out)) {
    Request request;
    WK_RETURN_IF_ERROR(ReadSoleRequest(request));
    return Reply(handler, request);
  }

  template <class Request, class Out>
  absl::Status Serve(absl::Status (*handler)(Call&, Reader<Request>, Out)) {
    const auto read_next = [this](Request& request) -> absl::StatusOr<bool> {
      WK_ASSIGN_OR_RETURN(const bool read, ReadTyped(request));
      if (read) WK_RETURN_IF_ERROR(RequireSameOptions(request));
      return read;
    };
    return Reply(handler, read_next);
  }

  // The result outlives this exchange, but not the call and the transport.
  template <class Request, class Response>
  absl::StatusOr<SendNext> Subscribe(SubscriptionHandler<Request, Response> handler, Wake wake) {
    Request request;
    WK_RETURN_IF_ERROR(ReadSoleRequest(request));
    WK_ASSIGN_OR_RETURN(const std::shared_ptr<Subscription<Response>> subscription,
                        handler(call_, request, std::move(wake)));
    return SendNext(
        [subscription, &call = call_, &transport = transport_]() -> absl::StatusOr<bool> {
          Response response;
          WK_ASSIGN_OR_RETURN(const bool filled, subscription->Next(response));
          if (filled) WK_RETURN_IF_ERROR(Exchange(call, transport).Write(response, /*last=*/false));
          return filled;
        });
  }

 private:
  using Message = google::protobuf::Message;

  template <class In, class Response, class Input>
  absl::Status Reply(absl::Status (*handler)(Call&, In, Response&), const Input& input) {
    Response response;
    WK_RETURN_IF_ERROR(handler(call_, input, response));
    return Write(response, /*last=*/true);
  }

  template <class In, class Response, class Input>
  absl::Status Reply(absl::Status (*handler)(Call&, In, Writer<Response>), const Input& input) {
    const auto write = [this](const Response& response) { return Write(response, /*last=*/false); };
    return handler(call_, input, write);
  }

  template <class Request>
  absl::Status ReadSoleRequest(Request& request) {
    WK_ASSIGN_OR_RETURN(const bool read, ReadTyped(request));
    return read ? absl::OkStatus() : absl::InvalidArgumentError("the call carried no request");
  }

  template <class Request>
  absl::StatusOr<bool> ReadTyped(Request& request) {
    WK_ASSIGN_OR_RETURN(const bool read, Read(request));
    if constexpr (requires { request.collection(); }) {
      if (call_.collection.empty()) call_.collection = request.collection();
    }
    return read;
  }

  // A request counts against the memory budget from before it is parsed until the next one is.
  // The collections that it names must be open to the caller.
  absl::StatusOr<bool> Read(Message& request);

  // The collection and options of a stream's first message hold for all, so a later one that gives
  // others is INVALID_ARGUMENT.
  absl::Status RequireSameOptions(const Message& request);

  absl::Status Write(const Message& response, bool last);

  Call& call_;
  Transport& transport_;
  std::optional<db::MemoryBudget::Share> request_share_;
  std::optional<std::map<int, std::string>> first_fields_;  // As text, by number.
};

}  // namespace warpkin::server
