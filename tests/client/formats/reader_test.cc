// The rules for gaps and times that all formats share.
#include <algorithm>
#include <string>

#include "client/formats/parser.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/client/formats/reading.h"

namespace warpkin::formats {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

TEST(Gaps, AreRefusedWithTheirPlaceOrFilledAndCounted) {
  const std::string row = "1\tNaN\t2\t?\t\t8\tNaN\n";
  EXPECT_THAT(Read("A_TEST", row), AllOf(HasSubstr("line 1, column 2 (\"A_TEST:0\", position 0)"),
                                         HasSubstr("--missing interpolate")));
  EXPECT_EQ(Read("A_TEST", row, {.missing = Missing::kInterpolate}),
            "A_TEST:0 [1] 2 2 4 6 8 ! interpolated 3 missing values");
  EXPECT_EQ(Read("A_TEST", row, {.missing = Missing::kSkip}),
            "A_TEST:0 [1] 2 8 ! skipped 3 points with a missing value");
  EXPECT_THAT(Read("f.csv", "t,v\n0,0\n1,\n4,8\n", {.missing = Missing::kInterpolate}),
              StartsWith("f:0 0 2 8 !"));
  EXPECT_THAT(Read("a.ts", "@data\n1,?,3:4,5,6:x", {.missing = Missing::kSkip}),
              StartsWith("a:0 [x] 1 3 | 4 6 !"));
  EXPECT_THAT(Read("a.ts", "@data\n?,?:4,5:x", {.missing = Missing::kInterpolate}),
              HasSubstr("the channel has no values"));
}

TEST(Times, ThatRepeatOrAreUnevenAreNeverPassedOver) {
  const std::string table = "t,v\n0,1\n1,2\n1,4\n2,5\n";
  EXPECT_THAT(Read("f.csv", table), AllOf(HasSubstr("line 4"), HasSubstr("--repeated-times")));
  EXPECT_EQ(Read("f.csv", table, {.repeated_times = RepeatedTimes::kFirst}),
            "f:0 1 2 5 ! merged 1 repeated time");
  EXPECT_THAT(Read("f.csv", table, {.repeated_times = RepeatedTimes::kLast}),
              StartsWith("f:0 1 4 5 !"));
  EXPECT_THAT(Read("f.csv", table, {.repeated_times = RepeatedTimes::kMean}),
              StartsWith("f:0 1 3 5 !"));
  EXPECT_THAT(Read("f.csv", "t,v\n0,1\n1,2\n4,5\n"),
              StartsWith("f:0 1 2 5 ! uneven times in 1 series (\"f:0\" has steps from 1 to 3)"));
  EXPECT_EQ(Read("f.csv", "t,v\n0.1,1\n0.2,2\n0.3,5\n"), "f:0 1 2 5");
}

TEST(Recordings, KeepGapsAndDropPadding) {
  EXPECT_EQ(ReadRecordings("f.txt", "1\nNaN\n3\nNaN\n"),
            "f:0 1 _ 3 from 0 ! kept gaps of 1 missing value");
  EXPECT_THAT(ReadRecordings("f.csv", "t,v\n0,1\n2,2\n8,5\n", {.time_step = TimeStep{2}}),
              StartsWith("f:0 1 2 _ _ 5 from 0 @0 @2 @4 @6 @8 ! kept gaps of 2"));
  EXPECT_THAT(ReadRecordings("f.csv", "t,v\n0,1\n2,2\n", {.time_step = TimeStep{1e-12}}),
              HasSubstr("would insert"));
  EXPECT_THAT(ReadRecordings("f.txt", "1\nNaN\n3\n", {.missing = Missing::kInterpolate}),
              StartsWith("f:0 1 2 3 from 0"));
  EXPECT_THAT(ReadRecordings("a.jsonl", "{\"id\":1,\"values\":[1]}\n{\"id\":1,\"values\":[2]}"),
              HasSubstr("a second recording"));
}

TEST(Recordings, TakeARowOfEmptyCellsForAGap) {
  const FileOptions channels = {.layout = Layout::kChannels};
  EXPECT_THAT(ReadRecordings("f.csv", "x,y\n1,5\n,\n\n3,7\n,\n", channels),
              StartsWith("f:0 <x> <y> 1 _ 3 | 5 _ 7 from 0 !"));
  EXPECT_THAT(ReadRecordings("f.csv", "v\n1\n2\n\n\n5\n"), StartsWith("f:0 1 2 _ _ 5 from 0 !"));
  for (const char* spaced : {"v\n\n1\n\n2\n\n3\n", "v\r\r\n1\r\r\n2\r\r\n3\r\r\n"}) {
    EXPECT_EQ(ReadRecordings("f.csv", spaced), "f:0 1 2 3 from 0");
  }
  EXPECT_EQ(ReadRecordings("f.csv", "t,v\n0,1\n,\n1,2\n"), "f:0 1 2 from 0 @0 @1");
  EXPECT_THAT(Read("f.csv", "v\n1\n2\n\n4\n", {.missing = Missing::kInterpolate}),
              StartsWith("f:0 1 2 3 4 !"));
}

TEST(Recordings, AreAppendedWithoutTagsThatAreNotNamedSo) {
  const FileOptions append{.append = true};
  EXPECT_THAT(ReadRecordings("f.csv", "id,batch,tag:k,t0,t1,t2\na,7,x,1,2,3\n", append),
              testing::StartsWith("a {k='x'} 1 2 3 from 0"));
  EXPECT_EQ(ReadRecordings("f.tsf", "@attribute batch numeric\n@data\n7:1,2\n", append),
            "f:0 1 2 from 0");
}

TEST(Recordings, RefuseTimesThatGoBack) {
  const std::string table = "t,v\n0,1\n2,3\n1,2\n";
  EXPECT_THAT(ReadRecordings("f.csv", table),
              AllOf(HasSubstr("line 4"), HasSubstr("--sort-times")));
  EXPECT_THAT(ReadRecordings("f.csv", table, {.sort_times = true}),
              StartsWith("f:0 1 2 3 from 0 @0 @1 @2 ! put"));
}

TEST(Recordings, PassOverAnEmptyColumnAtAnySize) {
  for (const size_t rows : {size_t{9}, kPieceValues}) {
    std::string table = "time,a,b\n";
    for (size_t t = 0; t < rows; ++t) table += std::to_string(t) + ",1,\n";
    const auto contents = ReadAll<RecordingPiece>(Input::FromBytes("f.csv", table));
    ASSERT_TRUE(contents.ok()) << contents.status();
    EXPECT_EQ(contents->summary.series, 1);
    EXPECT_THAT(Warnings(contents->summary), testing::ElementsAre("no values in \"b\""));
  }
}

TEST(Recordings, ComeInPiecesThatKeepAGapAcrossTheirEnds) {
  constexpr auto kPiece = static_cast<int64_t>(kPieceValues);
  const auto present = [](int64_t t) { return t < kPiece - 3 || t == 2 * kPiece + 5; };
  std::string table = "t,v\n";
  for (int64_t t = 0; t < 2 * kPiece + 9; ++t)
    table += std::to_string(t) + (present(t) ? ",1\n" : ",\n");
  const auto contents = ReadAll<RecordingPiece>(Input::FromBytes("f.csv", table));
  ASSERT_TRUE(contents.ok()) << contents.status();
  int64_t t = 0;
  for (const RecordingPiece& piece : contents->items) {
    ASSERT_EQ(piece.start, t);
    ASSERT_LE(piece.values.length(), kPiece);
    ASSERT_EQ(piece.times.size(), piece.values.data.size());
    for (size_t i = 0; i < piece.times.size(); ++i, ++t) {
      ASSERT_TRUE(piece.times[i] == static_cast<double>(t) &&
                  std::isnan(piece.values.data[i]) != present(t))
          << t;
    }
  }
  EXPECT_EQ(t, 2 * kPiece + 6);
  EXPECT_EQ(contents->summary.padding, 3);
  EXPECT_EQ(contents->summary.gaps, kPiece + 8);
}

}  // namespace
}  // namespace warpkin::formats
