#include "client/cpp/src/pieces.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "client/cpp/src/convert.h"
#include "proto/transport.h"

namespace warpkin {
namespace {

class PieceCutter {
 public:
  explicit PieceCutter(const Source<RecordingPiece>& source) : source_(source) {}

  absl::StatusOr<std::optional<RecordingPiece>> operator()() {
    if (done_ == whole_.values.length()) {
      absl::StatusOr<std::optional<RecordingPiece>> next = source_();
      if (!next.ok()) return next;
      std::optional<RecordingPiece>& piece = *next;
      if (!piece || piece->values.data.size() <= kPieceValues) return next;
      if (!IsRectangular(*piece)) {
        return absl::InvalidArgumentError(
            "a piece needs equally many values in each channel, and a time for each point or none");
      }
      whole_ = *std::move(piece);
      done_ = 0;
    }
    return Cut();
  }

 private:
  static constexpr size_t kPieceValues = transport::kChunkBytes / sizeof(double);

  RecordingPiece Cut() {
    const Values& values = whole_.values;
    const int64_t most = std::max<int64_t>(1, int64_t{kPieceValues} / values.channels);
    const int64_t count = std::min(most, values.length() - done_);
    RecordingPiece piece{
        .id = whole_.id,
        .label = std::exchange(whole_.label, {}),
        .tags = std::exchange(whole_.tags, {}),
        .values = {.channels = values.channels, .channel_names = values.channel_names},
        .clock = whole_.clock};
    piece.after_expiry = whole_.after_expiry && done_ == 0;
    if (whole_.start) piece.start = *whole_.start + done_;
    for (int channel = 0; channel < values.channels; ++channel) {
      const auto first = values.channel(channel).begin() + done_;
      piece.values.data.insert(piece.values.data.end(), first, first + count);
    }
    if (!whole_.times.empty()) {
      piece.times.assign(whole_.times.begin() + done_, whole_.times.begin() + done_ + count);
    }
    done_ += count;
    return piece;
  }

  const Source<RecordingPiece>& source_;
  RecordingPiece whole_;
  int64_t done_ = 0;
};

}  // namespace

bool IsRectangular(const RecordingPiece& piece) {
  const Values& values = piece.values;
  return values.channels > 0 && std::ssize(values.data) % values.channels == 0 &&
         (piece.times.empty() || std::ssize(piece.times) == values.length());
}

Source<RecordingPiece> InSmallPieces(const Source<RecordingPiece>& source) {
  return PieceCutter(source);
}

void EncodePiece(const RecordingPiece& piece, v1::RecordingPiece& wire) {
  wire.set_id(piece.id);
  wire.set_label(piece.label);
  if (!piece.tags.empty()) Encode(piece.tags, *wire.mutable_tags());
  if (piece.start) wire.set_start(*piece.start);
  EncodeValues(piece.values, wire);
  wire.mutable_times()->Add(piece.times.begin(), piece.times.end());
  wire.set_clock(EncodeEnum(piece.clock));
  wire.set_after_expiry(piece.after_expiry);
}

}  // namespace warpkin
