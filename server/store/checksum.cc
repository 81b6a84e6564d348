#include "server/store/checksum.h"

#include <xxhash.h>

#include <bit>
#include <numeric>

namespace warpkin::server {

static_assert(std::endian::native == std::endian::little, "Stored numbers are little-endian");

std::string_view BytesOf(const Field& field) {
  if (const auto* number = std::get_if<int64_t>(&field)) {
    return {reinterpret_cast<const char*>(number), sizeof *number};
  }
  const auto* blob = std::get_if<Blob>(&field);
  return blob != nullptr ? blob->bytes : std::get<std::string_view>(field);
}

int64_t ExtendChecksum(int64_t checksum, const Field& field) {
  const std::string_view bytes = BytesOf(field);
  return static_cast<int64_t>(
      XXH3_64bits_withSeed(bytes.data(), bytes.size(), static_cast<uint64_t>(checksum)));
}

int64_t Checksum(std::initializer_list<Field> fields) {
  return std::accumulate(fields.begin(), fields.end(), int64_t{0}, ExtendChecksum);
}

}  // namespace warpkin::server
