#pragma once

// PostgreSQL's binary formats. Every column is a bigint or a bytea, so any bytes are data.

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/store/checksum.h"

namespace warpkin::server::postgres {

// A row that was read. It borrows its bytes. NULL reads as 0 or as no bytes.
class Row {
 public:
  int64_t Integer(size_t column) const;
  std::string_view Bytes(size_t column) const { return columns[column]; }

  // Whether the first columns are followed by their checksum. `types` has a letter for each: 'i'
  // for an integer and 'b' for bytes.
  bool Intact(std::string_view types) const;

  std::vector<std::string_view> columns;
};

// A statement's parameter: a bigint, a bytea, or an array of either.
struct Parameter {
  // NOLINTBEGIN(google-explicit-constructor): they are written as lists of values.
  Parameter(int64_t number);
  Parameter(std::string text);
  Parameter(std::string_view text) : Parameter(std::string(text)) {}
  Parameter(const std::vector<int64_t>& numbers);
  Parameter(const std::vector<std::string_view>& texts);
  // NOLINTEND(google-explicit-constructor)

  unsigned type = 0;
  std::string bytes;
};

// The stream of a binary COPY is the header, rows, and the trailer.
inline constexpr std::string_view kCopyHeader("PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0", 19);
inline constexpr std::string_view kCopyTrailer = "\377\377";

// Adds a row of `keys`, `fields` and the checksum of `fields`.
void AppendCopyRow(std::initializer_list<int64_t> keys, std::initializer_list<Field> fields,
                   std::string& stream);

// Reads one message of a COPY, and says whether it held a whole row.
bool ParseCopyRow(std::string_view message, Row& row);

}  // namespace warpkin::server::postgres
