#include "client/cli/render/path.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "client/base/text.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

constexpr int kMaxColumns = 64;
constexpr int kMaxRowsEachWay = 4;

}  // namespace

std::string RenderPath(std::string_view first, std::string_view second,
                       std::span<const PointPair> path) {
  std::string out = fmt::format(
      "For each point of {}, how much later (+) or earlier (-) its partner in {} lies:\n",
      Printable(first), Printable(second));
  if (path.empty()) return out + "  no points are paired\n";
  int lowest = 0;
  int highest = 0;
  for (const PointPair& pair : path) {
    lowest = std::min(lowest, pair.b - pair.a);
    highest = std::max(highest, pair.b - pair.a);
  }
  const int step =
      std::max(1, (std::max(highest, -lowest) + kMaxRowsEachWay - 1) / kMaxRowsEachWay);
  const auto level_of = [step](int shift) {
    return (shift + (shift < 0 ? -step : step) / 2) / step;
  };
  const int top = level_of(highest);
  const int length = path.back().a + 1;
  const int columns = std::min(length, kMaxColumns);

  std::vector<std::vector<bool>> marks(top - level_of(lowest) + 1, std::vector<bool>(columns));
  for (const PointPair& pair : path)
    marks[top - level_of(pair.b - pair.a)][pair.a * columns / length] = true;

  int level = top;
  for (const std::vector<bool>& row : marks) {
    out += level == 0 ? fmt::format("{:8} ┼", 0) : fmt::format("{:+8} ┤", level * step);
    const char* blank = level == 0 ? "─" : " ";
    for (const bool marked : row) out += marked ? "●" : blank;
    out.erase(out.find_last_not_of(' ') + 1);
    out += '\n';
    --level;
  }
  return out + fmt::format("{:10}0 {:>{}}\n", "", length - 1, std::max(columns - 2, 1));
}

void WritePath(Json& json, std::span<const PointPair> path) {
  json.Array("path");
  for (const PointPair& pair : path) json.Array().Value(pair.a).Value(pair.b).EndArray();
  json.EndArray();
}

}  // namespace warpkin::cli
