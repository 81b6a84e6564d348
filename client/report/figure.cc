#include "client/report/figure.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "client/base/text.h"
#include "common/utf8.h"
#include "fmt/core.h"

namespace warpkin::report {
namespace {

constexpr double kPixelsPerColumn = 6.8;

std::string Shortened(std::string_view text, double room) {
  if (TextWidth(text) <= room) return std::string(text);
  size_t size = 0;
  while (TextWidth(text.substr(0, size)) + 2 * kPixelsPerColumn <= room) {
    size += std::max<size_t>(CharacterSize(text.substr(size)), 1);
  }
  return std::string(text.substr(0, size)) + "…";
}

}  // namespace

std::string EscapeMarkup(std::string_view text) {
  // XML has no spelling for U+FFFE and U+FFFF.
  return absl::StrReplaceAll(Printable(text), {{"&", "&amp;"},
                                               {"<", "&lt;"},
                                               {">", "&gt;"},
                                               {"\"", "&quot;"},
                                               {"'", "&#39;"},
                                               {"\xef\xbf\xbe", "\\ufffe"},
                                               {"\xef\xbf\xbf", "\\uffff"}});
}

double TextWidth(std::string_view text) {
  return kPixelsPerColumn * static_cast<double>(DisplayWidth(Printable(text)));
}

std::string TextElement(double x, double y, std::string_view text, double room,
                        std::string_view attributes) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" {}>{}</text>)", x, y, attributes,
                     EscapeMarkup(Shortened(text, room)));
}

Figure Grid(const std::vector<Figure>& figures, int columns) {
  Figure grid;
  int left = 0;
  int top = 0;
  int placed = 0;
  for (const Figure& figure : figures) {
    if (placed++ % columns == 0) {
      left = 0;
      top = grid.height;
    }
    grid.elements +=
        fmt::format("<g transform=\"translate({} {})\">{}</g>\n", left, top, figure.elements);
    left += figure.width;
    grid.width = std::max(grid.width, left);
    grid.height = std::max(grid.height, top + figure.height);
  }
  return grid;
}

std::string ToSvg(const Figure& figure) {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(font-family="Helvetica,Arial,sans-serif" font-size="12" fill="#222">)"
      "<rect width=\"{0}\" height=\"{1}\" fill=\"#fff\"/>\n{2}</svg>\n",
      figure.width, figure.height, figure.elements);
}

}  // namespace warpkin::report
