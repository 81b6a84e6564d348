#pragma once

// The table `pieces`. Every change of a recording adds at least one piece, if only an empty one, so
// the last in the order of (stop, first) says which positions the recording holds.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/series/recording.h"
#include "server/store/cluster_types.h"
#include "server/store/postgres/connection.h"
#include "server/store/shared_store.h"

namespace warpkin::server::postgres {

inline constexpr char kPieceColumns[] =
    "id, generation, start, stop, first, fills, channels, time_before, last_time, points, times,"
    " checksum";

// A time as an integer of the same order, and back.
int64_t EncodeTime(double time);
double DecodeTime(int64_t code);

// A row of `pieces`, which it borrows.
struct Piece {
  static absl::StatusOr<Piece> In(const Row& row);

  core::Values ReadValues() const;
  // DATA_LOSS unless its points follow the recording's last.
  absl::Status AppendTo(core::Recording& recording) const;

  std::string_view id;
  int64_t generation = 0;
  core::PositionRange range;
  int64_t first = 0;   // The points before this position had expired when it was written.
  bool fills = false;  // Whether its values go into gaps of earlier pieces. It then has no times.
  int channels = 1;
  double time_before = 0;
  double last_time = 0;
  std::string_view points;
  std::string_view times;
};

// Points of a recording that are to become pieces.
struct NewPieces {
  core::Recording recording;
  VersionId version;
  int64_t generation = 0;
  core::PositionRange range;
  int64_t first = 0;
  bool fills = false;
};

absl::Status WritePieces(Connection& connection, std::vector<NewPieces> all);

// Adds pieces to a recording. Those that do not fill gaps must come in order.
class RecordingBuilder {
 public:
  explicit RecordingBuilder(core::Recording start)
      : recording_(std::move(start)), first_(recording_.first()) {}

  absl::Status Add(const Piece& piece);

  // DATA_LOSS if a point from the position `needed` on is missing and has not expired.
  absl::StatusOr<core::RecordingPtr> Finish(int64_t needed = 0) &&;

 private:
  core::Recording recording_;
  int64_t first_;
  std::vector<std::pair<int64_t, core::Values>> fills_;
};

// `like` without points, as if all before `position` had expired, the last of them at `time`.
core::Recording EmptyAt(const core::Recording& like, int64_t position, double time);

// Asks for a recording's points from the position `from` on, or from a little earlier.
struct WantedPoints {
  core::Recording empty;
  int64_t generation = 0;
  int64_t from = 0;
};

// The recordings as they are at `sequence`, in the same order. `admit` may be empty.
absl::StatusOr<std::vector<core::RecordingPtr>> ReadPoints(Connection& connection,
                                                           std::span<const WantedPoints> wanted,
                                                           int64_t sequence,
                                                           const AdmitBytes& admit);

}  // namespace warpkin::server::postgres
