#include "server/grpc/service.h"

#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/method_handler.h>
#include <grpcpp/support/sync_stream.h>

#include <list>
#include <string>

#include "common/status_macros.h"
#include "proto/transport.h"
#include "server/api/handlers/handlers.h"
#include "server/grpc/request_parser.h"

namespace warpkin::server {
namespace {

using google::protobuf::MessageLite;
using Stream = grpc::ServerReaderWriter<MessageLite, grpc::ByteBuffer>;

// Joins a handler of any of the four shapes to its stream.
class Exchange {
 public:
  Exchange(Call& call, Stream& stream) : call_(call), stream_(stream), parser_(call) {}

  template <class In, class Out>
  absl::Status Serve(absl::Status (*handler)(Call&, In, Out)) {
    if constexpr (std::is_reference_v<In>) {
      std::remove_cvref_t<In> request;
      WK_ASSIGN_OR_RETURN(const bool read, Read(request));
      if (!read) return absl::InvalidArgumentError("the call carried no request");
      return Reply(handler, request);
    } else {
      return Reply(handler, [this](auto& request) { return this->ReadNext(request); });
    }
  }

 private:
  template <class In, class Out, class Input>
  absl::Status Reply(absl::Status (*handler)(Call&, In, Out), const Input& input) {
    if constexpr (std::is_reference_v<Out>) {
      std::remove_reference_t<Out> response;
      WK_RETURN_IF_ERROR(handler(call_, input, response));
      return Write(response, grpc::WriteOptions().set_last_message());
    } else {
      return handler(call_, input,
                     [this](const auto& response) { return this->Write(response, {}); });
    }
  }

  template <class Request>
  absl::StatusOr<bool> Read(Request& request) {
    grpc::ByteBuffer bytes;
    if (!stream_.Read(&bytes)) return false;
    WK_RETURN_IF_ERROR(parser_.Parse(bytes, request));
    if constexpr (requires { request.collection(); }) {
      if (call_.collection.empty()) call_.collection = request.collection();
    }
    return true;
  }

  template <class Request>
  absl::StatusOr<bool> ReadNext(Request& request) {
    WK_ASSIGN_OR_RETURN(const bool read, Read(request));
    if (read) WK_RETURN_IF_ERROR(parser_.RequireSameOptions(request));
    return read;
  }

  absl::Status Write(const MessageLite& response, grpc::WriteOptions options) {
    if (response.ByteSizeLong() > transport::kMaxReplyBytes) return ReplyTooLarge();
    return stream_.Write(response, options) ? absl::OkStatus()
                                            : absl::CancelledError("the caller has left");
  }

  Call& call_;
  Stream& stream_;
  RequestParser parser_;
};

// Registers each method as generated code would, but as a two-way stream of bytes, which clients
// cannot tell apart. The generated service would parse a request before its key is checked or its
// memory counted, and would pass off a malformed message as the end of a stream. gRPC's public
// ways to take bytes are all asynchronous, and would add a change of thread to every call.
class Service final : public grpc::Service {
 public:
  explicit Service(Guard& guard) : guard_(guard) {
    Add("GetStatus", Access::kRead, handlers::GetStatus);
    Add("ListMeasures", Access::kRead, handlers::ListMeasures);
    Add("Backup", Access::kFull, handlers::Backup);
    Add("CreateCollection", Access::kFull, handlers::CreateCollection);
    Add("ListCollections", Access::kRead, handlers::ListCollections);
    Add("GetCollection", Access::kRead, handlers::GetCollection);
    Add("UpdateCollection", Access::kFull, handlers::UpdateCollection);
    Add("DropCollection", Access::kFull, handlers::DropCollection);
    Add("WriteSeries", Access::kFull, handlers::WriteSeries);
    Add("GetSeries", Access::kRead, handlers::GetSeries);
    Add("ListSeries", Access::kRead, handlers::ListSeries);
    Add("DeleteSeries", Access::kFull, handlers::DeleteSeries);
    Add("Search", Access::kRead, handlers::Search);
    Add("SearchBatch", Access::kRead, handlers::SearchBatch);
    Add("Distance", Access::kRead, handlers::Distance);
    Add("DistanceMatrix", Access::kRead, handlers::DistanceMatrix);
    Add("Prepare", Access::kRead, handlers::Prepare);
    Add("BuildGraph", Access::kRead, handlers::BuildGraph);
    Add("Classify", Access::kRead, handlers::Classify);
    Add("Evaluate", Access::kRead, handlers::Evaluate);
    Add("Tune", Access::kRead, handlers::Tune);
    Add("SweepSnn", Access::kRead, handlers::SweepSnn);
    Add("AppendRecordings", Access::kFull, handlers::AppendRecordings);
    Add("ReadRecording", Access::kRead, handlers::ReadRecording);
    Add("Find", Access::kRead, handlers::Find);
  }

 private:
  template <class Handler>
  void Add(const char* name, Access needed, Handler* handler) {
    Register(name, needed, [handler](Exchange& exchange) { return exchange.Serve(handler); });
  }

  void Register(const char* name, Access needed, std::function<absl::Status(Exchange&)> serve) {
    const auto run = [name, needed, serve = std::move(serve)](
                         Service* self, grpc::ServerContext* context, Stream* stream) {
      return self->guard_.Run(name, needed, *context, [&](Call& call) {
        Exchange exchange(call, *stream);
        return serve(exchange);
      });
    };
    const std::string& path = paths_.emplace_back(std::string("/") + kServiceName + "/" + name);
    AddMethod(new grpc::internal::RpcServiceMethod(
        path.c_str(), grpc::internal::RpcMethod::BIDI_STREAMING,
        new grpc::internal::BidiStreamingHandler<Service, grpc::ByteBuffer, MessageLite>(run,
                                                                                         this)));
  }

  Guard& guard_;
  std::list<std::string> paths_;  // gRPC borrows them.
};

}  // namespace

std::unique_ptr<grpc::Service> MakeService(Guard& guard) {
  return std::make_unique<Service>(guard);
}

}  // namespace warpkin::server
