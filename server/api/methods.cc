#include "server/api/methods.h"

#include <array>
#include <atomic>
#include <memory>
#include <utility>

#include "server/api/exchange.h"
#include "server/api/handlers/handlers.h"
#include "server/api/node/ask.h"

namespace warpkin::server {
namespace {

// What the type of a handler's parameter says about that side of the call.
template <class Parameter>
struct Side {
  using Message = std::remove_cvref_t<Parameter>;
  static constexpr bool kStreams = false;
};

template <class Result, class Parameter>
struct Side<absl::FunctionRef<Result(Parameter)>> {
  using Message = std::remove_cvref_t<Parameter>;
  static constexpr bool kStreams = true;
};

template <class In, class Out>
void SetTypes(Method& method) {
  method.request = &Side<In>::Message::default_instance();
  method.response = &Side<Out>::Message::default_instance();
  method.streams_requests = Side<In>::kStreams;
  method.streams_responses = Side<Out>::kStreams;
}

template <class In, class Out>
void SetHandler(absl::Status (*handler)(Call&, In, Out), Method& method) {
  SetTypes<In, Out>(method);
  method.serve = [handler](Call& call, Transport& transport) {
    return Exchange(call, transport).Serve(handler);
  };
}

template <class Request, class Response>
void SetHandler(SubscriptionHandler<Request, Response> handler, Method& method) {
  SetTypes<Request, Writer<Response>>(method);
  method.subscribe = [handler](Call& call, Transport& transport, Wake wake) {
    return Exchange(call, transport).Subscribe(handler, std::move(wake));
  };
  method.serve = [subscribe = method.subscribe](Call& call, Transport& transport) {
    const auto woken = std::make_shared<std::atomic<bool>>(true);
    WK_ASSIGN_OR_RETURN(const SendNext next,
                        subscribe(call, transport, [woken] { *woken = true; }));
    while (woken->exchange(false)) {
      WK_RETURN_IF_ERROR(call.interruption()());
      WK_ASSIGN_OR_RETURN(const bool sent, next());
      if (sent) *woken = true;
    }
    return absl::OkStatus();
  };
}

template <auto kHandler>
Method MethodOf(const char* name, Access access, int max_open = 0) {
  Method method{.name = name, .access = access, .max_open = max_open};
  SetHandler(kHandler, method);
  return method;
}

}  // namespace

std::span<const Method> Methods() {
  static const std::array methods = {
      MethodOf<handlers::GetStatus>("GetStatus", Access::kRead),
      MethodOf<handlers::ListMeasures>("ListMeasures", Access::kRead),
      MethodOf<handlers::Backup>("Backup", Access::kFull, /*max_open=*/4),
      MethodOf<handlers::Restore>("Restore", Access::kFull, /*max_open=*/4),
      MethodOf<handlers::CreateCollection>("CreateCollection", Access::kFull),
      MethodOf<handlers::ListCollections>("ListCollections", Access::kRead),
      MethodOf<handlers::GetCollection>("GetCollection", Access::kRead),
      MethodOf<handlers::UpdateCollection>("UpdateCollection", Access::kFull),
      MethodOf<handlers::DropCollection>("DropCollection", Access::kFull),
      MethodOf<handlers::WriteSeries>("WriteSeries", Access::kFull),
      MethodOf<handlers::WriteSeriesUnary>("WriteSeriesUnary", Access::kFull),
      MethodOf<handlers::GetSeries>("GetSeries", Access::kRead),
      MethodOf<handlers::ListSeries>("ListSeries", Access::kRead),
      MethodOf<handlers::DeleteSeries>("DeleteSeries", Access::kFull),
      MethodOf<handlers::Relabel>("Relabel", Access::kFull),
      MethodOf<handlers::Split>("Split", Access::kFull),
      MethodOf<handlers::Search>("Search", Access::kRead),
      MethodOf<handlers::SearchBatch>("SearchBatch", Access::kRead),
      MethodOf<handlers::Distance>("Distance", Access::kRead),
      MethodOf<handlers::DistanceMatrix>("DistanceMatrix", Access::kRead),
      MethodOf<handlers::Prepare>("Prepare", Access::kRead),
      MethodOf<handlers::BuildGraph>("BuildGraph", Access::kRead),
      MethodOf<handlers::DropGraphs>("DropGraphs", Access::kFull),
      MethodOf<handlers::Cluster>("Cluster", Access::kRead),
      MethodOf<handlers::Classify>("Classify", Access::kRead),
      MethodOf<handlers::Evaluate>("Evaluate", Access::kRead),
      MethodOf<handlers::Tune>("Tune", Access::kRead),
      MethodOf<handlers::SweepSnn>("SweepSnn", Access::kRead),
      MethodOf<handlers::CompareMeasures>("CompareMeasures", Access::kRead),
      MethodOf<handlers::AppendRecordings>("AppendRecordings", Access::kFull),
      MethodOf<handlers::AppendRecordingsUnary>("AppendRecordingsUnary", Access::kFull),
      MethodOf<handlers::TrimRecordings>("TrimRecordings", Access::kFull),
      MethodOf<handlers::ReadRecording>("ReadRecording", Access::kRead),
      MethodOf<handlers::Outline>("Outline", Access::kRead),
      MethodOf<handlers::Find>("Find", Access::kRead),
      MethodOf<handlers::DistanceProfile>("DistanceProfile", Access::kRead),
      MethodOf<handlers::Watch>("Watch", Access::kRead),
      MethodOf<handlers::FindMotifs>("FindMotifs", Access::kRead),
      MethodOf<handlers::FindAnomalies>("FindAnomalies", Access::kRead),
  };
  return methods;
}

// It takes no call slot, since the calls that hold all slots may be waiting for other nodes, whose
// slots are held by calls that wait for this one.
const Method& NodeMethod() {
  static const Method method = [] {
    Method ask = MethodOf<handlers::Ask>("Ask", Access::kRead, /*max_open=*/1'024);
    ask.takes_call_slot = false;
    return ask;
  }();
  return method;
}

}  // namespace warpkin::server
