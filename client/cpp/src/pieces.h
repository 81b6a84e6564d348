#pragma once

#include "warpkin/recording.h"
#include "warpkin/v1/recordings.pb.h"

// Sending the points of recordings.
namespace warpkin {

// Whether it has equally many values in each channel, and a time for each point or none.
bool IsRectangular(const RecordingPiece& piece);

// The same points in pieces that each fit a message. It borrows `source`.
Source<RecordingPiece> InSmallPieces(const Source<RecordingPiece>& source);

void EncodePiece(const RecordingPiece& piece, v1::RecordingPiece& wire);

}  // namespace warpkin
