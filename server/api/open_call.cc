#include "server/api/open_call.h"

#include <google/protobuf/message.h>

#include <utility>

#include "common/status_macros.h"

namespace warpkin::server {

OpenCall::OpenCall(OpenCalls& table, Transport& transport)
    : table_(table),
      transport_(transport),
      reply_share_(table.budget(), db::MemoryBudget::Use::kScratch) {}

OpenCall::~OpenCall() {
  reply_share_.Set(0);
  if (entry_.transport != nullptr) table_.Remove(entry_);
}

absl::Status OpenCall::Enter(const Method* method, GrantPtr grant, bool subscription) {
  entry_.transport = &transport_;
  entry_.method = method;
  entry_.caller = CallerOf(grant.get(), transport_.Peer());
  entry_.grant = std::move(grant);
  entry_.subscription = subscription;
  return table_.Add(entry_);
}

absl::Status OpenCall::Proceed() {
  reply_share_.Set(0);
  WK_RETURN_IF_ERROR(Validity());
  // A call that has done nothing yet is easy to repeat, and so is refused rather than kept waiting.
  return table_.EndWait(entry_, /*patient=*/std::exchange(begun_, true));
}

absl::Status OpenCall::Outcome(absl::Status status) const {
  if (status.ok()) return status;
  const absl::Status aborted = table_.Aborted(entry_);
  return aborted.ok() ? status : aborted;
}

absl::Status OpenCall::CheckInterruption() {
  WK_RETURN_IF_ERROR(Validity());
  return transport_.CheckInterruption();
}

absl::StatusOr<bool> OpenCall::Read(google::protobuf::Message& request, Reserve reserve) {
  if (begun_) table_.BeginWait(entry_, 0);
  const auto arrive = [&](size_t bytes) {
    WK_RETURN_IF_ERROR(Proceed());
    return reserve(bytes);
  };
  WK_ASSIGN_OR_RETURN(const bool read, transport_.Read(request, arrive));
  if (!read) WK_RETURN_IF_ERROR(Proceed());
  return read;
}

absl::Status OpenCall::Write(const google::protobuf::Message& response, bool last) {
  size_t bytes = 2 * response.ByteSizeLong();  // The message, and its copy for the network.
  if (bytes < db::Context::kLeastCountedBytes) bytes = 0;
  if (const absl::Status counted = reply_share_.Resize(bytes); !counted.ok()) {
    // The last reply may tell of a commit, so it is never refused.
    if (!last && !table_.AllowsReply(bytes)) return counted;
    reply_share_.Set(bytes);
  }
  // A short last reply goes with the status, and the wait for that begins when the handler ends.
  if (!last || bytes > 0) table_.BeginWait(entry_, bytes);
  WK_RETURN_IF_ERROR(transport_.Write(response, last));
  return last || entry_.subscription ? absl::OkStatus() : Proceed();
}

absl::Status OpenCall::Validity() const {
  return entry_.grant ? entry_.grant->Validity() : absl::OkStatus();
}

}  // namespace warpkin::server
