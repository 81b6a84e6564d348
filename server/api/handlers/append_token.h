#pragma once

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "server/store/store.h"
#include "warpkin/v1/recordings.pb.h"

namespace warpkin::server::handlers {

inline constexpr size_t kMaxTokenBytes = 128;

// Tells a repeated append from a new one. Without a token every append is new.
// The calls that take the store may wait for it, so make them outside a compute slot.
class AppendToken {
 public:
  explicit AppendToken(const v1::AppendRecordingsRequest& first)
      : collection_(first.collection()), receipt_{first.token()} {}

  absl::Status Validate() const;

  // Takes each of the call's messages in turn.
  void Add(const v1::AppendRecordingsRequest& request);

  absl::StatusOr<bool> IsRemembered(Store& store) const;

  // If the token is remembered, makes `response` the first reply again and sets its `repeated`.
  // ALREADY_EXISTS if that reply was to other pieces.
  absl::Status Repeat(Store& store, v1::AppendRecordingsResponse& response) const;

  // Stores the token with the counts of `response`.
  absl::Status Record(const v1::AppendRecordingsResponse& response, Transaction& transaction) const;

 private:
  std::string collection_;
  AppendReceipt receipt_;
};

}  // namespace warpkin::server::handlers
