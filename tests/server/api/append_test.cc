// Appends at the end, and their tokens.
#include <atomic>
#include <thread>

#include "tests/server/fixture.h"

namespace warpkin {
namespace {

using testing::ElementsAre;

RecordingPiece Piece(std::vector<double> values, std::vector<double> times = {}) {
  return {.id = "r", .values = {std::move(values)}, .times = std::move(times)};
}

class AppendTest : public ServerTest {
 protected:
  absl::StatusOr<AppendResult> Append(std::vector<RecordingPiece> pieces, std::string token = "") {
    return client().AppendAtEnd("c", SourceOf(std::move(pieces)),
                                {.create = true, .token = std::move(token)});
  }

  std::vector<double> Read() { return client().ReadRecording("c", "r").value().values.data; }

  static void OnEachThread(const std::function<void()>& work) {
    std::vector<std::jthread> threads(kThreads);
    for (std::jthread& thread : threads) thread = std::jthread(work);
  }

  static constexpr int kThreads = 8;
  static constexpr int kAppends = 50;
};

TEST_F(AppendTest, ManyThreadsAppendingEqualValuesLoseNone) {
  OnEachThread([&] {
    for (int i = 0; i < kAppends; ++i) EXPECT_OK(Append({Piece({1})}));
  });
  Restart();
  EXPECT_EQ(Read().size(), kThreads * kAppends);
}

TEST_F(AppendTest, ManyThreadsWithTheSameTokensStoreEachOnce) {
  std::atomic<int> firsts = 0;
  OnEachThread([&] {
    for (int i = 0; i < kAppends; ++i) {
      if (!Append({Piece({1})}, std::to_string(i)).value().repeated) ++firsts;
    }
  });
  EXPECT_EQ(firsts, kAppends);
  EXPECT_EQ(Read().size(), kAppends);
}

TEST_F(AppendTest, ATokenOutlastsARestartButNotItsCollection) {
  ASSERT_OK(Append({Piece({1, 2})}, "first"));
  ASSERT_OK(Append({Piece({3})}));
  Restart();
  const AppendResult again = Append({Piece({1, 2})}, "first").value();
  EXPECT_EQ(std::tuple(again.repeated, again.added, again.points), std::tuple(true, 1, 2));
  EXPECT_REFUSED(Append({Piece({1, 3})}, "first"), kAlreadyExists, "token of its own");
  EXPECT_REFUSED(Append({Piece({1})}, std::string(129, 'x')), kInvalidArgument, "128");
  EXPECT_THAT(Read(), ElementsAre(1, 2, 3));
  ASSERT_OK(client().DropCollection("c"));
  EXPECT_FALSE(Append({Piece({1, 2})}, "first")->repeated);
}

TEST_F(AppendTest, ARefusedAppendLeavesItsTokenFree) {
  EXPECT_REFUSED(Append({Piece({1}), Piece({INFINITY})}, "t"), kInvalidArgument, "position 1");
  EXPECT_EQ(Append({Piece({1})}, "t")->points, 1);
}

TEST_F(AppendTest, TimedPointsGoByTheirTimes) {
  EXPECT_EQ(Append({Piece({1, 2, 3}, {10, 20, 30}), Piece({2, 3, 4}, {20, 30, 40})})->points, 4);
  EXPECT_EQ(Append({Piece({1, 3}, {10, 30})})->unchanged, 1);
  EXPECT_EQ(Append({Piece({2, 5}, {20, 50})})->points, 1);
  EXPECT_REFUSED(Append({Piece({5, 6}, {45, 60})}), kInvalidArgument,
                 "ends at 50 and has no point at the earlier time 45");
  EXPECT_REFUSED(Append({Piece({4, 9}, {40, 50})}), kAlreadyExists, "at the time 50");
  EXPECT_REFUSED(Append({Piece({6, 7}, {70, 60})}), kInvalidArgument, "does not follow");
  EXPECT_REFUSED(Append({Piece({6}, {NAN})}), kInvalidArgument, "no finite time");
  EXPECT_REFUSED(Append({Piece({6})}), kInvalidArgument, "times");
  EXPECT_THAT(Read(), ElementsAre(1, 2, 3, 4, 5));
}

TEST_F(AppendTest, ALargePieceWithAStartStaysThere) {
  RecordingPiece piece = Piece(Walk(300'000, 1));
  piece.start = 0;
  EXPECT_EQ(Append({piece})->points, 300'000);
  EXPECT_EQ(Append({piece})->points, 0);
}

TEST_F(AppendTest, WaitingPointsCountOnceAndARepeatNeedsNoRoom) {
  config.memory_budget = size_t{16} << 20;
  Restart();
  const RecordingPiece piece = Piece(std::vector<double>(1'500'000));
  ASSERT_OK(Append({piece}, "t"));
  EXPECT_REFUSED(Append({piece}), kResourceExhausted, "memory budget");
  EXPECT_TRUE(Append({piece}, "t").value().repeated);
}

TEST_F(AppendTest, AnUnknownOutcomeNamesTheToken) {
  Stop();
  EXPECT_REFUSED(Append({Piece({1})}), kUnavailable, "with the token ");
}

TEST_F(AppendTest, DatesCannotSelectAmongPlainNumbers) {
  ASSERT_OK(Append({Piece({1, 2}, {10, 20})}));
  const TimeRange dates{.from = 15, .clock = Clock::kUtc};
  EXPECT_REFUSED(client().ReadRecording("c", "r", {.times = dates}), kFailedPrecondition,
                 "unknown unit");
  EXPECT_REFUSED(client().Find("c", {{{1}}}, {.times = dates}), kFailedPrecondition,
                 "unknown unit");
  ASSERT_OK(Append({{.id = "u", .values = {{1, 2}}, .times = {10, 20}, .clock = Clock::kUtc}}));
  EXPECT_THAT(client().ReadRecording("c", "u", {.times = dates})->times, ElementsAre(20));
}

}  // namespace
}  // namespace warpkin
