// Times every feature through a real server, and points out cliffs. Run it by scripts/bench.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>
#include <string_view>

#include "fmt/core.h"
#include "tests/bench/survey/groups.h"

namespace warpkin::survey {
namespace {

constexpr std::string_view kUsage = R"(Usage: scripts/bench [--full] [WORD...]

Times every feature on fresh servers. Search times are for one query of a batch, on all cores. A
case that takes too long beside its reference is marked CLIFF, and listed again at the end.
Without a WORD, every feature is then timed from Python against the command line.

  --full  Up to 1,000,000 series, timed for longer. Needs 8 GB of memory and 4 GB of disk.
  WORD    Only what has every word in its name, such as "noisy search" or "x4096". The names:
)";

struct Group {
  const char* name;
  void (*run)(Rig&);
};

constexpr auto kGroups = std::to_array<Group>({{"search", TimeSearches},
                                               {"measures", TimeMeasures},
                                               {"shapes", TimeShapes},
                                               {"find", TimeFind},
                                               {"snn", TimeSnn},
                                               {"evaluation", TimeEvaluation},
                                               {"clients", TimeClients},
                                               {"writes", TimeWrites}});

void PrintUsage(bool full) {
  fmt::print("{}\n ", kUsage);
  for (const Workload& workload : Workloads(full)) fmt::print(" {}", workload.Name());
  fmt::print("\n ");
  for (const Group& group : kGroups) fmt::print(" {}", group.name);
  fmt::print("\n");
}

int Run(std::vector<std::string> words) {
  const bool full = std::erase(words, "--full") > 0;
  const auto folder =
      std::filesystem::temp_directory_path() / fmt::format("warpkin-survey-{}", getpid());
  std::vector<std::string> cliffs;
  bool ran = false;
  for (const Workload& workload : Workloads(full)) {
    std::optional<Rig> rig;
    for (const Group& group : kGroups) {
      const std::string name = workload.Name() + " " + group.name;
      const auto in_name = [&name](const std::string& word) {
        return name.find(word) != std::string::npos;
      };
      if (!std::ranges::all_of(words, in_name)) continue;
      if (!rig) rig.emplace(workload, full, folder, cliffs);
      group.run(*rig);
      ran = true;
    }
    if (rig) fmt::print("\n");
  }
  if (!ran) {
    PrintUsage(full);
    return std::ranges::count(words, "--help") > 0 ? 0 : 2;
  }
  fmt::print("Cliffs: {}\n", cliffs.size());
  for (const std::string& line : cliffs) fmt::print("{}\n", line);
  return 0;
}

}  // namespace
}  // namespace warpkin::survey

int main(int argc, char** argv) {
  try {
    return warpkin::survey::Run({argv + 1, argv + argc});
  } catch (const std::exception& failure) {
    fmt::print(stderr, "survey: {}\n", failure.what());
    return 1;
  }
}
