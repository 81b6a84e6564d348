#include "server/api/guard.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <spdlog/spdlog.h>

#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "core/series/validate.h"
#include "server/db/catalog.h"

namespace warpkin::server {
namespace {

// A call that names no collection may touch all, so a new one is closed to limited keys until it is
// listed here.
bool KeepsToScope(const Method& method) {
  const std::string_view name = method.name;
  return name == "GetStatus" || name == "ListMeasures" || name == "ListCollections" ||
         method.request->GetDescriptor()->FindFieldByName("collection") != nullptr;
}

// A call with the rights of `grant`, whose holdings the table of open calls knows while it lives.
class AdmittedCall : public Call {
 public:
  AdmittedCall(db::Catalog& catalog, const GrantPtr& grant, OpenCall& open)
      : Call(
            catalog, [&open] { return open.CheckInterruption(); },
            /*read_only=*/!grant || grant->access() < Access::kFull),
        open_(open) {
    if (grant) LimitTo(grant->scope());
    if (catalog.cluster() != nullptr) caller = {std::string(open.Authorization()), open.Deadline()};
    open_.SetHoldings(&holdings());
  }
  AdmittedCall(const AdmittedCall&) = delete;
  ~AdmittedCall() { open_.SetHoldings(nullptr); }

 private:
  OpenCall& open_;
};

absl::Status Stopping() { return absl::UnavailableError("the server is stopping"); }

}  // namespace

class Guard::SubscriptionSteps final : public Feed::Steps {
 public:
  SubscriptionSteps(Guard& guard, const Method& method, Transport& transport)
      : guard_(guard), method_(method), open_(guard.open_calls_, transport) {}

  absl::Status Admit() {
    const absl::StatusOr<GrantPtr> grant = guard_.Admit(method_, open_, /*subscription=*/true);
    if (!grant.ok()) return End(grant.status());
    call_.emplace(guard_.catalog_, *grant, open_);
    return absl::OkStatus();
  }

  absl::StatusOr<bool> Take(Feed& feed) override {
    absl::StatusOr<bool> wrote = Step(feed);
    return wrote.ok() ? wrote : End(open_.Outcome(wrote.status()));
  }

 private:
  absl::StatusOr<bool> Step(Feed& feed) {
    WK_RETURN_IF_ERROR(open_.Proceed());
    WK_RETURN_IF_ERROR(open_.CheckInterruption());
    const bool stopped = guard_.stopped_;
    // A health watch may still tell of the stop.
    if (stopped && method_.access != Access::kNone) return Stopping();
    if (!send_next_) {
      Wake wake = [weak = feed.weak_from_this()] {
        if (const std::shared_ptr<Feed> alive = weak.lock()) alive->Wake();
      };
      WK_ASSIGN_OR_RETURN(send_next_, method_.subscribe(*call_, open_, std::move(wake)));
    }
    WK_ASSIGN_OR_RETURN(const bool wrote, send_next_());
    if (stopped && !wrote) return Stopping();
    return wrote;
  }

  absl::Status End(const absl::Status& status) {
    guard_.Record(method_, open_, status, stopwatch_.Seconds());
    return status;
  }

  Guard& guard_;
  const Method& method_;
  const Stopwatch stopwatch_;
  OpenCall open_;
  std::optional<AdmittedCall> call_;
  SendNext send_next_;
};

Guard::Guard(const Keys& keys, const CallLimits& limits, db::Catalog& catalog, Metrics& metrics)
    : keys_(keys),
      limits_(limits),
      catalog_(catalog),
      metrics_(metrics),
      open_calls_(limits, catalog),
      // A few more than can compute, so that a long step does not hold up all short ones.
      feeds_(catalog.scheduler().threads() + 2) {}

void Guard::set_serving(bool serving) {
  if (serving_.exchange(serving) != serving) feeds_.WakeAll();
}

void Guard::Drain() {
  draining_ = true;
  feeds_.WakeAll();
}

void Guard::PauseCalls(std::chrono::milliseconds pause) {
  paused_until_ = std::chrono::steady_clock::now() + pause;
}

void Guard::Stop() {
  serving_ = false;
  stopped_ = true;
  feeds_.WakeAll();
}

absl::StatusOr<size_t> Guard::ReloadKeys() {
  absl::StatusOr<size_t> count = keys_.Reload();
  feeds_.WakeAll();
  return count;
}

absl::Status Guard::Serve(const Method& method, OpenCall& open) {
  const Stopwatch stopwatch;
  const absl::StatusOr<GrantPtr> grant = Admit(method, open, /*subscription=*/false);
  absl::Status status = grant.ok() ? Run(method, *grant, open) : grant.status();
  Record(method, open, status, stopwatch.Seconds());
  return status;
}

absl::StatusOr<std::shared_ptr<Feed>> Guard::Subscribe(const Method& method,
                                                       FeedTransport& transport) {
  auto steps = std::make_unique<SubscriptionSteps>(*this, method, transport);
  WK_RETURN_IF_ERROR(steps->Admit());
  return feeds_.Add(std::move(steps),
                    [&transport](const absl::Status& status) { transport.Finish(status); });
}

absl::StatusOr<GrantPtr> Guard::Authorize(const Method& method, const Transport& transport) const {
  if (method.access == Access::kNone) return GrantPtr();
  WK_ASSIGN_OR_RETURN(GrantPtr grant, keys_.Check(transport.Authorization()));
  if (grant->access() < method.access) return NeedsFullKey();
  if (grant->scope().limited() && !KeepsToScope(method)) {
    return absl::PermissionDeniedError("this call needs a key that allows all collections");
  }
  if (!serving_) return absl::UnavailableError("it is still loading its data, or stopping");
  return grant;
}

absl::StatusOr<GrantPtr> Guard::Admit(const Method& method, OpenCall& open, bool subscription) {
  absl::StatusOr<GrantPtr> grant = Authorize(method, open);
  // A refused call has a thread until its caller has the answer, so it is entered too.
  if (!grant.ok() && subscription) return grant;
  WK_RETURN_IF_ERROR(open.Enter(&method, grant.value_or(nullptr), subscription));
  return grant;
}

absl::Status Guard::Run(const Method& method, const GrantPtr& grant, OpenCall& open) {
  const Stopwatch stopwatch;
  if (draining_) std::this_thread::sleep_until(paused_until_.load());
  AdmittedCall call(catalog_, grant, open);
  absl::Status status = open.Outcome(method.serve(call, open));
  call.ReturnFreedMemory();
  const double seconds = stopwatch.Seconds();
  if (grant && std::chrono::duration<double>(seconds) >= limits_.slow_call) {
    spdlog::warn("slow call: method={} collection={} queries={} seconds={:.3f} code={} peer={}",
                 method.name, core::Quoted(call.collection), call.queries(), seconds,
                 absl::StatusCodeToString(status.code()), open.Peer());
  }
  return status;
}

void Guard::Record(const Method& method, const Transport& transport, const absl::Status& status,
                   double seconds) {
  if (method.access == Access::kNone) return;
  metrics_.RecordCall(method.name, status.code(), seconds);
  if (status.ok()) return;
  const std::string call = absl::StrCat(method.name, " from ", transport.Peer());
  spdlog::debug("{} refused: {}", call, status.ToString());
  // Whatever runs out, be it memory, disk or a limit, the operator may have to act.
  if (absl::IsUnauthenticated(status) || absl::IsResourceExhausted(status)) {
    log_.Warn(call + " refused", std::string(status.message()));
  } else if (absl::IsInternal(status) || absl::IsDataLoss(status) ||
             (absl::IsUnavailable(status) && serving_)) {
    log_.Error(call + " failed", status.ToString());
  }
}

}  // namespace warpkin::server
