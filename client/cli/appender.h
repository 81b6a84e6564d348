#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "warpkin/client.h"

namespace warpkin::cli {

// Moves the pieces of files behind the points that their recordings already hold.
class Appender {
 public:
  // With `start`, every recording goes on from that position. `ids_given` says that the user, and
  // not a file's name, chose the ids.
  Appender(Client client, std::string collection, std::optional<int64_t> start, bool ids_given);

  absl::Status Place(RecordingPiece& piece);

  // Without times, only the position tells a second try from new points, so a failure that leaves
  // the outcome open gets it added.
  absl::Status WithRetryAdvice(const absl::Status& status) const;

 private:
  absl::StatusOr<int64_t> FirstPosition(const RecordingPiece& piece) const;

  const Client client_;
  const std::string collection_;
  const std::optional<int64_t> start_;
  const bool ids_given_;
  std::map<std::string, int64_t> ends_;
  std::optional<int64_t> retry_start_;
};

}  // namespace warpkin::cli
