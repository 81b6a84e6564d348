// Times the reading of a file, and for CSV the bare library on the same bytes.
//
//     read_bench FILE [--recording]
#include <csv.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <vector>

#include "client/formats/files.h"
#include "common/status_macros.h"

namespace warpkin::formats {
namespace {

template <class Item>
absl::Status Drain(const std::string& path) {
  const std::vector<std::string> paths = {path};
  const FileOptions options;
  Files<Item> files(paths, options);
  while (true) {
    WK_ASSIGN_OR_RETURN(const std::optional<Item> item, files.Next());
    if (!item) return absl::OkStatus();
  }
}

// Splits the file into cells and does nothing with them.
absl::Status SplitWithLibcsv(const std::string& path) {
  csv_parser parser{};
  csv_init(&parser, 0);
  std::ifstream file(path, std::ios::binary);
  std::vector<char> block(size_t{1} << 16);
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    csv_parse(
        &parser, block.data(), file.gcount(), [](void*, size_t, void*) {}, [](int, void*) {},
        nullptr);
  }
  csv_free(&parser);
  return absl::OkStatus();
}

// Prints the best of at least two runs and one second.
template <class Work>
absl::Status Time(const char* name, const std::string& path, Work work) {
  double best = 1e9;
  double total = 0;
  for (int run = 0; run < 2 || total < 1; ++run) {
    const auto start = std::chrono::steady_clock::now();
    WK_RETURN_IF_ERROR(work());
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    best = std::min(best, seconds.count());
    total += seconds.count();
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::cout << name << ": " << best * 1e3 << " ms, "
            << static_cast<double>(std::filesystem::file_size(path)) / best / 1e6 << " MB/s, peak "
            << usage.ru_maxrss / 1024 << " MiB\n";
  return absl::OkStatus();
}

absl::Status Run(const std::string& path, bool recording) {
  WK_RETURN_IF_ERROR(Time("warpkin", path, [&] {
    return recording ? Drain<RecordingPiece>(path) : Drain<Series>(path);
  }));
  if (!path.ends_with(".csv")) return absl::OkStatus();
  return Time("libcsv", path, [&] { return SplitWithLibcsv(path); });
}

}  // namespace
}  // namespace warpkin::formats

int main(int argc, char** argv) {
  const absl::Status status = argc < 2 ? absl::InvalidArgumentError("read_bench FILE [--recording]")
                                       : warpkin::formats::Run(argv[1], argc > 2);
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
