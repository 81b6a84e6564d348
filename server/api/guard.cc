#include "server/api/guard.h"

#include <spdlog/spdlog.h>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "core/series/validate.h"

namespace warpkin::server {

absl::Status Guard::Serve(const Method& method, Transport& transport) {
  const Stopwatch stopwatch;
  absl::Status status = AdmitAndRun(method, transport);
  metrics_.RecordCall(method.name, status.code(), stopwatch.Seconds());
  if (!status.ok()) {
    spdlog::debug("{} from {} refused: {}", method.name, transport.Peer(), status.ToString());
  }
  return status;
}

absl::Status Guard::AdmitAndRun(const Method& method, Transport& transport) {
  WK_ASSIGN_OR_RETURN(const Access access, keys_.Check(transport.Authorization()));
  if (access < method.access) return NeedsFullKey();
  if (!serving_) return absl::UnavailableError("it is still loading its data, or stopping");
  const int other_calls = calls_.fetch_add(1);
  const absl::Cleanup leave = [this] { --calls_; };
  if (other_calls >= limits_.max_calls) {
    return absl::ResourceExhaustedError(absl::StrCat("the server is busy with its limit of ",
                                                     limits_.max_calls,
                                                     " calls at once; try again shortly"));
  }
  return Run(method, access, transport);
}

absl::Status Guard::Run(const Method& method, Access access, Transport& transport) {
  const Stopwatch stopwatch;
  const auto interruption = [&transport] { return transport.CheckInterruption(); };
  Call call(catalog_, interruption, /*read_only=*/access == Access::kRead);
  absl::Status status = method.serve(call, transport);
  call.ReturnFreedMemory();
  const double seconds = stopwatch.Seconds();
  if (std::chrono::duration<double>(seconds) >= limits_.slow_call) {
    spdlog::warn("slow call: method={} collection={} queries={} seconds={:.3f} code={} peer={}",
                 method.name, core::Quoted(call.collection), call.queries(), seconds,
                 absl::StatusCodeToString(status.code()), transport.Peer());
  }
  if (absl::IsInternal(status) || absl::IsDataLoss(status) || absl::IsUnavailable(status)) {
    spdlog::error("{} failed: {}", method.name, status.ToString());
  }
  return status;
}

}  // namespace warpkin::server
