#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "client/report/figure.h"

namespace warpkin::report {

// A table's entry as people read it and, if it is a number, as programs do.
struct Cell {
  Cell(std::string text = "", std::optional<double> number = std::nullopt)
      : text(std::move(text)), number(number) {}

  std::string text;
  std::optional<double> number;
};

// NaN, a score that is withheld, reads as a dash.
Cell Fixed(double number, int decimals);
template <std::integral T>
Cell Whole(T number) {
  return Fixed(static_cast<double>(number), 0);
}
Cell Percent(double share, int decimals = 2);  // 0.055 reads 5.50%.

struct DataTable {
  struct Column {
    std::string key;  // For programs.
    std::string heading;
  };

  std::string key;
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;  // Each with a cell for every column.
};

// A document of text, tables and figures, written three ways at once. All text is escaped.
class Page {
 public:
  explicit Page(std::string title);

  void Section(std::string_view heading);
  void Paragraph(std::string_view text);
  void Note(std::string_view text);  // A paragraph that also goes with the tables.
  void Add(const DataTable& table);
  void Add(const std::vector<Figure>& figures);  // Side by side as far as they fit.

  // One file that needs no other and runs no script.
  std::string Html() const;

  // What has been added since the last call: the headings, tables and notes in Markdown, or with
  // `json`, an object for each note and each row of a table.
  std::string TakeTables(bool json);

 private:
  std::string title_;
  std::string html_;
  std::string heading_;  // Goes into the Markdown with the section's first table.
  std::string markdown_;
  std::string json_;
};

}  // namespace warpkin::report
