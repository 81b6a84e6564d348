#pragma once

#include <grpcpp/client_context.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/status/statusor.h"
#include "client/cpp/src/convert.h"
#include "client/cpp/src/outgoing.h"
#include "client/cpp/src/text.h"
#include "warpkin/client.h"
#include "warpkin/v1/warpkin.grpc.pb.h"

namespace warpkin {

// The shapes of call, with their deadlines, keys and errors.
//
// `fill` is as for Outgoing. `take(response)` returns an error to cancel the call. A stream's
// headers wait for its first message, so that a small one leaves in one write.
class Connection {
 public:
  using Stub = v1::Warpkin::Stub;

  // Decides a call's default deadline.
  enum class Pace : uint8_t { kLookUp, kWork, kEndless };

  static absl::StatusOr<Connection> Open(const ClientOptions& options);

  Connection WithTimeout(std::chrono::milliseconds timeout) const;
  std::optional<std::chrono::milliseconds> timeout() const { return timeout_; }

  template <class Request, class Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request, Pace pace) const {
    if (absl::Status text = ValidateText(request); !text.ok()) return text;
    return CallUnchecked(method, request, pace);
  }

  template <class Request, class Response, class Take>
  absl::Status Download(std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(
                            grpc::ClientContext*, const Request&),
                        const Request& request, const Take& take, Pace pace = Pace::kWork,
                        const std::stop_token& stop = {}) const {
    if (absl::Status text = ValidateText(request); !text.ok()) return text;
    grpc::ClientContext context;
    Configure(context, pace);
    const std::stop_callback cancel(stop, [&context] { context.TryCancel(); });
    const auto stream = (*stub_.*method)(&context, request);
    absl::Status status = Receive<Response>(context, *stream, take);
    status.Update(Translate(stream->Finish()));
    return status;
  }

  // The one message that follows a call's progress.
  template <class Request, class Response>
  absl::StatusOr<Response> Await(std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(
                                     grpc::ClientContext*, const Request&),
                                 const Request& request, const ProgressSink& progress) const {
    absl::StatusOr<Response> result = MalformedReply();
    const absl::Status status = Download(method, request, [&](const Response& response) {
      if (response.has_progress()) return Notify(progress, response.progress());
      result = response;
      return absl::OkStatus();
    });
    if (!status.ok()) return status;
    return result;
  }

  // `request` holds the fields of the first message. The last message commits. If the first is
  // the only one, it goes to `unary`, if there is one.
  template <class Request, class Response, class Fill>
  absl::StatusOr<Response> Upload(
      std::unique_ptr<grpc::ClientWriter<Request>> (Stub::*method)(grpc::ClientContext*, Response*),
      Request request, const Fill& fill,
      grpc::Status (Stub::*unary)(grpc::ClientContext*, const Request&,
                                  Response*) = nullptr) const {
    Outgoing outgoing(std::move(request), [&fill](Request& next) {
      absl::StatusOr<bool> more = fill(next);
      next.set_commit(more.ok() && !*more);
      return more;
    });
    if (!outgoing.status().ok()) return outgoing.status();
    if (unary != nullptr && outgoing.waiting().commit()) {
      return CallUnchecked(unary, outgoing.waiting(), Pace::kWork);
    }
    grpc::ClientContext context;
    Configure(context, Pace::kWork);
    context.set_initial_metadata_corked(true);
    Response response;
    const auto stream = (*stub_.*method)(&context, &response);
    if (outgoing.Send(*stream)) outgoing.SendRest(*stream);
    absl::Status status = outgoing.status();
    status.Update(Translate(stream->Finish()));
    if (!status.ok()) return status;
    return response;
  }

  // Fills all but the first message on a second thread. If that fails, the items before the
  // failure are still answered.
  template <class Request, class Response, class Fill, class Take>
  absl::Status Exchange(std::unique_ptr<grpc::ClientReaderWriter<Request, Response>> (
                            Stub::*method)(grpc::ClientContext*),
                        Request request, const Fill& fill, const Take& take) const {
    Outgoing outgoing(std::move(request), fill);
    if (outgoing.dropped()) return outgoing.status();
    grpc::ClientContext context;
    Configure(context, Pace::kWork);
    context.set_initial_metadata_corked(true);
    const auto stream = (*stub_.*method)(&context);
    absl::Status status;
    {
      std::jthread sender;
      if (outgoing.Send(*stream)) sender = std::jthread([&] { outgoing.SendRest(*stream); });
      absl::Cleanup free_sender_if_a_sink_throws = [&context] { context.TryCancel(); };
      status = Receive<Response>(context, *stream, take);
      std::move(free_sender_if_a_sink_throws).Cancel();
    }
    const absl::Status ended = Translate(stream->Finish());
    // A verdict on the error rate of queries that were cut short must not hide why they were.
    if (absl::IsFailedPrecondition(ended)) status.Update(outgoing.status());
    status.Update(ended);
    status.Update(outgoing.status());
    return status;
  }

 private:
  Connection() = default;

  void Refresh() const;
  void Configure(grpc::ClientContext& context, Pace pace) const;
  absl::Status Translate(const grpc::Status& status) const;

  // For a request whose text is known to be valid.
  template <class Request, class Response>
  absl::StatusOr<Response> CallUnchecked(grpc::Status (Stub::*method)(grpc::ClientContext*,
                                                                      const Request&, Response*),
                                         const Request& request, Pace pace) const {
    grpc::ClientContext context;
    Configure(context, pace);
    Response response;
    const grpc::Status status = (*stub_.*method)(&context, request, &response);
    if (!status.ok()) return Translate(status);
    return response;
  }

  template <class Response, class Stream, class Take>
  static absl::Status Receive(grpc::ClientContext& context, Stream& stream, const Take& take) {
    absl::Status status;
    for (Response response; stream.Read(&response);) {
      if (!status.ok()) continue;  // Finish needs the stream drained.
      status = take(response);
      if (!status.ok()) context.TryCancel();
    }
    return status;
  }

  std::shared_ptr<grpc::Channel> channel_;
  std::shared_ptr<Stub> stub_;
  using SharedTime = std::atomic<std::chrono::system_clock::time_point>;
  std::shared_ptr<SharedTime> last_used_ = std::make_shared<SharedTime>();  // Of the channel.
  std::string address_;
  std::string authorization_;
  std::optional<std::chrono::milliseconds> timeout_;
};

}  // namespace warpkin
