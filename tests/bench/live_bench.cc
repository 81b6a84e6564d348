// What appends cost, from the C++ client to a server process on loopback.
//
//   live_bench ticks [SENSORS [TICKS [SECONDS_KEPT]]]   a point for each sensor in one call a tick
//   live_bench crowd [FEW [MANY [CALLS]]]               one point, among few and many recordings
#include <algorithm>
#include <csignal>
#include <exception>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "common/stopwatch.h"
#include "fmt/core.h"
#include "tests/bench/must.h"
#include "tests/bench/sensor_feed.h"
#include "tests/server/store/server_process.h"

namespace warpkin::bench {
namespace {

using server::ServerProcess;
using server::TemporaryFolder;

double Megabytes(auto bytes) { return static_cast<double>(bytes) / 1e6; }

// The number after `key` in one of the process's files under /proc.
int64_t Counter(const ServerProcess& process, const char* file, const std::string& key) {
  const std::string text = server::ReadFile(fmt::format("/proc/{}/{}", process.id(), file));
  return std::stoll(text.substr(text.find(key) + key.size()));
}

uintmax_t FolderBytes(const std::filesystem::path& folder) {
  uintmax_t bytes = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    std::error_code gone;
    const uintmax_t size = file.file_size(gone);
    if (!gone) bytes += size;
  }
  return bytes;
}

double Percentile(std::vector<double> times, size_t percent) {
  std::ranges::sort(times);
  return times[times.size() * percent / 100];
}

// Prints a line for each tenth of the ticks, so that growth shows.
void Ticks(int sensors, int ticks, int seconds_kept) {
  const TemporaryFolder folder;
  ServerProcess process(folder.path());
  const Client client = Must(process.Connect());
  SensorFeed feed(client, "live", sensors, {.retention = Retention{.seconds = 1.0 * seconds_kept}});
  feed.Tick();
  fmt::print(
      "   ticks   points/s  median ms  p99 ms  counted MB  resident MB  disk MB  "
      "written B/point\n");
  const int part = std::max(1, ticks / 10);
  const Stopwatch whole;
  int done = 0;
  while (done < ticks) {
    const int64_t written_before = Counter(process, "io", "wchar:");
    const Stopwatch stopwatch;
    std::vector<double> times;
    uintmax_t disk = 0;
    for (int i = 0; i < part; ++i, ++done) {
      const Stopwatch tick;
      feed.Tick();
      times.push_back(tick.Seconds() * 1e3);
      if (i % 16 == 0) disk = std::max(disk, FolderBytes(folder.path() / "data"));
    }
    const double points = 1.0 * part * sensors;
    const auto written = static_cast<double>(Counter(process, "io", "wchar:") - written_before);
    fmt::print("{:8} {:10.0f} {:10.2f} {:7.1f} {:11.0f} {:12.0f} {:8.0f} {:16.0f}\n", done,
               points / stopwatch.Seconds(), Percentile(times, 50), Percentile(times, 99),
               Megabytes(Must(client.GetStatus()).memory_bytes),
               Megabytes(Counter(process, "status", "VmRSS:") << 10), Megabytes(disk),
               written / points);
  }
  fmt::print("{:.0f} points a second; peak {:.0f} MB resident, of a budget of {:.0f} MB\n",
             1.0 * done * sensors / whole.Seconds(), Megabytes(process.PeakBytes()),
             Megabytes(Must(client.GetStatus()).memory_budget_bytes));
  process.End(SIGTERM);
  const Stopwatch restart;
  ServerProcess again(folder.path());
  const Collection held = Must(Must(again.Connect()).GetCollection("live"));
  fmt::print("a restart loads the {} points held in {:.2f} s\n", held.point_count,
             restart.Seconds());
}

// The calls alternate, so that both sizes meet the same disk.
void Crowd(int few, int many, int calls) {
  const TemporaryFolder folder;
  ServerProcess process(folder.path());
  const Client client = Must(process.Connect());
  std::vector feeds = {SensorFeed(client, "few", few), SensorFeed(client, "many", many)};
  std::vector<std::vector<double>> times(feeds.size());
  for (SensorFeed& feed : feeds) feed.Tick();
  for (int call = 0; call < calls; ++call) {
    for (size_t i = 0; i < feeds.size(); ++i) {
      const Stopwatch stopwatch;
      feeds[i].TickOne();
      times[i].push_back(stopwatch.Seconds() * 1e3);
    }
  }
  const double among_few = Percentile(times[0], 50);
  const double among_many = Percentile(times[1], 50);
  fmt::print("an append takes {:.3f} ms among {} recordings and {:.3f} ms among {}: {:.2f} times\n",
             among_few, few, among_many, many, among_many / among_few);
}

int Run(std::span<char*> arguments) {
  const auto size = [&](size_t i, int otherwise) {
    return i + 2 < arguments.size() ? std::max(1, std::stoi(arguments[i + 2])) : otherwise;
  };
  const std::string mode = arguments.size() > 1 ? arguments[1] : "";
  if (mode == "ticks") {
    Ticks(size(0, 10'000), size(1, 20'000), size(2, 100));
  } else if (mode == "crowd") {
    Crowd(size(0, 1'000), size(1, 100'000), size(2, 5'000));
  } else {
    fmt::print(stderr, "usage: live_bench ticks|crowd [SIZE...]\n");
    return 2;
  }
  return 0;
}

}  // namespace
}  // namespace warpkin::bench

int main(int count, char** arguments) try {
  return warpkin::bench::Run({arguments, static_cast<size_t>(count)});
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
