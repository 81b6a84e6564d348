// A file of random walks, for the benchmarks of `warpkin import`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "client/formats/writers/matrix_writer.h"
#include "core/base/aligned_array.h"
#include "tests/bench/must.h"

namespace warpkin::bench {

inline void SaveWalks(const std::filesystem::path& file, size_t count, size_t points) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> step(-1, 1);
  std::vector<double> walk(points);
  auto writer = Must(formats::MatrixWriter::Open(file, std::vector<std::string>(count),
                                                 std::vector<std::string>(points)));
  for (size_t row = 0; row < count; ++row) {
    std::ranges::generate(walk, [&, position = 0.0]() mutable { return position += step(random); });
    Must(writer.AddRow(walk));
  }
  Must(writer.Commit());
}

// A virtual machine may hand free memory back to its host, and then pays for each page that it
// touches anew. This touches what so many walks will need, in a server and in the file cache.
inline void WarmMemory(size_t count) {
  constexpr size_t kBytesPerWalk = 7'000;
  core::AlignedArray<char> memory(count * kBytesPerWalk);
  std::fill_n(memory.data(), count * kBytesPerWalk, 1);
}

inline void ReadIntoCache(const std::filesystem::path& file) {
  std::ifstream(file).ignore(std::numeric_limits<std::streamsize>::max());
}

// Into the collection "walks".
inline void ImportWalks(const std::filesystem::path& file, const std::string& address) {
  const std::string command = "'" WARPKIN_CLI_PROGRAM "' --server " + address + " import walks '" +
                              file.string() + "' >/dev/null";
  if (std::system(command.c_str()) != 0) throw std::runtime_error("failed: " + command);
}

}  // namespace warpkin::bench
