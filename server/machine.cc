#include "server/machine.h"

#include <malloc.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"

namespace warpkin::server {
namespace {

namespace fs = std::filesystem;

// The numbers that start a file. A missing file and "max" give none.
std::vector<int64_t> NumbersIn(const fs::path& path) {
  std::ifstream file(path);
  std::vector<int64_t> numbers;
  for (int64_t number = 0; file >> number;) numbers.push_back(number);
  return numbers;
}

// Lowers `machine` to the limits of one control group, of version 1 or 2.
void Constrain(const fs::path& group, Machine& machine) {
  for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
    for (const int64_t bytes : NumbersIn(group / name)) {
      machine.memory_bytes = std::min(machine.memory_bytes, static_cast<size_t>(bytes));
    }
  }
  std::vector<int64_t> quota_and_period;
  for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
    std::ranges::copy(NumbersIn(group / name), std::back_inserter(quota_and_period));
  }
  if (quota_and_period.size() == 2 && std::ranges::min(quota_and_period) > 0) {
    const int64_t cores = (quota_and_period[0] - 1) / quota_and_period[1] + 1;
    machine.cores = static_cast<int>(std::min<int64_t>(machine.cores, cores));
  }
}

}  // namespace

Machine Machine::Probe(const fs::path& root) {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof(allowed), &allowed);
  Machine machine{std::max(1, CPU_COUNT(&allowed)),
                  static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))};
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // A line is NUMBER:CONTROLLERS:PATH, and every group along the path may set a limit.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    fs::path group = root / "sys/fs/cgroup" / fields[1];
    Constrain(group, machine);
    for (const fs::path& step : fs::path(fields[2]).relative_path()) {
      group /= step;
      Constrain(group, machine);
    }
  }
  return machine;
}

size_t Machine::DefaultBudget() const {
  constexpr size_t kFixedBytes = size_t{128} << 20;
  return (memory_bytes - std::min(kFixedBytes, memory_bytes / 2)) * 2 / 3;
}

int RaiseDescriptorLimit() {
  constexpr rlim_t kMost = 1 << 20;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, kMost));
  setrlimit(RLIMIT_NOFILE, &limit);
  getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<int>(std::min(limit.rlim_cur, kMost));
}

int MostConnections(int descriptors) {
  return std::max({1, descriptors / 4, descriptors - std::clamp(descriptors / 8, 128, 1'024)});
}

int DefaultConnections(size_t memory_budget) {
  constexpr size_t kBudgetForEach = 256 << 10;
  return static_cast<int>(std::clamp<size_t>(memory_budget / kBudgetForEach, 1'024, 100'000));
}

void ShareHeaps(int threads) { mallopt(M_ARENA_MAX, threads + 1); }

}  // namespace warpkin::server
