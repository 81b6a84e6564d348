#include <cmath>
#include <string>
#include <vector>

#include "client/cli/render/chart.h"
#include "client/cli/render/confusion.h"
#include "client/cli/render/path.h"
#include "client/cli/render/table.h"
#include "gtest/gtest.h"

namespace warpkin::cli {
namespace {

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

TEST(Shape, ShowsAQueryInTheCollectionsOrder) {
  EXPECT_EQ(Shape({{9, 0, 0, 9}, 2, {"Y", "x"}}, {"x", "y"}), Shape({{0, 9, 9, 0}, 2}));
}

}  // namespace
}  // namespace warpkin::cli
