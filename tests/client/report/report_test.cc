#include <cmath>
#include <string>
#include <vector>

#include "client/report/heatmap.h"
#include "client/report/page.h"
#include "client/report/statistics.h"
#include "client/report/studies/studies.h"
#include "client/report/trace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace warpkin::report {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::vector<std::string> TicksOf(const Axis& axis, double low, double high) {
  const Scale scale(axis, low, high, 5);
  std::vector<std::string> texts;
  for (const Tick& tick : scale.ticks()) texts.push_back(tick.text);
  return texts;
}

TEST(ScaleTest, TicksAreRoundAndTellApart) {
  EXPECT_THAT(TicksOf({}, -0.3, 0.5), ElementsAre("-0.2", "0", "0.2", "0.4"));
  EXPECT_THAT(TicksOf({.min = 0, .max = 100, .unit = "%"}, 3, 4),
              ElementsAre("0%", "20%", "40%", "60%", "80%", "100%"));
  EXPECT_THAT(TicksOf({}, 1e9, 1e9 + 1), ElementsAre("1000000000", "1000000000.5", "1000000001"));
  EXPECT_THAT(TicksOf({.log = true}, 0.08, 120), ElementsAre("0.1", "1", "10", "100"));
  EXPECT_THAT(TicksOf({.whole = true}, 0, 2), ElementsAre("0", "1", "2"));
}

TEST(LineChartTest, DegenerateDataGivesFiniteCoordinates) {
  for (const std::vector<double>& values : std::vector<std::vector<double>>{
           {}, {0}, {7, 7}, {NAN, 1, NAN}, {-1e100, 1e100}, {1e100, 1e100}, {0, 5e-324}}) {
    const std::string svg = ToSvg(Draw({.curves = {{"", TraceOf(values)}}}));
    EXPECT_THAT(svg, AllOf(Not(HasSubstr("nan")), Not(HasSubstr("inf"))));
    EXPECT_EQ(svg.find("h0") == std::string::npos, values.empty());
  }
}

TEST(LineChartTest, DatesDoNotRunIntoEachOther) {
  constexpr double kHour = 3'600;
  const Curve overnight{"", {{16 * kHour, 0}, {33 * kHour, 1}}};
  const std::string svg = ToSvg(Draw({.x = {.dates = true}, .curves = {overnight}, .width = 340}));
  EXPECT_THAT(svg, AllOf(HasSubstr("1970-01-02 00:00"), Not(HasSubstr("18:00"))));
}

TEST(TraceTest, KeepsPeaksAndGapsOfALongSeries) {
  std::vector<double> values(1'000'000);
  values[123'456] = 9;
  values[999'999] = -9;
  std::fill_n(values.begin() + 500'000, 5'000, NAN);
  const std::vector<Point> points = TraceOf(values, 10);
  EXPECT_LE(points.size(), 2'000);
  EXPECT_THAT(points, AllOf(Contains(FieldsAre(123'466, 9)), Contains(FieldsAre(1'000'009, -9)),
                            Contains(FieldsAre(testing::_, testing::IsNan()))));
}

TEST(PageTest, UsersTextStaysText) {
  const std::string text = "<b>&\"\x1b\xff|";
  Page page(text);
  page.Section(text);
  page.Paragraph(text);
  page.Add(DataTable{"t", {{"key", text}}, {{text}}});
  page.Add({Draw({.title = text, .x = {.label = text}, .curves = {{text, {{0, 0}}}}}),
            DrawHeatmap(text, {{0}}, {text})});
  EXPECT_THAT(page.Html(),
              AllOf(HasSubstr("&lt;b&gt;&amp;&quot;\\x1b\\xff|"), Not(HasSubstr("<b>")),
                    Not(HasSubstr("\x1b")), Not(HasSubstr("\xff"))));
  EXPECT_THAT(page.TakeTables(false), HasSubstr("| \\<b>&\"\\x1b\\xff\\| |"));
}

TEST(PageTest, TablesAreTakenOnceAsMarkdownOrJson) {
  const DataTable table{
      "errors", {{"set", "Set"}, {"error", "Error"}}, {{{"a"}, Percent(0.055)}, {{"b"}, {}}}};
  Page page("title");
  page.Section("Errors");
  page.Add(table);
  EXPECT_EQ(page.TakeTables(false),
            "### Errors\n\n| Set | Error |\n| --- | ----: |\n| a   | 5.50% |\n| b   |       |\n\n");
  page.Add(table);
  EXPECT_EQ(page.TakeTables(true),
            "{\"table\":\"errors\",\"set\":\"a\",\"error\":0.055}\n"
            "{\"table\":\"errors\",\"set\":\"b\",\"error\":null}\n");
}

// `count` differences whose statistic is `t`.
std::vector<double> DifferencesWith(double t, int count) {
  std::vector<double> differences(count, t * std::sqrt(2.0 / (count - 1) / count));
  differences[0] += 1;
  differences[1] -= 1;
  return differences;
}

TEST(StatisticsTest, TheTTestGivesFivePercentAtTheCriticalValues) {
  for (const auto& [count, t] : {std::pair(2, 12.706), {3, 4.303}, {10, 2.262}, {101, -1.984}}) {
    const TTest test = PairedTTest(DifferencesWith(t, count));
    EXPECT_NEAR(test.t, t, 1e-9);
    EXPECT_NEAR(test.p, 0.05, 1e-4);
  }
  EXPECT_THAT(PairedTTest(std::vector{0.0, 0.0}), FieldsAre(0, 0, 1));
  EXPECT_NEAR(PairedTTest(std::vector{1.0, 1.0, 1.0}).p, 0, 1e-12);
}

TEST(LengthenTest, KeepsTheOriginalPointsAndMixesNoiseBetweenThem) {
  const Values values{{0, 4, 2}};
  EXPECT_EQ(Lengthen(values, 3, 1, 1, 0), values);
  EXPECT_THAT(Lengthen(values, 3, 2, 0, 0).data, ElementsAre(0, 2, 4, 3, 2, 2));
  const Values clean = Lengthen(values, 1'000, 4, 0, 0);
  const Values mixed = Lengthen(values, 1'000, 4, 0.25, 0);
  std::vector<double> noise;
  for (size_t i = 0; i < mixed.data.size(); ++i) {
    if (mixed.data[i] == clean.data[i]) continue;
    EXPECT_NE(i % 4, 0);
    noise.push_back(mixed.data[i]);
  }
  EXPECT_NEAR(static_cast<double>(noise.size()), 750, 75);
  EXPECT_NEAR(Moments(noise).mean, 2, 0.2);
  EXPECT_NEAR(Moments(noise).deviation, Moments(values.data).deviation, 0.1);
}

}  // namespace
}  // namespace warpkin::report
