#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/formats/bytes/input.h"

namespace warpkin::formats {

struct NpyHeader {
  std::string type_name;  // Such as "float32".
  size_t item_bytes = 0;
  // Turns stored items, whose bytes it may reorder, into doubles.
  void (*convert)(std::span<char> items, std::span<double> out) = nullptr;
  std::string (*spell)(std::span<char> item) = nullptr;  // The same for one item, as text.
  bool is_native_double = false;
  std::string text_encoding;  // Set in place of `convert` if the items are text.
  bool fortran_order = false;
  std::vector<int64_t> shape;  // One to three axes, none of them empty.
  uint64_t data_offset = 0;
  uint64_t data_bytes = 0;
};

// Takes only arrays of real numbers or of text.
absl::StatusOr<NpyHeader> ReadNpyHeader(Input& input);

// Reads an array with one axis as ids or labels. Whole numbers keep their digits.
absl::StatusOr<std::vector<std::string>> ReadNpyAsText(Input& input);

// The header of an array of this machine's doubles in C order.
std::string FormatNpyHeader(std::span<const int64_t> shape);

// The bytes that follow such a header.
inline std::string_view NpyBytes(std::span<const double> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

}  // namespace warpkin::formats
