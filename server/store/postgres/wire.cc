#include "server/store/postgres/wire.h"

#include <endian.h>

#include <cstring>
#include <utility>
#include <variant>

namespace warpkin::server::postgres {
namespace {

constexpr unsigned kByteaType = 17;
constexpr unsigned kBigintType = 20;
constexpr unsigned kByteaArrayType = 1'001;
constexpr unsigned kBigintArrayType = 1'016;

// Numbers travel with the highest byte first.
void AppendNumber(uint64_t number, size_t size, std::string& bytes) {
  const uint64_t swapped = htobe64(number);
  bytes.append(reinterpret_cast<const char*>(&swapped) + sizeof swapped - size, size);
}

uint64_t NumberIn(std::string_view bytes) {
  uint64_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<unsigned char>(byte);
  return number;
}

void AppendField(const Field& field, std::string& bytes) {
  const std::string_view content = BytesOf(field);
  AppendNumber(content.size(), 4, bytes);
  if (const auto* number = std::get_if<int64_t>(&field)) {
    AppendNumber(*number, sizeof *number, bytes);
  } else {
    bytes.append(content);
  }
}

template <class Element>
std::string ArrayOf(const std::vector<Element>& elements, unsigned type) {
  std::string bytes;
  // One dimension, no NULLs, the elements' type, their number, and the first index.
  for (const size_t word : {size_t{1}, size_t{0}, size_t{type}, elements.size(), size_t{1}}) {
    AppendNumber(word, 4, bytes);
  }
  for (const Element& element : elements) AppendField(element, bytes);
  return bytes;
}

}  // namespace

int64_t Row::Integer(size_t column) const {
  return static_cast<int64_t>(NumberIn(columns[column]));
}

bool Row::Intact(std::string_view types) const {
  int64_t checksum = 0;
  for (size_t i = 0; i < types.size(); ++i) {
    checksum = ExtendChecksum(checksum, types[i] == 'i' ? Field(Integer(i)) : Field(Bytes(i)));
  }
  return checksum == Integer(types.size());
}

Parameter::Parameter(int64_t number) : type(kBigintType) {
  AppendNumber(number, sizeof number, bytes);
}

Parameter::Parameter(std::string text) : type(kByteaType), bytes(std::move(text)) {}

Parameter::Parameter(const std::vector<int64_t>& numbers)
    : type(kBigintArrayType), bytes(ArrayOf(numbers, kBigintType)) {}

Parameter::Parameter(const std::vector<std::string_view>& texts)
    : type(kByteaArrayType), bytes(ArrayOf(texts, kByteaType)) {}

void AppendCopyRow(std::initializer_list<int64_t> keys, std::initializer_list<Field> fields,
                   std::string& stream) {
  AppendNumber(keys.size() + fields.size() + 1, 2, stream);
  for (const int64_t key : keys) AppendField(key, stream);
  for (const Field& field : fields) AppendField(field, stream);
  AppendField(Checksum(fields), stream);
}

bool ParseCopyRow(std::string_view message, Row& row) {
  constexpr uint64_t kNullSize = 0xffff'ffff;
  if (message.starts_with(kCopyHeader)) message.remove_prefix(kCopyHeader.size());
  if (message.size() < 2 || message == kCopyTrailer) return false;
  row.columns.resize(NumberIn(message.substr(0, 2)));
  message.remove_prefix(2);
  for (std::string_view& column : row.columns) {
    if (message.size() < 4) return false;
    const uint64_t size = NumberIn(message.substr(0, 4));
    column = message.substr(4, size == kNullSize ? 0 : size);
    message.remove_prefix(4 + column.size());
  }
  return true;
}

}  // namespace warpkin::server::postgres
