#include <cmath>
#include <cstring>
#include <numeric>

#include "tests/server/fixture.h"

namespace warpkin {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

class RecordingTest : public ServerTest {
 protected:
  absl::StatusOr<AppendResult> Append(int64_t start, std::vector<double> values,
                                      std::vector<double> times = {}) {
    return client().Append(
        "c", {.id = "r", .start = start, .values = {std::move(values)}, .times = std::move(times)},
        Raw());
  }

  std::vector<double> Read(const ReadOptions& options = {}) {
    return client().ReadRecording("c", "r", options).value().values.data;
  }

  std::vector<std::pair<std::string, int64_t>> Places(const Pattern& pattern,
                                                      const FindOptions& options) {
    const Matches found = client().Find("c", pattern, options).value();
    std::vector<std::pair<std::string, int64_t>> places;
    for (const Match& match : found.matches) places.emplace_back(match.id, match.start);
    return places;
  }
};

TEST_F(RecordingTest, ALongRecordingReadsBackBitForBit) {
  RecordingPiece piece{
      "r",        "ecg", {{"bed", 4.0}}, 0, {Walk(600'000, 1), 2}, std::vector<double>(300'000),
      Clock::kUtc};
  piece.values.data[77] = NAN;
  std::iota(piece.times.begin(), piece.times.end(), 1e9);
  EXPECT_EQ(client().Append("c", piece, Raw())->points, 300'000);
  Restart();
  const RecordingPiece read = client().ReadRecording("c", "r").value();
  ASSERT_EQ(read.values.data.size(), 600'000);
  EXPECT_EQ(std::memcmp(read.values.data.data(), piece.values.data.data(), 600'000 * 8), 0);
  EXPECT_TRUE(read.times == piece.times);
  EXPECT_EQ(std::tie(read.label, read.tags, read.clock),
            std::tie(piece.label, piece.tags, piece.clock));
  EXPECT_EQ(client().Append("c", piece)->unchanged, 1);
  EXPECT_EQ(client().Append("c", piece, {.replace = true})->unchanged, 1);
  EXPECT_EQ(client().GetRecording("c", "r")->last_time, 1e9 + 299'999);
}

TEST_F(RecordingTest, ARetriedAppendNeverAddsItsPointsTwice) {
  EXPECT_EQ(Append(0, {1, 2})->added, 1);
  EXPECT_EQ(Append(2, {3, 4})->extended, 1);
  EXPECT_EQ(Append(2, {3, 4})->unchanged, 1);
  EXPECT_EQ(Append(3, {4, 5})->points, 1);
  EXPECT_REFUSED(Append(3, {4, 6, 7}), kAlreadyExists, "position 4");
  EXPECT_REFUSED(Append(6, {7}), kOutOfRange, "5 points");
  EXPECT_REFUSED(Append(5, {6, INFINITY}), kInvalidArgument, "6");
  EXPECT_REFUSED(Append(5, {6}, {1}), kInvalidArgument, "times");
  EXPECT_REFUSED(Append(5, {}), kInvalidArgument, "at least one");
  Restart();
  EXPECT_THAT(Read(), ElementsAre(1, 2, 3, 4, 5));
  EXPECT_EQ(client().Append("c", {.id = "r", .values = {{1, 2}}}, {.replace = true})->replaced, 1);
  EXPECT_EQ(client().GetCollection("c")->point_count, 2);
  Restart();
  EXPECT_THAT(Read(), ElementsAre(1, 2));
}

TEST_F(RecordingTest, AWholeRecordingMustEqualTheStoredOne) {
  ASSERT_OK(Append(0, {1, 2}));
  const auto send = [&](Values values) {
    return client().Append("c", {.id = "r", .values = std::move(values)});
  };
  EXPECT_EQ(send({{1, 2}})->unchanged, 1);
  EXPECT_REFUSED(send({{1, 2, 3}}), kAlreadyExists, "2 points, not 3");
  EXPECT_REFUSED(send({{1}}), kAlreadyExists, "2 points, not 1");
  EXPECT_THAT(Read(), ElementsAre(1, 2));
}

TEST_F(RecordingTest, AnAppendThatLostARaceIsAborted) {
  ASSERT_OK(Append(0, {1}));
  int pieces = 0;
  const Source<RecordingPiece> source = [&]() -> std::optional<RecordingPiece> {
    // Enough that flow control makes the server read the first piece before the race.
    if (++pieces <= 40)
      return RecordingPiece{.id = "r", .values = {std::vector<double>(100'000, 1)}};
    EXPECT_OK(Append(1, {2}));
    return std::nullopt;
  };
  EXPECT_REFUSED(client().Append("c", source), kAborted, "try again");
  EXPECT_THAT(Read(), ElementsAre(1, 2));
}

TEST_F(RecordingTest, ReadsAndFindsByTime) {
  ASSERT_OK(Append(0, {5, 0, 5, 0, 5}, {10, 20, 30, 40, 50}));
  EXPECT_REFUSED(Append(5, {1}, {50}), kInvalidArgument, "time");
  EXPECT_THAT(Read({.times = {20, 40}}), ElementsAre(0, 5, 0));
  EXPECT_THAT(Read({.start = 3, .length = 99}), ElementsAre(0, 5));
  EXPECT_THAT(Read({.start = 5}), IsEmpty());
  EXPECT_REFUSED(client().ReadRecording("c", "r", {.start = 6}), kOutOfRange, "5 points");
  EXPECT_REFUSED(client().ReadRecording("c", "r", {.times = {2, 1}}), kInvalidArgument,
                 "time range");
  const Match match = client().Find("c", {{{5, 0}}}, {.times = {.from = 11}})->matches.at(0);
  EXPECT_EQ(std::tuple(match.start, match.end, match.start_time, match.end_time, match.clock),
            std::tuple(2, 4, 30.0, 40.0, Clock::kNumbers));
}

TEST_F(RecordingTest, MatchesDoNotOverlap) {
  ASSERT_OK(Append(0, {2, 4, 3, 2, 0, 1}));
  EXPECT_THAT(Places({{{0, 0}}}, {.k = 2}), ElementsAre(Pair("r", 4), Pair("r", 2)));
  EXPECT_THAT(Places({.id = "r", .start = 0, .length = 2}, {}), ElementsAre(Pair("r", 2)));
  EXPECT_NE(client().Find("c", {{std::vector<double>(7)}})->note, "");
  EXPECT_REFUSED(client().Find("c", {{{1, NAN}}}), kInvalidArgument, "query 0");
  EXPECT_REFUSED(client().Find("c", {.id = "r", .start = 5, .length = 2}), kOutOfRange, "6 points");
}

TEST_F(RecordingTest, AppendedPointsAreFoundAtOnce) {
  ASSERT_OK(client().Append("c",
                            SourceOf<RecordingPiece>({{.id = "s1", .values = {{9, 9}}},
                                                      {.id = "s2", .values = {{1, 9, 1, 2, 1}}},
                                                      {.id = "s1", .values = {{1, 2}}}}),
                            Raw()));
  EXPECT_THAT(Places({{{1, 2, 1}}}, {}), ElementsAre(Pair("s2", 2)));
  ASSERT_OK(client().Append("c", {.id = "s1", .start = 4, .values = {{1}}}));
  EXPECT_THAT(Places({{{1, 2, 1}}}, {.k = 2}), ElementsAre(Pair("s1", 2), Pair("s2", 2)));
  EXPECT_EQ(*client().Delete("c", {"s1"}), 1);
  EXPECT_THAT(ListIds(), ElementsAre("s2"));
}

TEST_F(RecordingTest, ManyMatchesSpanMessages) {
  ASSERT_OK(Append(0, std::vector<double>(30'000)));
  std::vector<Matches> found;
  ASSERT_OK(client().FindBatch("c", SourceOf<Pattern>({{{{0}}}, {{{0, 0}}}}), {.max_distance = 0},
                               SinkInto(found)));
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found[0].matches.size(), 30'000);
  EXPECT_EQ(found[1].matches.size(), 15'000);
  EXPECT_EQ(found[1].query, 1);
}

TEST_F(RecordingTest, CallsForTheOtherKindAreRefused) {
  ASSERT_OK(Append(0, {1}));
  ASSERT_OK(client().CreateCollection("s"));
  EXPECT_REFUSED(client().Search("c", Of({1})), kFailedPrecondition, "holds recordings");
  EXPECT_REFUSED(client().Write("c", {Make("a", {1})}), kFailedPrecondition, "holds recordings");
  EXPECT_REFUSED(client().Find("s", {{{1}}}), kFailedPrecondition, "holds series");
  EXPECT_REFUSED(client().Append("s", {.id = "r", .values = {{1}}}), kFailedPrecondition,
                 "holds series");
}

}  // namespace
}  // namespace warpkin
