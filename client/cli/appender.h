#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "warpkin/client.h"

namespace warpkin::cli {

struct Continuation {
  std::optional<int64_t> start;  // Where every recording goes on. Default: the server decides.
  std::string token;             // Default: a new one.
  bool ids_given = false;        // Whether the user, and not a file's name, chose the ids.
};

// Appends the pieces of files behind the points that their recordings already hold. A failure that
// leaves the outcome open says how to try again.
absl::StatusOr<AppendResult> ContinueRecordings(const Client& client, const std::string& collection,
                                                const Source<RecordingPiece>& source,
                                                const Settings& settings, const Continuation& how);

}  // namespace warpkin::cli
