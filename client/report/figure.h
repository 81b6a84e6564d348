#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpkin::report {

// SVG elements that fill a box whose top left corner is at the origin.
struct Figure {
  int width = 0;
  int height = 0;
  std::string elements;
};

// Any bytes as text that is safe inside an HTML or XML element or a quoted attribute.
std::string EscapeMarkup(std::string_view text);

// About how many pixels wide `text` is drawn at the default size.
double TextWidth(std::string_view text);

// A <text> element, cut short if it would be wider than `room`. `attributes` are not escaped.
std::string TextElement(double x, double y, std::string_view text, double room,
                        std::string_view attributes = "");

// Figures from left to right, `columns` to a row.
Figure Grid(const std::vector<Figure>& figures, int columns);

// An <svg> element that is a whole file and also fits in a page.
std::string ToSvg(const Figure& figure);

}  // namespace warpkin::report
