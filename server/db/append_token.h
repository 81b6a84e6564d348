#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "server/db/context.h"
#include "server/db/piece.h"
#include "server/store/store.h"

namespace warpkin::server::db {

inline constexpr size_t kMaxTokenBytes = 128;

// Tells a repeated append from a new one. Without a token every append is new.
// The calls that take a context may wait for the store, so make them outside a compute slot.
class AppendToken {
 public:
  AppendToken(std::string collection, std::string token)
      : collection_(std::move(collection)), token_(std::move(token)) {}

  bool empty() const { return token_.empty(); }
  const std::string& text() const { return token_; }
  absl::Status Validate() const;

  // Takes each of the append's pieces in turn.
  void Add(const Piece& piece);

  absl::StatusOr<bool> IsRemembered(const Context& context) const;

  // What the first append with this token did, if it is remembered. ALREADY_EXISTS if that append
  // had other pieces.
  absl::StatusOr<std::optional<AppendCounts>> FirstCounts(const Context& context) const;

  // Stores the token with the append's counts.
  absl::Status Record(const AppendCounts& counts, Transaction& transaction) const;

 private:
  std::string collection_;
  std::string token_;
  int64_t digest_ = 0;
};

}  // namespace warpkin::server::db
