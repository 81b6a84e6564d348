#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "common/status_macros.h"
#include "warpkin/client.h"

namespace warpkin::server {

// Points whose values and times follow from their positions.
inline RecordingPiece PieceOf(const std::string& id, int64_t start, int64_t end) {
  RecordingPiece piece{.id = id, .start = start};
  for (int64_t position = start; position < end; ++position) {
    piece.values.data.push_back(static_cast<double>(position * position % 1'009));
    piece.times.push_back(static_cast<double>(position) / 4);
  }
  return piece;
}

// Sends a few points for each of many sensors at a time, some of them late, under a retention. That
// fills the store's log of appends fast, so kills also meet its merging.
class Sensors {
 public:
  absl::Status Step(const Client& client) {
    std::vector<RecordingPiece> pieces;
    for (int sensor = 0; sensor < kSensors; ++sensor) {
      const int64_t start = std::max<int64_t>(acknowledged_ - 1, 0);
      pieces.push_back(Sent(std::to_string(sensor), start, acknowledged_ + kPoints));
    }
    const WriteOptions options{.create = true, .settings = {.retention = Retention{kKept}}};
    WK_RETURN_IF_ERROR(client.Append("sensors", SourceOf(std::move(pieces)), options).status());
    acknowledged_ += kPoints;
    return absl::OkStatus();
  }

  // Whether or not the tick in flight had landed, its points are there once after a retry.
  void Verify(const Client& client) {
    ASSERT_EQ(Step(client), absl::OkStatus());
    for (int sensor = 0; sensor < kSensors; ++sensor) {
      RecordingPiece held = client.ReadRecording("sensors", std::to_string(sensor)).value();
      RecordingPiece sent = Sent("", std::max<int64_t>(acknowledged_ - kKept, 0), acknowledged_);
      ASSERT_TRUE(std::isnan(held.values.data.back()));
      held.values.data.back() = sent.values.data.back() = 0;
      ASSERT_TRUE(held.start == sent.start && held.values == sent.values &&
                  held.times == sent.times)
          << sensor;
    }
  }

 private:
  static constexpr int kSensors = 20;
  static constexpr int64_t kPoints = 400;
  static constexpr int64_t kKept = 20'000;

  // The last point is a gap, which the next tick fills.
  static RecordingPiece Sent(const std::string& id, int64_t start, int64_t end) {
    RecordingPiece piece = PieceOf(id, start, end);
    piece.values.data.back() = NAN;
    return piece;
  }

  int64_t acknowledged_ = 0;
};

}  // namespace warpkin::server
