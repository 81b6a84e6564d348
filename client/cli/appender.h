#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "warpkin/client.h"

namespace warpkin::cli {

// Moves the pieces of files behind the points that their recordings already hold.
class Appender {
 public:
  struct Options {
    std::optional<int64_t>
        start;  // Where every recording goes on. Default: found by its times, or its end.
    bool ids_given = false;      // Whether the user, and not a file's name, chose the ids.
    bool several_files = false;  // They may overlap, so the times that are sent must be kept.
  };

  Appender(Client client, std::string collection, Options options);

  absl::Status Place(RecordingPiece& piece);

  // Without times, only the position tells a second try from new points, so a failure that leaves
  // the outcome open gets it added.
  absl::Status WithRetryAdvice(const absl::Status& status) const;

 private:
  struct Sent {
    int64_t end = 0;
    std::vector<double> times;  // Of the positions before `end`.
  };

  absl::StatusOr<int64_t> FirstPosition(const RecordingPiece& piece) const;

  const Client client_;
  const std::string collection_;
  const Options options_;
  std::map<std::string, Sent> sent_;
  std::optional<int64_t> retry_start_;
};

}  // namespace warpkin::cli
