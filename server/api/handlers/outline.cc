// A recording thinned for drawing.
#include "server/db/outline.h"

#include <algorithm>
#include <cmath>

#include "server/api/decode_recordings.h"
#include "server/api/encode.h"
#include "server/api/handlers/handlers.h"

namespace warpkin::server::handlers {

absl::Status Outline(Call& call, const v1::OutlineRequest& request, v1::OutlineResponse& response) {
  constexpr int kDefaultPixels = 1'000;
  WK_ASSIGN_OR_RETURN(const auto view, db::View::OfRecordings(call, request.collection()));
  WK_ASSIGN_OR_RETURN(const db::RecordingRange range, DecodeRange(request));
  const int most_pixels = db::kMaxOutlineCells / std::max(1, view.settings().channels);
  const int pixels =
      request.pixels() != 0 ? request.pixels() : std::min(kDefaultPixels, most_pixels);
  WK_ASSIGN_OR_RETURN(const auto scratch, db::ReserveOutline(view, pixels));
  WK_ASSIGN_OR_RETURN(const db::RecordingOutline outline, view.shard().Outline(range, pixels));
  Encode(outline.range.recording, *response.mutable_info());
  EncodeChannelNames(view.settings(), response);
  for (int pixel = 0; pixel < outline.pixels; ++pixel) response.add_starts(outline.StartOf(pixel));
  response.set_end(outline.range.end);
  for (const core::Extremes& pixel : outline.extremes) {
    response.add_least(pixel.has_value() ? pixel.least : NAN);
    response.add_greatest(pixel.has_value() ? pixel.greatest : NAN);
    response.add_gaps(pixel.has_gap);
  }
  if (outline.times.empty()) return absl::OkStatus();
  response.mutable_times()->Assign(outline.times.begin(), outline.times.end() - 1);
  response.set_end_time(outline.times.back());
  return absl::OkStatus();
}

}  // namespace warpkin::server::handlers
