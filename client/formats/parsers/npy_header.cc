#include "client/formats/parsers/npy_header.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstring>
#include <limits>

#include "client/base/errors.h"
#include "client/base/numbers.h"
#include "client/formats/cells/cells.h"
#include "common/status_macros.h"

namespace warpkin::formats {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';
constexpr size_t kMaxHeaderBytes = size_t{1} << 16;

struct Half {
  uint16_t bits;

  explicit operator double() const {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    double size = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
    if (exponent == 31) size = fraction == 0 ? std::numeric_limits<double>::infinity() : kMissing;
    return (bits >> 15) != 0 ? -size : size;
  }
};

template <typename T, bool kSwap>
T ItemAt(char* bytes) {
  if constexpr (kSwap) std::reverse(bytes, bytes + sizeof(T));
  T item;
  std::memcpy(&item, bytes, sizeof(T));
  return item;
}

template <typename T, bool kSwap>
void Convert(std::span<char> items, std::span<double> out) {
  char* bytes = items.data();
  for (double& value : out) {
    value = static_cast<double>(ItemAt<T, kSwap>(bytes));
    bytes += sizeof(T);
  }
}

template <typename T, bool kSwap>
std::string Spell(std::span<char> bytes) {
  const T item = ItemAt<T, kSwap>(bytes.data());
  if constexpr (std::integral<T>) return std::to_string(item);
  const auto number = static_cast<double>(item);
  return std::isnan(number) ? "" : PlainNumber(number);
}

struct Type {
  char kind;
  size_t bytes;
  const char* name;
  // In this machine's byte order, and in the other.
  std::array<decltype(NpyHeader::convert), 2> convert;
  std::array<decltype(NpyHeader::spell), 2> spell;
};

template <typename T>
constexpr Type TypeOf(char kind, const char* name) {
  return {kind,
          sizeof(T),
          name,
          {Convert<T, false>, Convert<T, true>},
          {Spell<T, false>, Spell<T, true>}};
}

// NumPy's longdouble is the C type of the machine that wrote it; this reads it as our own.
constexpr std::array kTypes = {
    TypeOf<double>('f', "float64"),  TypeOf<float>('f', "float32"),
    TypeOf<Half>('f', "float16"),    TypeOf<long double>('f', "longdouble"),
    TypeOf<int8_t>('i', "int8"),     TypeOf<int16_t>('i', "int16"),
    TypeOf<int32_t>('i', "int32"),   TypeOf<int64_t>('i', "int64"),
    TypeOf<uint8_t>('u', "uint8"),   TypeOf<uint16_t>('u', "uint16"),
    TypeOf<uint32_t>('u', "uint32"), TypeOf<uint64_t>('u', "uint64"),
    TypeOf<uint8_t>('b', "bool"),
};

// What follows `key` in the header's dictionary; empty if it is absent.
std::string_view Entry(std::string_view dictionary, std::string_view key) {
  const size_t colon = dictionary.find(':', dictionary.find(key));
  return colon == std::string_view::npos ? "" : Trim(dictionary.substr(colon + 1));
}

absl::Status ReadType(const std::string& name, std::string_view entry, NpyHeader& header) {
  if (entry.starts_with('[')) {
    return Invalid("{} holds records with named fields; save a plain array of numbers", name);
  }
  const std::string_view code =
      entry.empty() ? entry : entry.substr(1, entry.find_first_of("'\"", 1) - 1);
  if (code.find('O') == 1) {
    return Invalid(
        "{} holds pickled objects, which are never read; save an array of numbers, with shorter "
        "series padded by NaN",
        name);
  }
  if (code.find_first_of("US") == 1) {
    const bool wide = code[1] == 'U';
    header.text_encoding = !wide ? "UTF-8" : code[0] == '>' ? "UTF-32BE" : "UTF-32LE";
    header.item_bytes = (wide ? 4 : 1) * ParseInteger(code.substr(2), 1, 1 << 20).value_or(0);
    if (header.item_bytes > 0) return absl::OkStatus();
  }
  for (const Type& type : kTypes) {
    if (code.find_first_of("<>|=") != 0) break;
    if (code.substr(1) != type.kind + std::to_string(type.bytes)) continue;
    const bool swap = (code[0] == '<' || code[0] == '>') && code[0] != kNativeOrder;
    header.type_name = type.name;
    header.item_bytes = type.bytes;
    header.convert = type.convert[swap ? 1 : 0];
    header.spell = type.spell[swap ? 1 : 0];
    header.is_native_double = header.convert == Convert<double, false>;
    return absl::OkStatus();
  }
  return Invalid("{}: expected an array of real numbers, found the type {}", name, Quoted(code));
}

absl::Status ReadShape(const std::string& name, std::string_view entry, NpyHeader& header) {
  const size_t close = entry.find(')');
  if (!entry.starts_with('(') || close == std::string_view::npos) {
    return Invalid("{}: the header has no shape", name);
  }
  const std::string shape = Quoted(entry.substr(0, close + 1));
  header.data_bytes = header.item_bytes;
  for (std::string_view rest = Trim(entry.substr(1, close - 1)); !rest.empty();) {
    const size_t comma = std::min(rest.find(','), rest.size());
    std::string_view digits = Trim(rest.substr(0, comma));
    if (digits.ends_with('L')) digits.remove_suffix(1);  // Python 2.
    const int64_t most = (int64_t{1} << 62) / static_cast<int64_t>(header.data_bytes);
    const int64_t size = ParseInteger(digits, 0, most).value_or(-1);
    if (size < 0) return Invalid("{}: the header claims the impossible shape {}", name, shape);
    if (size == 0) return Invalid("{} holds no values: its shape is {}", name, shape);
    header.shape.push_back(size);
    header.data_bytes *= static_cast<uint64_t>(size);
    rest = Trim(rest.substr(std::min(comma + 1, rest.size())));
  }
  if (header.shape.empty() || header.shape.size() > 3) {
    return Invalid("{}: expected one to three axes (series, channel, time), found the shape {}",
                   name, shape);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<NpyHeader> ReadNpyHeader(Input& input) {
  const std::string& name = input.name();
  WK_ASSIGN_OR_RETURN(std::string_view start, input.Peek(12));
  if (!start.starts_with(kMagic)) return Invalid("{} does not start as a .npy file does", name);
  if (start.size() < 12) return Invalid("{} is truncated inside its header", name);
  const int version = static_cast<unsigned char>(start[6]);
  if (version < 1 || version > 3) return Invalid("{}: unknown .npy version {}", name, version);
  const size_t preamble = version == 1 ? 10 : 12;
  size_t size = 0;
  for (size_t i = preamble; i > 8; --i) size = size << 8 | static_cast<unsigned char>(start[i - 1]);
  if (size > kMaxHeaderBytes) return Invalid("{} claims a header of {} bytes", name, size);

  NpyHeader header;
  header.data_offset = preamble + size;
  WK_ASSIGN_OR_RETURN(start, input.Peek(header.data_offset));
  if (start.size() < header.data_offset) return Invalid("{} is truncated inside its header", name);
  const std::string_view dictionary = start.substr(preamble);
  WK_RETURN_IF_ERROR(ReadType(name, Entry(dictionary, "descr"), header));
  WK_RETURN_IF_ERROR(ReadShape(name, Entry(dictionary, "shape"), header));
  const std::string_view order = Entry(dictionary, "fortran_order");
  header.fortran_order = order.starts_with("True");
  if (!header.fortran_order && !order.starts_with("False")) {
    return Invalid("{}: the header does not give the order of the axes", name);
  }
  return header;
}

absl::StatusOr<std::vector<std::string>> ReadNpyAsText(Input& input) {
  WK_ASSIGN_OR_RETURN(const NpyHeader header, ReadNpyHeader(input));
  if (header.data_bytes != header.item_bytes * header.shape[0]) {
    return Invalid("{}: expected an array with one item for each series", input.name());
  }
  std::vector<std::string> texts;
  std::string item(header.item_bytes, 0);
  for (uint64_t offset = 0; offset < header.data_bytes; offset += item.size()) {
    WK_ASSIGN_OR_RETURN(const bool whole, input.ReadAt(header.data_offset + offset, item));
    if (!whole) return Invalid("{} is truncated", input.name());
    if (header.spell != nullptr) {
      texts.push_back(header.spell(item));
      continue;
    }
    Input encoded = Input::FromBytes(input.name(), item);
    WK_RETURN_IF_ERROR(encoded.DecodeFrom(header.text_encoding));
    WK_ASSIGN_OR_RETURN(const std::string_view padded, encoded.Peek(item.size()));
    texts.emplace_back(padded.substr(0, padded.find('\0')));
  }
  return texts;
}

std::string FormatNpyHeader(std::span<const int64_t> shape) {
  std::string text =
      fmt::format("{{'descr': '{}f8', 'fortran_order': False, 'shape': (", kNativeOrder);
  for (const int64_t size : shape) text += fmt::format("{}, ", size);
  text += "), }";
  constexpr size_t kAlignment = 64;
  constexpr size_t kPreamble = 10;
  text.append(kAlignment - 1 - (kPreamble + text.size()) % kAlignment, ' ').push_back('\n');
  const std::string version_and_size = {1, 0, static_cast<char>(text.size() & 255),
                                        static_cast<char>(text.size() >> 8)};
  return std::string(kMagic) + version_and_size + text;
}

}  // namespace warpkin::formats
