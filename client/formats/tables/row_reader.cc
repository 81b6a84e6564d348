#include "client/formats/tables/row_reader.h"

#include <algorithm>

#include "client/base/errors.h"
#include "client/formats/cells/cells.h"
#include "common/status_macros.h"

namespace warpkin::formats {

RowReader::RowReader(Input& input, char separator, char quote)
    : input_(input), separator_(separator), quote_(quote) {
  csv_init(&parser_, 0);
  csv_set_delim(&parser_, static_cast<unsigned char>(separator));
  csv_set_quote(&parser_, static_cast<unsigned char>(quote));
  constexpr size_t kGrowthBytes = size_t{1} << 16;
  csv_set_blk_size(&parser_, kGrowthBytes);
}

RowReader::~RowReader() { csv_free(&parser_); }

absl::StatusOr<bool> RowReader::Next() {
  std::string_view text;
  WK_ASSIGN_OR_RETURN(const bool more, input_.NextLine(text));
  if (!more) return false;
  line_ = input_.line_number();
  cells_.clear();
  if (text == "\"\"") {
    cells_.emplace_back();
    written_cells_ = 1;
    return true;
  }
  // Most rows of numbers have no quotes, and their cells need no copy.
  if (text.find(quote_) == std::string_view::npos) {
    Split(text);
    if (text.ends_with(separator_)) cells_.emplace_back();
  } else {
    WK_RETURN_IF_ERROR(ParseQuoted(text));
  }
  if (separator_ == ' ') std::erase(cells_, "");
  written_cells_ = cells_.size();
  while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
  return true;
}

void RowReader::Split(std::string_view text) {
  const char separator = separator_;
  const char tab = separator == ' ' ? '\t' : separator;
  const char* const end = text.data() + text.size();
  for (const char* cell = text.data(); cell != end;) {
    const char* stop = std::find_if(cell, end, [=](char c) { return c == separator || c == tab; });
    const std::string_view trimmed = Trim({cell, stop});
    cells_.emplace_back(trimmed.data(), trimmed.size());
    cell = stop == end ? end : stop + 1;
  }
}

absl::Status RowReader::ParseQuoted(std::string_view text) {
  const auto on_cell = [](void* bytes, size_t size, void* self) {
    auto& reader = *static_cast<RowReader*>(self);
    if (size > 0) reader.unquoted_.append(static_cast<const char*>(bytes), size);
    reader.cell_ends_.push_back(reader.unquoted_.size());
  };
  const auto on_row = [](int /*ending*/, void* self) {
    static_cast<RowReader*>(self)->row_ended_ = true;
  };
  const auto parse = [&](std::string_view bytes) {
    return csv_parse(&parser_, bytes.data(), bytes.size(), on_cell, on_row, this) == bytes.size();
  };
  unquoted_.clear();
  cell_ends_.clear();
  row_ended_ = false;
  for (size_t bytes = 0;;) {
    if (!parse(text) || !parse("\n")) {
      return Invalid("{}, line {}: {}", input_.name(), line_, csv_strerror(csv_error(&parser_)));
    }
    if (row_ended_) break;
    bytes += text.size() + 1;
    WK_ASSIGN_OR_RETURN(const bool more, input_.NextLine(text));
    if (!more || bytes > Input::kMaxLineBytes) {
      return Invalid("{}, line {}, column {}: expected a closing quote", input_.name(), line_,
                     cell_ends_.size() + 1);
    }
  }
  size_t begin = 0;
  for (const size_t end : cell_ends_) {
    cells_.push_back(Trim(std::string_view(unquoted_).substr(begin, end - begin)));
    begin = end;
  }
  return absl::OkStatus();
}

}  // namespace warpkin::formats
