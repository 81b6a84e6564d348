#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <variant>

namespace warpkin::server {

struct Blob {
  std::string_view bytes;
};

// One column's value in a stored row: an integer, text, or bytes.
using Field = std::variant<int64_t, std::string_view, Blob>;

std::string_view BytesOf(const Field& field);

// A row's checksum starts at 0, and seeds the hash of each field in turn.
int64_t ExtendChecksum(int64_t checksum, const Field& field);
int64_t Checksum(std::initializer_list<Field> fields);

}  // namespace warpkin::server
