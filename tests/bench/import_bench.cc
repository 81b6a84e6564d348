// Times `warpkin import` and a restart at two sizes, in turns with bare SQLite inserts.
//   import_bench [--warm] [ROUNDS]
// --warm calls WarmMemory before each step.

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <map>

#include "server/store/sqlite/connection.h"
#include "server/store/sqlite/format.h"
#include "tests/bench/walks_file.h"
#include "tests/server/store/server_process.h"

namespace warpkin::server {
namespace {

namespace fs = std::filesystem;

using bench::Must;

constexpr size_t kPoints = 256;
constexpr size_t kFew = 100'000;
constexpr size_t kMany = 1'000'000;

// Rows of the same size and as durable as the store's, but from memory and with neither index nor
// checksums. All are in the main file at the end.
void InsertBare(const fs::path& file, const std::string& journal, size_t rows_in_commit) {
  const std::vector<double> points(kPoints, 1.5);
  const auto connection = Connection::Open(file, Connection::Mode::kCreate).value();
  Must(connection->RunScript("PRAGMA page_size = 16384; PRAGMA journal_mode = " + journal +
                             "; PRAGMA synchronous = EXTRA; PRAGMA secure_delete = OFF;"
                             "PRAGMA wal_autocheckpoint = 1000; CREATE TABLE t (id, points)"));
  Statement insert = connection->Prepare("INSERT INTO t VALUES (?, ?)").value();
  for (size_t row = 0; row < kMany; ++row) {
    if (row % rows_in_commit == 0) Must(connection->RunScript("BEGIN"));
    Must(insert.Run({"walks:" + std::to_string(row), EncodeNumbers(points)}));
    if ((row + 1) % rows_in_commit == 0) Must(connection->RunScript("COMMIT"));
  }
}

class Bench {
 public:
  explicit Bench(bool warm) : warm_(warm) {
    for (const size_t count : {kFew, kMany}) bench::SaveWalks(FileOf(count), count, kPoints);
  }

  void RunRound() {
    TimeBare("bare SQLite, WAL, 10,000 a commit: s", "WAL", 10'000);
    TimeServer(kFew);
    TimeBare("bare SQLite, one commit: s", "DELETE", kMany);
    TimeServer(kMany);
  }

  void Print() {
    std::printf("%-40s %7s %7s %7s\n", "", "median", "least", "most");
    for (auto& [name, values] : figures_) {
      std::ranges::sort(values);
      std::printf("%-40s %7.2f %7.2f %7.2f\n", name.c_str(), values[values.size() / 2],
                  values.front(), values.back());
    }
  }

 private:
  fs::path FileOf(size_t count) const { return inputs_.path() / (std::to_string(count) + ".npy"); }

  void Time(const std::string& name, size_t rows, const std::function<void()>& work) {
    sync();
    if (warm_) bench::WarmMemory(rows);
    const auto start = std::chrono::steady_clock::now();
    work();
    figures_[name].push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }

  void TimeBare(const std::string& name, const std::string& journal, size_t rows_in_commit) {
    const TemporaryFolder folder;
    Time(name, kMany, [&] { InsertBare(folder.path() / "bare", journal, rows_in_commit); });
  }

  void TimeServer(size_t count) {
    const std::string name = std::to_string(count) + " series, ";
    const TemporaryFolder folder;
    ServerProcess first(folder.path());
    Must(first.Connect().status());
    bench::ReadIntoCache(FileOf(count));
    Time(name + "import: s", count, [&] { bench::ImportWalks(FileOf(count), first.address()); });
    figures_[name + "peak memory: GB"].push_back(static_cast<double>(first.PeakBytes()) / 1e9);
    first.Kill();
    std::optional<ServerProcess> second;
    Time(name + "restart: s", count,
         [&] { Must(second.emplace(folder.path()).Connect().status()); });
  }

  const bool warm_;
  const TemporaryFolder inputs_;
  std::map<std::string, std::vector<double>> figures_;
};

}  // namespace
}  // namespace warpkin::server

int main(int argc, char** argv) try {
  const bool warm = argc > 1 && std::string_view(argv[1]) == "--warm";
  const int rounds = argc > (warm ? 2 : 1) ? std::stoi(argv[argc - 1]) : 3;
  warpkin::server::Bench bench(warm);
  for (int round = 0; round < rounds; ++round) bench.RunRound();
  bench.Print();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
