#include "client/cli/render/table.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "client/base/text.h"

namespace warpkin::cli {

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

void Table::Add(std::vector<std::string> cells) {
  cells.resize(columns_.size());
  for (std::string& cell : cells) cell = Printable(cell);
  rows_.push_back(std::move(cells));
}

std::string Table::Render(int indent) const {
  std::vector<std::string> headings(columns_.size());
  std::vector<size_t> widths(columns_.size());
  bool has_headings = false;
  for (size_t i = 0; i < columns_.size(); ++i) {
    for (const auto& row : rows_) widths[i] = std::max(widths[i], DisplayWidth(row[i]));
    if (widths[i] == 0) continue;
    headings[i] = Printable(columns_[i].heading);
    widths[i] = std::max(widths[i], DisplayWidth(headings[i]));
    has_headings = has_headings || !headings[i].empty();
  }

  std::string out;
  const auto write = [&](const std::vector<std::string>& cells) {
    auto spaces = static_cast<size_t>(indent);  // Owed to the next text, so that none trail.
    for (size_t i = 0; i < cells.size(); ++i) {
      if (widths[i] == 0) continue;
      const size_t padding = widths[i] - DisplayWidth(cells[i]);
      if (columns_[i].right) spaces += padding;
      if (!cells[i].empty()) {
        out.append(spaces, ' ').append(cells[i]);
        spaces = 0;
      }
      spaces += 2 + (columns_[i].right ? 0 : padding);
    }
    out += '\n';
  };
  if (has_headings) write(headings);
  for (const auto& row : rows_) write(row);
  return out;
}

}  // namespace warpkin::cli
