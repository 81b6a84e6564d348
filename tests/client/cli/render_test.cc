#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/render/chart.h"
#include "client/cli/render/confusion.h"
#include "client/cli/render/json.h"
#include "client/cli/render/path.h"
#include "client/cli/render/replies.h"
#include "client/cli/render/table.h"
#include "client/cli/render/text.h"
#include "client/cli/render/values.h"
#include "gtest/gtest.h"

namespace warpkin::cli {
namespace {

template <typename T>
std::string AsJson(const T& value) {
  Json json;
  const std::string_view object = json.Field("", value).Finish();
  return std::string(object.substr(4, object.size() - 6));
}

TEST(Json, NestsAndStartsAgain) {
  Json json;
  json.Array("a").Object().EndObject().Value(false).EndArray().Entry("\"", 0);
  EXPECT_EQ(json.Finish(), "{\"a\":[{},false],\"\\\"\":0}\n");
  EXPECT_EQ(json.Reset().Finish(), "{}\n");
}

TEST(Json, KeepsEveryBitAndStaysValid) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  EXPECT_EQ(AsJson(std::vector{0.1 + 0.2, -0.0, 5e-324, kInfinity, std::nan("")}),
            R"([0.30000000000000004,-0.0,5e-324,"Infinity",null])");
  EXPECT_EQ(AsJson(std::optional<int>()), "null");
}

TEST(Json, EscapesText) {
  EXPECT_EQ(AsJson("a\"\\\n\x7f\xc2\x9b é😀\xff"), R"("a\"\\\u000a\u007f\u009b é😀\ufffd")");
}

TEST(Text, CannotSteerATerminal) {
  EXPECT_EQ(Printable("a\x1b[2J\r\n"), R"(a\x1b[2J\x0d\x0a)");
  EXPECT_EQ(Printable("\xc2\x9b|\xe2\x80\xae"), R"(\xc2\x9b|\xe2\x80\xae)");
  EXPECT_EQ(Printable("\xc0\x9b|\xed\xa0\x80|\xe2\x80"), R"(\xc0\x9b|\xed\xa0\x80|\xe2\x80)");
  EXPECT_EQ(Printable("Zürich 東京"), "Zürich 東京");
}

TEST(Text, SpellsAmounts) {
  EXPECT_EQ(Counted(1200, "query"), "1,200 queries");
  EXPECT_EQ(Counted(2, "labelled series"), "2 labelled series");
  EXPECT_EQ(FormatShare(0.9999999), "99.999%");
  EXPECT_EQ(FormatShare(1), "100%");
  EXPECT_EQ(FormatBytes(999'999), "1 MB");
  EXPECT_EQ(FormatSeconds(0.0123), "12.3 ms");
}

TEST(Table, AlignsByDisplayWidthAndDropsEmptyColumns) {
  Table table({{"id"}, {"label"}, {"n", Table::kRight}});
  table.Add({"東京", "", "1"});
  table.Add({"é", "", "100"});
  table.Add({"\n"});
  EXPECT_EQ(table.Render(),
            "id      n\n"
            "東京    1\n"
            "é     100\n"
            "\\x0a\n");
}

TEST(Chart, SparklinesShowShapeGapsAndFlatness) {
  EXPECT_EQ(Sparkline(std::vector<double>{0, 1, 2, 3, 4, 5, 6, 7}, 32), "▁▂▃▄▅▆▇█");
  EXPECT_EQ(Sparkline(std::vector<double>{0, 0, NAN, NAN, NAN, 1e100}, 3), "▁ █");
  EXPECT_EQ(Sparkline(std::vector<double>(7, 0.1), 3), "▄▄▄");
}

TEST(Chart, BarsShowAnyShareAboveZero) {
  EXPECT_EQ(Bar(0, 4), "");
  EXPECT_EQ(Bar(1e-9, 4), "▏");
  EXPECT_EQ(Bar(0.625, 4), "██▌");
}

TEST(Path, IsDrawnAsTheShiftAlongTheFirstSeries) {
  const std::vector<PointPair> path = {{0, 0}, {0, 1}, {1, 2}, {2, 2}, {3, 2}, {4, 3}, {4, 4}};
  const std::string picture = RenderPath("a", "b", path);
  EXPECT_EQ(picture.substr(picture.find('\n') + 1),
            "      +1 ┤●●\n"
            "       0 ┼●─●─●\n"
            "      -1 ┤   ●●\n"
            "          0   4\n");
}

TEST(Confusion, CountsOnlyLabelledQueries) {
  Confusion confusion;
  confusion.Add("10", "10");
  confusion.Add("2", "10");
  confusion.Add("", "2");
  EXPECT_EQ(confusion.ErrorRate(), "50% (1 of 2)");
  EXPECT_EQ(confusion.Render(),
            "  true \\ given  2  10\n"
            "  2             .   1\n"
            "  10            .   1\n");
}

TEST(Tags, AreWrittenWithAllTheirDigits) {
  const Tags tags = {{"a", 1e6}, {"b", INT64_MAX}, {"c", 0x1p63}, {"d", 0.5}};
  Json json;
  WriteTags(json, tags);
  EXPECT_EQ(json.Finish(),
            R"({"tags":{"a":1000000,"b":9223372036854775807,"c":9.223372036854776e+18,"d":0.5}})"
            "\n");
  EXPECT_EQ(Describe(tags), "a=1000000 b=9223372036854775807 c=9.223372036854776e+18 d=0.5");
}

TEST(Shape, ShowsAQueryInTheCollectionsOrder) {
  EXPECT_EQ(Shape({{9, 0, 0, 9}, 2, {"Y", "x"}}, {"x", "y"}), Shape({{0, 9, 9, 0}, 2}));
}

}  // namespace
}  // namespace warpkin::cli
