// .npy, .ts, .tsf, ARFF and JSON Lines.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <string>

#include "client/formats/parser.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/client/formats/reading.h"

namespace warpkin::formats {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::string ReadThroughPipe(const std::string& bytes) {
  std::array<int, 2> ends{};
  EXPECT_EQ(pipe(ends.data()), 0);
  EXPECT_EQ(write(ends[1], bytes.data(), bytes.size()), std::ssize(bytes));
  close(ends[1]);
  auto contents = ReadAll<Series>(Input::Open("/dev/fd/" + std::to_string(ends[0])));
  close(ends[0]);
  if (contents.ok()) {
    for (Series& series : contents->items) series.id = "p";
  }
  return Spell(contents);
}

TEST(Npy, ReadsEveryRealTypeInEitherByteOrder) {
  for (const std::string order : {"<", ">"}) {
    const auto read = [&]<typename T>(const std::string& type, const std::vector<T>& items) {
      return Read("a.npy", Npy(order + type, "(2,)", items));
    };
    EXPECT_EQ(read("f8", std::vector{0.1, -2.0}), "a:0 0.1 -2");
    EXPECT_EQ(read("f4", std::vector{0.5F, -2.0F}), "a:0 0.5 -2");
    EXPECT_EQ(read("f2", std::vector<uint16_t>{0xc100, 0x0001}), "a:0 -2.5 5.960464477539063e-08");
    EXPECT_EQ(read("i1", std::vector<int8_t>{-128, 1}), "a:0 -128 1");
    EXPECT_EQ(read("i2", std::vector<int16_t>{-300, 1}), "a:0 -300 1");
    EXPECT_EQ(read("i4", std::vector<int32_t>{-70000, 1}), "a:0 -70000 1");
    EXPECT_EQ(read("i8", std::vector<int64_t>{-5000000000, 1}), "a:0 -5000000000 1");
    EXPECT_EQ(read("u1", std::vector<uint8_t>{255, 1}), "a:0 255 1");
    EXPECT_EQ(read("u2", std::vector<uint16_t>{65535, 1}), "a:0 65535 1");
    EXPECT_EQ(read("u4", std::vector<uint32_t>{4000000000, 1}), "a:0 4000000000 1");
    EXPECT_EQ(read("u8", std::vector<uint64_t>{uint64_t{1} << 63, 1}), "a:0 9223372036854775808 1");
    EXPECT_EQ(read("b1", std::vector<uint8_t>{0, 1}), "a:0 0 1");
  }
}

TEST(Npy, ReadsAxesInEitherOrderFromFilesAndPipes) {
  const std::vector<double> items = {1, 2, 3, 4, 5, 6, 7, 8};
  EXPECT_EQ(Read("a.npy", Npy("<f8", "(2, 4)", items)), "a:0 1 2 3 4; a:1 5 6 7 8");
  EXPECT_EQ(Read("a.npy", Npy("<f8", "(2, 4)", items, true)), "a:0 1 3 5 7; a:1 2 4 6 8");
  EXPECT_EQ(ReadThroughPipe(Npy("<f8", "(2, 2, 2)", items)), "p 1 2 | 3 4; p 5 6 | 7 8");
  EXPECT_EQ(ReadThroughPipe(Npy("<f8", "(2, 2, 2)", items, true)), "p 1 5 | 3 7; p 2 6 | 4 8");
  EXPECT_EQ(Read("a.npy", Npy("<f8", "(4, 2)", items), {.layout = Layout::kColumns}),
            "a:0 1 3 5 7; a:1 2 4 6 8");
  EXPECT_EQ(Read("a.npy", Npy("<f8", "(1, 4, 2)", items), {.layout = Layout::kChannels}),
            "a:0 1 3 5 7 | 2 4 6 8");
}

TEST(Npy, AsksWhereTimeRunsIfTheLastAxisIsShort) {
  const std::vector<double> items = {1, 2, 3, 4, 5, 6, 7, 8, 9, 0};
  EXPECT_THAT(Read("a.npy", Npy("<f8", "(1, 5, 2)", items)), HasSubstr("--layout channels"));
  EXPECT_EQ(Read("a.npy", Npy("<f8", "(1, 5, 2)", items), {.layout = Layout::kRows}),
            "a:0 1 2 | 3 4 | 5 6 | 7 8 | 9 0");
  EXPECT_THAT(Read("a.npy", Npy("<f8", "(10, 1)", items)), HasSubstr("--layout columns"));
}

TEST(Npy, PutsEachValueOfALargeArrayInItsPlace) {
  constexpr int kSeries = 2;
  constexpr int kChannels = 3;
  constexpr int kLength = 50'000;
  std::vector<int32_t> items(size_t{kSeries} * kChannels * kLength);
  std::iota(items.begin(), items.end(), 0);
  for (const bool fortran : {false, true}) {
    const std::string bytes = Npy("<i4", "(2, 3, 50000)", items, fortran);
    const auto contents = ReadAll<RecordingPiece>(Input::FromBytes("a.npy", bytes));
    ASSERT_TRUE(contents.ok()) << contents.status();
    EXPECT_GT(contents->items.size(), kSeries);
    size_t right = 0;
    for (const RecordingPiece& piece : contents->items) {
      const int64_t s = piece.id == "a:1" ? 1 : 0;
      for (int64_t i = 0; const double value : piece.values.data) {
        const int64_t c = i / piece.values.length();
        const int64_t t = *piece.start + i++ % piece.values.length();
        const int64_t index =
            fortran ? (t * kChannels + c) * kSeries + s : (s * kChannels + c) * kLength + t;
        right += value == static_cast<double>(index) ? 1 : 0;
      }
    }
    EXPECT_EQ(right, items.size());
  }
}

TEST(Npy, RefusesWhatIsNoWholeArrayOfNumbers) {
  const std::vector<double> two = {1, 2};
  EXPECT_THAT(Read("a.npy", Npy("|O", "(2,)", two)), HasSubstr("pickled"));
  EXPECT_THAT(Read("a.npy", Npy("<c16", "(1,)", two)), HasSubstr("real numbers"));
  EXPECT_THAT(Read("a.npy", Npy("<f8", "(1, 1, 1, 2)", two)), HasSubstr("one to three axes"));
  EXPECT_THAT(Read("a.npy", Npy("<f8", "(0, 2)", two)), HasSubstr("holds no values"));
  EXPECT_THAT(Read("a.npy", Npy("<f8", "(1,)", two)), HasSubstr("goes on after"));
  EXPECT_THAT(Read("a.npy", Npy("<f8", "(9999999999, 9999999999)", two)), HasSubstr("impossible"));
  EXPECT_THAT(ReadRecordings("a.npy", Npy("<f8", "(999999999,)", two)), HasSubstr("is truncated"));
  EXPECT_THAT(ReadThroughPipe(Npy("<f8", "(99999999999, 2)", two)), HasSubstr("is truncated"));
  EXPECT_THAT(Read("a.npy", Npy("<f8", "(2,)", std::vector{1.0, HUGE_VAL})),
              HasSubstr("(\"a:0\", position 1): expected a finite"));
  EXPECT_THAT(Read("a.npy", Npy("|u1", "(100001,)", std::vector<uint8_t>(100'001))),
              HasSubstr("--recording"));
  const std::string whole = Npy("<f8", "(2,)", two);
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT(Read("a.npy", whole.substr(0, size)), StartsWith("refused: a.npy"));
  }
}

TEST(Ts, ReadsChannelsLabelsAndTimestamps) {
  EXPECT_EQ(
      Read("a.ts", "# note\n@problemName A\n@ClassLabel true 1 b\n@data\n1,2:3,4:1.0\n\n5:6:b\n"),
      "a:0 [1] 1 2 | 3 4; a:1 [b] 5 | 6");
  EXPECT_EQ(Read("stdin", "%\n@problemName A\n@classLabel false\n@data\n1,2,?:3,4,?\n"),
            "stdin:0 1 2 | 3 4");
  EXPECT_EQ(Read("a.ts", "@classLabel false\n@targetLabel true\n@data\n1,2:0.50\n"),
            "a:0 [0.50] 1 2");
  EXPECT_EQ(
      ReadRecordings(
          "a.ts", "@timeStamps True\n@data\n(2007-01-01 00:00:00,1),(2007-01-01 00:01:00,2):x\n"),
      "a:0 [x] 1 2 from 0 @2007-01-01T00:00:00Z @2007-01-01T00:01:00Z");
}

TEST(Ts, RefusesLinesThatBreakTheHeadersWord) {
  const auto read = [](const std::string& header, const std::string& data) {
    return Read("a.ts", header + "\n@data\n" + data);
  };
  EXPECT_THAT(read("@classLabel true a", "1,x:a"),
              HasSubstr("line 3, column 3: expected a number"));
  EXPECT_THAT(read("@classLabel true a", "1,2:b"), HasSubstr("line 3, column 5: expected a label"));
  EXPECT_THAT(read("@classLabel true a", "1,2:3,4"), HasSubstr("the label at the line's end"));
  EXPECT_THAT(read("@dimensions 2", "1,2:a"), HasSubstr("expected 2 channels"));
  EXPECT_THAT(read("", "1:a\n1:2:a"), HasSubstr("line 4 (\"a:1\"): expected 1 channel"));
  EXPECT_THAT(read("@equalLength true\n@seriesLength 3", "1,2:a"), HasSubstr("expected 3 points"));
  EXPECT_THAT(read("@timeStamps true", "(0,1):(1,1):a"), HasSubstr("the same timestamps"));
  EXPECT_THAT(read("", "1,2:3:a"), HasSubstr("channel 1, position 1): a value is missing"));
  EXPECT_THAT(Read("a.ts", "@problemName A\n"), HasSubstr("before its @data"));
}

TEST(Ts, KeepsLabelsAsTheHeaderSpellsThem) {
  EXPECT_EQ(Read("a.ts", "@classLabel true 1.1 1.10 007 Up\n@data\n1:1.10\n2:1.1\n3:007\n4:up\n"),
            "a:0 [1.10] 1; a:1 [1.1] 2; a:2 [007] 3; a:3 [Up] 4");
}

TEST(Tsf, ReadsIdsTagsAndEveryValue) {
  const std::string header =
      "# note\n@relation m\n@attribute series_name string\n@attribute state string\n"
      "@attribute start_timestamp date\n@frequency monthly\n@equallength true\n@data\n";
  const std::string file = header + "T1:007:2001-01-31 06-00-00:10,?,30\n";
  const std::string described = "T1 {start_timestamp='2001-01-31 06-00-00'} {state='007'} 10 ";
  EXPECT_THAT(Read("stdin", file, {.missing = Missing::kSkip}), StartsWith(described + "30 !"));
  EXPECT_THAT(ReadRecordings("m.tsf", file),
              StartsWith(described + "_ 30 from 0 @2001-01-31T06:00:00Z @2001-02-28T06:00:00Z "
                                     "@2001-03-31T06:00:00Z"));
  EXPECT_THAT(ReadRecordings("m.tsf", file + "T2:a:2001-01-01 00-00-00:1,2"),
              HasSubstr("line 10: expected 3 points"));
  EXPECT_THAT(Read("m.tsf", header + "T1:1,2\n"), HasSubstr("a colon after \"state\""));
}

TEST(Arff, ReadsTheClassLastAndChannelsInQuotes) {
  EXPECT_EQ(Read("s_TRAIN.arff",
                 "% note\n@RELATION s\n@attribute a numeric\n@attribute 'b c' real\n"
                 "@attribute kind{1,'a, b'}\n@data\n0.5,1,1\n% note\n2,3,'a, b'\n"),
            "s_TRAIN:0 [1] 0.5 1; s_TRAIN:1 [a, b] 2 3");
  EXPECT_EQ(Read("stdin",
                 "@relation s\n@attribute n numeric\n@attribute Date date 'yyyy-MM-dd'\n"
                 "@data\n112,1949-01-01\n118,1949-02-01\n"),
            "stdin:0 112 118");
  EXPECT_EQ(Read("s.arff",
                 "@relation s\n@attribute in relational\n@attribute t0 numeric\n@attribute t1 "
                 "numeric\n@end in\n@attribute class {up,down}\n@data\n'1,2\\n3,4',up\n"),
            "s:0 [up] 1 2 | 3 4");
  EXPECT_THAT(Read("s.arff", "@relation s\n@attribute a numeric\n@data\n{0 1}\n"),
              HasSubstr("sparse"));
}

TEST(JsonLines, ReadsObjectsAndLists) {
  EXPECT_EQ(Read("a.jsonl", R"({"id":7,"label":2.0,"tags":{"n":1,"s":"NaN"},"values":[1,2,NaN]})"
                            "\n\n[3,null]\n"),
            "7 [2] {n=1} {s='NaN'} 1 2; a:1 3");
  EXPECT_EQ(Read("stdin", R"({"values":[[1,2],[3,4]]})"), "stdin:0 1 2 | 3 4");
  EXPECT_EQ(Read("a.jsonl", R"({"k":"a","x":[1],"y":[2],"s":true})",
                 {.id_columns = {"k"}, .tag_columns = {"s"}, .value_columns = {"y", "x"}}),
            "a {s='true'} <y> <x> 2 | 1");
  EXPECT_EQ(Read("a.jsonl", R"({"values":[1],"site":"n","more":[1]})"),
            "a:0 {site='n'} 1 ! not used: the key \"more\"");
  EXPECT_EQ(Read("a.jsonl", R"({"a":"x","b":7,"values":[1]})", {.id_columns = {"b", "a"}}),
            "7/x {a='x'} {b=7} 1");
  EXPECT_EQ(Read("a.jsonl", R"({"channel_names":["u","v"],"values":[[1],[2]]})"),
            "a:0 <u> <v> 1 | 2");
}

TEST(JsonLines, KeepsTheDigitsOfWholeNumbers) {
  EXPECT_EQ(Read("a.jsonl", R"({"id":123456789012345678901234,"tags":{"a":9007199254740993,)"
                            R"("b":-9223372036854775808,"c":18446744073709551615},"values":[1]})"),
            "123456789012345678901234 {a=9007199254740993} {b=-9223372036854775808} "
            "{c='18446744073709551615'} 1");
}

TEST(JsonLines, AsksWhetherManyShortListsArePoints) {
  const std::string line = R"({"values":[[1,6],[2,7],[3,8],[4,9],[5,0]]})";
  EXPECT_THAT(Read("a.jsonl", line), HasSubstr("--layout channels"));
  EXPECT_EQ(Read("a.jsonl", line, {.layout = Layout::kChannels}), "a:0 1 2 3 4 5 | 6 7 8 9 0");
  EXPECT_EQ(Read("a.jsonl", line, {.layout = Layout::kRows}), "a:0 1 6 | 2 7 | 3 8 | 4 9 | 5 0");
}

TEST(JsonLines, TakesOnlyTheObjectsOwnValues) {
  EXPECT_EQ(
      Read(
          "a.jsonl",
          R"({"id":"\"values\":[7]","label":"values","tags":{"values":8}, "values" : [ 1 , "2" ]})"),
      "\"values\":[7] [values] {values=8} 1 2");
  EXPECT_THAT(Read("a.jsonl", R"({"x":{"values":[7]},"values":[ [1], [2] ]})"),
              StartsWith("a:0 1 | 2 !"));
}

TEST(JsonLines, RefusesWithThePlace) {
  EXPECT_THAT(Read("a.jsonl", R"({"values":[1,2,3,4],})"), HasSubstr("line 1, column 21"));
  EXPECT_THAT(Read("a.jsonl", "[1]\n[1,]\n"), StartsWith("refused: a.jsonl, line 2, column 4"));
  EXPECT_THAT(Read("a.jsonl", "[1,true]"), HasSubstr("at position 1, found boolean"));
  EXPECT_THAT(Read("a.jsonl", "[1e999]"), StartsWith("refused: a.jsonl, line 1"));
  EXPECT_THAT(Read("a.jsonl", "[[1],[2]]"), HasSubstr("one series a line"));
  EXPECT_THAT(Read("a.jsonl", R"({"id":"a"})"), HasSubstr("expected the key \"values\""));
  EXPECT_THAT(Read("a.jsonl", R"({"values":[]})"), HasSubstr("no values"));
  EXPECT_THAT(Read("a.jsonl", R"({"values":[1,2],"times":[1]})"), HasSubstr("a time for each"));
  EXPECT_THAT(Read("a.jsonl", std::string(100'000, '[') + std::string(100'000, ']')),
              StartsWith("refused"));
}

}  // namespace
}  // namespace warpkin::formats
