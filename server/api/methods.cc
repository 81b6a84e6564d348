#include "server/api/methods.h"

#include <array>

#include "server/api/exchange.h"
#include "server/api/handlers/handlers.h"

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
void SetTypes(absl::Status (* /*handler*/)(Call&, In, Out), Method& method) {
  method.request = &Side<In>::Message::default_instance();
  method.response = &Side<Out>::Message::default_instance();
  method.streams_requests = Side<In>::kStreams;
  method.streams_responses = Side<Out>::kStreams;
}

template <auto kHandler>
Method MethodOf(const char* name, Access access) {
  Method method{name, access};
  SetTypes(kHandler, method);
  method.serve = [](Call& call, Transport& transport) {
    return Exchange(call, transport).Serve(kHandler);
  };
  return method;
}

}  // namespace

std::span<const Method> Methods() {
  static const std::array methods = {
      MethodOf<handlers::GetStatus>("GetStatus", Access::kRead),
      MethodOf<handlers::ListMeasures>("ListMeasures", Access::kRead),
      MethodOf<handlers::Backup>("Backup", Access::kFull),
      MethodOf<handlers::CreateCollection>("CreateCollection", Access::kFull),
      MethodOf<handlers::ListCollections>("ListCollections", Access::kRead),
      MethodOf<handlers::GetCollection>("GetCollection", Access::kRead),
      MethodOf<handlers::UpdateCollection>("UpdateCollection", Access::kFull),
      MethodOf<handlers::DropCollection>("DropCollection", Access::kFull),
      MethodOf<handlers::WriteSeries>("WriteSeries", Access::kFull),
      MethodOf<handlers::GetSeries>("GetSeries", Access::kRead),
      MethodOf<handlers::ListSeries>("ListSeries", Access::kRead),
      MethodOf<handlers::DeleteSeries>("DeleteSeries", Access::kFull),
      MethodOf<handlers::Search>("Search", Access::kRead),
      MethodOf<handlers::SearchBatch>("SearchBatch", Access::kRead),
      MethodOf<handlers::Distance>("Distance", Access::kRead),
      MethodOf<handlers::DistanceMatrix>("DistanceMatrix", Access::kRead),
      MethodOf<handlers::Prepare>("Prepare", Access::kRead),
      MethodOf<handlers::BuildGraph>("BuildGraph", Access::kRead),
      MethodOf<handlers::Classify>("Classify", Access::kRead),
      MethodOf<handlers::Evaluate>("Evaluate", Access::kRead),
      MethodOf<handlers::Tune>("Tune", Access::kRead),
      MethodOf<handlers::SweepSnn>("SweepSnn", Access::kRead),
      MethodOf<handlers::CompareMeasures>("CompareMeasures", Access::kRead),
      MethodOf<handlers::AppendRecordings>("AppendRecordings", Access::kFull),
      MethodOf<handlers::ReadRecording>("ReadRecording", Access::kRead),
      MethodOf<handlers::Find>("Find", Access::kRead),
      MethodOf<handlers::DistanceProfile>("DistanceProfile", Access::kRead),
  };
  return methods;
}

}  // namespace warpkin::server
