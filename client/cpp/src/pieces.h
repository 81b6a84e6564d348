#pragma once

#include "warpkin/recording.h"
#include "warpkin/v1/recordings.pb.h"

// Sending the points of recordings.
namespace warpkin {

// The same points in pieces that each fit a message. It borrows `source`.
Source<RecordingPiece> InSmallPieces(const Source<RecordingPiece>& source);

void EncodePiece(const RecordingPiece& piece, v1::RecordingPiece& wire);

}  // namespace warpkin
