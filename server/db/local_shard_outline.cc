#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "server/db/local_shard.h"
#include "server/db/outline.h"

namespace warpkin::server::db {

absl::StatusOr<RecordingOutline> LocalShard::Outline(const RecordingRange& range, int pixels) {
  WK_ASSIGN_OR_RETURN(LocatedRange located, Locate(range));
  const core::RecordingPtr recording = version_->recordings().Find(range.id);
  const int most_pixels = kMaxOutlineCells / recording->channels();
  if (pixels < 1 || pixels > most_pixels) {
    return absl::InvalidArgumentError(absl::StrCat("`pixels` must be from 1 to ", most_pixels,
                                                   " for this recording, not ", pixels));
  }
  RecordingOutline outline(std::move(located), pixels);
  WK_RETURN_IF_ERROR(context_.Compute([&](core::Job& job) {
    for (int channel = 0; channel < recording->channels(); ++channel) {
      for (int pixel = 0; pixel < outline.pixels; ++pixel) {
        WK_RETURN_IF_ERROR(job.Poll());
        const core::PositionRange points{outline.StartOf(pixel), outline.StartOf(pixel + 1)};
        outline.extremes.push_back(recording->ExtremesOf(channel, points));
      }
    }
    return absl::OkStatus();
  }));
  if (recording->clock() == core::Clock::kNone || outline.pixels == 0) return outline;
  for (int pixel = 0; pixel < outline.pixels; ++pixel) {
    outline.times.push_back(recording->TimeAt(outline.StartOf(pixel)));
  }
  outline.times.push_back(recording->TimeAt(outline.range.end - 1));
  return outline;
}

}  // namespace warpkin::server::db
