#include "client/base/text.h"

#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "client/base/json.h"
#include "client/base/values.h"
#include "gtest/gtest.h"

namespace warpkin {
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

TEST(Tags, AreWrittenWithAllTheirDigits) {
  const Tags tags = {{"a", 1e6}, {"b", INT64_MAX}, {"c", 0x1p63}, {"d", 0.5}};
  Json json;
  WriteTags(json, tags);
  EXPECT_EQ(json.Finish(),
            R"({"tags":{"a":1000000,"b":9223372036854775807,"c":9.223372036854776e+18,"d":0.5}})"
            "\n");
  EXPECT_EQ(Describe(tags), "a=1000000 b=9223372036854775807 c=9.223372036854776e+18 d=0.5");
}

}  // namespace
}  // namespace warpkin
