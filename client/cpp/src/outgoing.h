#pragma once

#include <grpcpp/support/sync_stream.h>

#include <utility>

#include "absl/status/statusor.h"
#include "client/cpp/src/text.h"

namespace warpkin {

// The requests of one stream. `fill(request)` adds the next items to a request and returns whether
// more may follow.
template <class Request, class Fill>
class Outgoing {
 public:
  // Fills `first`, which holds the fields that only the first message has.
  Outgoing(Request first, Fill fill) : request_(std::move(first)), fill_(std::move(fill)) {
    FillNext();
  }

  // This side's error. If the server ends the call early, the stream's Finish says why.
  const absl::Status& status() const { return status_; }

  const Request& waiting() const { return request_; }

  // Whether the waiting message was emptied, since the server could not have parsed it.
  bool dropped() const { return dropped_; }

  // Sends the waiting message. Unless this returns true, the stream is closed for writing.
  template <class Stream>
  bool Send(Stream& stream) {
    if (!more_) {
      stream.WriteLast(request_, grpc::WriteOptions());
      return false;
    }
    if (stream.Write(request_)) return true;
    stream.WritesDone();
    return false;
  }

  template <class Stream>
  void SendRest(Stream& stream) {
    do {
      request_.Clear();
      FillNext();
    } while (Send(stream));
  }

 private:
  void FillNext() {
    const absl::StatusOr<bool> filled = fill_(request_);
    status_ = ValidateText(request_);
    dropped_ = !status_.ok();
    if (dropped_) request_.Clear();
    status_.Update(filled.status());
    more_ = status_.ok() && *filled;
  }

  Request request_;
  Fill fill_;
  absl::Status status_;
  bool more_ = false;
  bool dropped_ = false;
};

}  // namespace warpkin
