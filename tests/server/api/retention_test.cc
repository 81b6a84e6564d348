// Live recordings: ticks of many sensors, late points, retention and trimming.
#include <cmath>

#include "tests/server/fixture.h"

namespace warpkin {
namespace {

using testing::ElementsAre;

// The points from `start` up to `end`, each with its position as its value and ten times that as
// its time.
RecordingPiece Points(std::string id, int start, int end, Clock clock = Clock::kNumbers) {
  RecordingPiece piece{.id = std::move(id), .clock = clock};
  for (int position = start; position < end; ++position) {
    piece.values.data.push_back(position);
    if (clock != Clock::kNone) piece.times.push_back(10.0 * position);
  }
  return piece;
}

RecordingPiece At(int64_t start, RecordingPiece piece) {
  piece.start = start;
  return piece;
}

class RetentionTest : public ServerTest {
 protected:
  void Create(const Retention& retention) {
    ASSERT_OK(
        client().CreateCollection("c", {.retention = retention}, CollectionKind::kRecordings));
  }

  absl::StatusOr<AppendResult> Append(std::vector<RecordingPiece> pieces) {
    return client().AppendAtEnd("c", SourceOf(std::move(pieces)), {.create = true});
  }

  absl::StatusOr<RecordingPiece> Read(const ReadOptions& range = {}) {
    return client().ReadRecording("c", "r", range);
  }

  int64_t FirstOf(const char* id) { return client().GetRecording("c", id).value().first_position; }
};

TEST_F(RetentionTest, KeepsTheLastPointsAtTheirPositionsOverARestart) {
  Create({.points = 3});
  for (int tick = 0; tick < 10; ++tick) {
    ASSERT_OK(Append({Points("r", tick, tick + 1), Points("s", tick, tick + 1)}));
  }
  Restart();
  ASSERT_OK(Append({Points("r", 10, 11)}));
  EXPECT_EQ(Read().value().start, 8);
  EXPECT_THAT(Read().value().values.data, ElementsAre(8, 9, 10));
  const Collection info = client().GetCollection("c").value();
  EXPECT_EQ(info.point_count, 6);
  EXPECT_EQ(info.expired_point_count, 15);
  EXPECT_THAT(info.settings.description, testing::EndsWith("retention 3 points"));
  EXPECT_EQ(client().Find("c", {.id = "r", .start = 8, .length = 3}).value().matches[0].start, 7);
}

TEST_F(RetentionTest, RefusesRangesThatHaveExpired) {
  Create({.time = 30});
  ASSERT_OK(Append({Points("r", 0, 10)}));
  EXPECT_THAT(Read({.start = 6}).value().values.data, ElementsAre(6, 7, 8, 9));
  EXPECT_THAT(Read({.times = {.from = 51, .to = 60}}).value().values.data, ElementsAre(6));
  EXPECT_THAT(Read({.times = {.to = 60}}).value().values.data, ElementsAre(6));
  EXPECT_REFUSED(Read({.start = 5}), kOutOfRange, "expired");
  EXPECT_REFUSED(Read({.length = 8}), kOutOfRange, "expired");
  EXPECT_REFUSED(Read({.times = {.from = 50}}), kOutOfRange, "expired");
  EXPECT_REFUSED(Read({.times = {.to = 50}}), kOutOfRange, "expired");
  EXPECT_REFUSED(client().Find("c", {.id = "r", .length = 3}), kOutOfRange, "expired");
}

TEST_F(RetentionTest, ARetryOverExpiredPointsNeitherFailsNorDoubles) {
  Create({.points = 3});
  const RecordingPiece whole = Points("r", 0, 10);
  ASSERT_EQ(client().Append("c", whole).value().points, 10);
  EXPECT_EQ(client().Append("c", whole).value().unchanged, 1);
  EXPECT_EQ(client().Append("c", whole, {.replace = true}).value().unchanged, 1);
  EXPECT_EQ(client().Append("c", At(2, Points("r", 2, 4))).value().unchanged, 1);
  EXPECT_EQ(Append({Points("r", 0, 12)}).value().points, 2);
  EXPECT_REFUSED(client().Append("c", At(0, Points("r", 12, 13))), kAlreadyExists, "position 0");
  EXPECT_THAT(Read().value().values.data, ElementsAre(9, 10, 11));
}

TEST_F(RetentionTest, AWrongTimeAndASilentSensorCostNoPoints) {
  Create({.seconds = 30});
  ASSERT_OK(Append({Points("r", 0, 4, Clock::kUtc), Points("silent", 0, 4, Clock::kUtc),
                    Points("live", 0, 4, Clock::kUtc)}));
  ASSERT_OK(
      Append({{.id = "r", .values = {{1}}, .times = {4e9}}, Points("live", 4, 99, Clock::kUtc)}));
  EXPECT_EQ(FirstOf("r"), 0);
  EXPECT_EQ(FirstOf("silent"), 0);
  EXPECT_EQ(FirstOf("live"), 95);
  EXPECT_REFUSED(Append({Points("numbers", 0, 1)}), kFailedPrecondition, "unknown unit");
  EXPECT_REFUSED(Append({Points("none", 0, 1, Clock::kNone)}), kFailedPrecondition, "no times");
}

TEST_F(RetentionTest, AnUpdateAppliesAtOnceOrNotAtAll) {
  ASSERT_OK(Append({Points("r", 0, 10), Points("untimed", 0, 10, Clock::kNone)}));
  EXPECT_REFUSED(client().UpdateSettings("c", {.retention = Retention{.time = 5}}),
                 kFailedPrecondition, "untimed");
  EXPECT_REFUSED(client().UpdateSettings("c", {.retention = Retention{.points = -1}}),
                 kInvalidArgument, "-1");
  EXPECT_EQ(FirstOf("r"), 0);
  EXPECT_EQ(client().UpdateSettings("c", {.retention = Retention{.points = 4}}).value().point_count,
            8);
  EXPECT_REFUSED(
      client().Append("c", Points("new", 0, 1), {.settings = {.retention = Retention{5}}}),
      kFailedPrecondition, "has retention 4 points");
  ASSERT_OK(client().UpdateCollection("c", {.window = "3"}));
  Restart();
  EXPECT_EQ(client().GetCollection("c").value().settings.retention, Retention{.points = 4});
  ASSERT_OK(client().UpdateSettings("c", {.retention = Retention()}));
  EXPECT_EQ(Append({Points("r", 10, 20)}).value().collection.point_count, 18);
  EXPECT_REFUSED(client().CreateCollection("series", {.retention = Retention{5}}), kInvalidArgument,
                 "only recordings");
}

TEST_F(RetentionTest, TrimsByIdOrFilterBeforeAPositionOrATime) {
  RecordingPiece labelled = Points("s", 0, 10);
  labelled.label = "old";
  ASSERT_OK(Append({Points("r", 0, 10), labelled}));
  using Ids = std::vector<std::string>;
  const auto trim = [&](const TrimOptions& options) { return client().Trim("c", options); };
  EXPECT_REFUSED(trim({}), kInvalidArgument, "either");
  EXPECT_REFUSED(trim({.before_position = 5, .ids = Ids{"r", "t"}}), kNotFound, "\"t\"");
  EXPECT_REFUSED(trim({.before_time = 5, .clock = Clock::kUtc}), kFailedPrecondition,
                 "unknown unit");
  EXPECT_EQ(trim({.before_position = 5, .ids = Ids()}).value().points, 0);
  EXPECT_EQ(trim({.before_position = 2, .ids = Ids{"r", "r"}}).value().points, 2);
  EXPECT_EQ(trim({.before_time = 35, .filter = {Filter::LabelIn{{"old"}}}}).value().points, 4);
  EXPECT_EQ(trim({.before_position = 99}).value().points, 14);
  Restart();
  EXPECT_THAT(Read().value().values.data, ElementsAre());
  EXPECT_EQ(Append({Points("r", 8, 11)}).value().points, 1);
  EXPECT_EQ(Read().value().start, 10);
}

TEST_F(RetentionTest, WhatIsReadMakesTheSameRecordingElsewhere) {
  Create({.points = 3});
  ASSERT_OK(Append({Points("r", 0, 10)}));
  ASSERT_OK(client().Append("copy", Read().value(), {.create = true}));
  EXPECT_EQ(client().ReadRecording("copy", "r").value().start, 7);
  EXPECT_REFUSED(client().Append("copy", At(7, Points("s", 7, 9))), kOutOfRange,
                 "cannot start at 7");
}

TEST_F(RetentionTest, ALatePointFillsAGapAndNothingElse) {
  RecordingPiece holed = Points("r", 0, 5);
  holed.values.data[1] = holed.values.data[3] = NAN;
  ASSERT_OK(Append({holed}));
  EXPECT_REFUSED(client().Append("c", Points("r", 0, 5)), kAlreadyExists, "position 1");
  EXPECT_REFUSED(Append({{.id = "r", .values = {{INFINITY}}, .times = {10}}}), kInvalidArgument,
                 "infinity");
  EXPECT_EQ(Append({Points("r", 1, 2)}).value().extended, 1);
  EXPECT_EQ(client().Append("c", At(2, Points("r", 2, 6))).value().points, 1);
  EXPECT_EQ(Append({holed}).value().unchanged, 1);
  EXPECT_REFUSED(Append({{.id = "r", .values = {{7}}, .times = {10}}}), kAlreadyExists,
                 "position 1");
  Restart();
  EXPECT_THAT(Read().value().values.data, ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST_F(RetentionTest, OnePieceForManyRecordingsKeepsEachOnesChannelsAndTimes) {
  const auto piece = [](const char* id, std::vector<double> values, double time,
                        std::vector<std::string> names) {
    return RecordingPiece{
        .id = id, .values = {std::move(values), 2, std::move(names)}, .times = {time}};
  };
  ASSERT_OK(Append({piece("q", {1, 2}, 5, {"x", "y"}), piece("r", {3, 4}, 6, {"x", "y"})}));
  ASSERT_OK(Append({piece("r", {6, 5}, 7, {"y", "x"}), piece("q", {0, 0}, 9, {"y", "x"}),
                    piece("r", {8, 7}, 8, {"y", "x"})}));
  EXPECT_THAT(Read().value().values.data, ElementsAre(3, 5, 7, 4, 6, 8));
  EXPECT_THAT(Read().value().times, ElementsAre(6, 7, 8));
  EXPECT_REFUSED(Append({Points("a", 0, 1), Points("", 0, 1)}), kInvalidArgument, "id");
}

}  // namespace
}  // namespace warpkin
