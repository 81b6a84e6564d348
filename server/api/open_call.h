#pragma once

#include <string>
#include <string_view>

#include "server/api/open_calls.h"

namespace warpkin::server {

// A transport whose call is in the table of open calls. It has no call slot while it reads or
// writes, and its replies count against the memory budget while they wait. Keep it until the
// transport has sent everything, so that a stall at the very end can be ended too.
class OpenCall final : public Transport {
 public:
  OpenCall(OpenCalls& table, Transport& transport);
  OpenCall(const OpenCall&) = delete;
  ~OpenCall() override;

  // Call it once, before the rest. The arguments are those of OpenCalls::Entry.
  absl::Status Enter(const Method* method, GrantPtr grant, bool subscription = false);

  // Says what the call's handler holds, and null when it has ended.
  void SetHoldings(const db::Holdings* holdings) { table_.SetHoldings(entry_, holdings); }

  // For a subscription: its last reply has been sent. An error if the table has ended the call.
  absl::Status Proceed();

  // `status`, or why the table ended the call.
  absl::Status Outcome(absl::Status status) const;

  std::string_view Authorization() const override { return transport_.Authorization(); }
  std::string Peer() const override { return transport_.Peer(); }
  std::chrono::system_clock::time_point Deadline() const override { return transport_.Deadline(); }
  absl::Status CheckInterruption() override;
  absl::StatusOr<bool> Read(google::protobuf::Message& request, Reserve reserve) override;
  absl::Status Write(const google::protobuf::Message& response, bool last) override;
  void Abort(const absl::Status& status) override { transport_.Abort(status); }
  void Disconnect() override { transport_.Disconnect(); }

 private:
  absl::Status Validity() const;

  OpenCalls& table_;
  Transport& transport_;
  OpenCalls::Entry entry_;
  db::MemoryBudget::Share reply_share_;
  bool begun_ = false;  // Whether it has been at work.
};

}  // namespace warpkin::server
