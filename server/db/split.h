#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/split/splitter.h"
#include "server/db/piece.h"
#include "server/db/series_write.h"
#include "server/db/view.h"

namespace warpkin::server::db {

// Writes the windows of recordings as series: Begin, add stored recordings or pieces, and Commit.
class Split {
 public:
  // Makes the piece with this index.
  using Make = absl::FunctionRef<absl::StatusOr<Piece>(size_t)>;

  Split(Context& context, WriteTarget target, const core::SplitRule& rule);

  absl::Status Begin() { return write_.Begin(); }
  absl::Status AddStored(const View& source, const Selection& selection);

  // The pieces are kept until Commit, since a recording's step shows only in all of its times.
  absl::Status AddPieces(size_t count, Make make);

  // FAILED_PRECONDITION, with the reasons, if there is no window to write.
  absl::StatusOr<WriteResult> Commit();

  // These are known once Commit has returned OK.
  const SeriesCounts& counts() const { return write_.counts(); }
  const core::SplitReport& report() const { return report_; }
  bool has_dates() const { return has_dates_; }

 private:
  // Returns the points (start, count) of a recording.
  using Read = absl::FunctionRef<absl::StatusOr<Points>(int64_t, int)>;

  // A recording that has been sent, with its channels in the order of `channel_names`.
  struct Sent {
    core::Recording recording;
    core::ChannelNames channel_names;
  };

  absl::Status AddPiece(const Piece& piece);
  absl::Status AddRecording(const ItemInfo& recording, const core::ChannelNames& names, Read read);

  Context& context_;
  const core::SplitRule rule_;
  SeriesWrite write_;
  std::map<std::string, Sent> sent_;
  size_t sent_bytes_ = 0;
  MemoryBudget::Share sent_share_;
  core::SplitReport report_;
  size_t windows_ = 0;
  int longest_ = 0;  // Of the recordings' regular windows.
  bool has_dates_ = false;
};

}  // namespace warpkin::server::db
