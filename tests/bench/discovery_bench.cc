// Times motifs or anomalies in one recording, in the engine alone.
//
//   discovery_bench motifs|anomalies|length DATA POINTS LENGTH [MEASURE [K [THREADS [NEIGHBOR]]]]
//
// DATA is a file of numbers, or one of walk, noise, sine (periodic but for rounding) and ramp.
#include <sys/resource.h>

#include <cmath>
#include <cstdio>
#include <fstream>
#include <numbers>
#include <random>
#include <string>
#include <vector>

#include "common/stopwatch.h"
#include "core/mining/anomalies.h"
#include "core/mining/motifs.h"
#include "core/mining/period.h"

namespace warpkin::core {
namespace {

Values Load(const std::string& data, int points) {
  Values values;
  std::ifstream file(data);
  std::mt19937_64 random(points);
  std::normal_distribution<double> normal;
  double value = 0;
  for (int i = 0; i < points; ++i) {
    if (data == "walk") {
      value += normal(random);
    } else if (data == "noise") {
      value = normal(random);
    } else if (data == "sine") {
      value = std::sin(2 * std::numbers::pi * i / 100);
    } else if (data == "ramp") {
      value = 0.1 * i;
    } else if (!(file >> value)) {
      break;
    }
    values.data.push_back(value);
  }
  return values;
}

void Print(const Item& item, const Item& other, double distance) {
  std::printf("%ld~%ld %.6g  ", item.start, other.start, distance);
}

void Print(const SearchStats& stats, size_t estimate) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("\n  pruned");
  for (const uint64_t pruned : stats.pruned) std::printf(" %.3g", static_cast<double>(pruned));
  std::printf(", completed %lu, cells %.3g, estimate %zu MB, peak %ld MB", stats.completed,
              static_cast<double>(stats.cells_computed), estimate >> 20U, usage.ru_maxrss / 1024);
}

absl::Status Run(const std::vector<std::string>& args, Job& job) {
  const Values values = Load(args[2], std::stoi(args[3]));
  const Recording recording = Recording({"r"}, 1, Clock::kNone).Appended(values.view(), {}).value();
  const RecordingSet set =
      RecordingSet(Settings()).With({std::make_shared<const Recording>(recording)}).value();
  const DiscoveryOptions options{
      .comparison = Resolve(set.settings(), {.measure = Measure::Parse(args[5]).value()}).value(),
      .k = std::stoul(args[6]),
      .length = std::stoi(args[4])};
  const Stopwatch stopwatch;
  if (args[1] == "motifs") {
    const Motifs found = FindMotifs(set, {options}, job).value();
    for (const Motif& motif : found.motifs) Print(motif.a, motif.b, motif.distance);
    Print(found.stats, MotifMemoryBytes(set, {options}, job.AvailableThreads()));
  } else if (args[1] == "anomalies") {
    const AnomalyOptions ranking{options, std::stoul(args[8])};
    const Anomalies found = FindAnomalies(set, ranking, job).value();
    for (const Anomaly& one : found.anomalies) Print(one.item, one.neighbor, one.distance);
    Print(found.stats, AnomalyMemoryBytes(set, ranking, job.AvailableThreads()));
  } else {
    const SuggestedLength found = SuggestLength(set, {}, {}, job).value();
    std::printf("length %d, period %d at %.2f", found.length, found.period, found.correlation);
  }
  std::printf(": %.3f s\n", stopwatch.Seconds());
  return absl::OkStatus();
}

}  // namespace
}  // namespace warpkin::core

int main(int argc, char** argv) {
  std::vector<std::string> args(argv, argv + argc);
  if (args.size() < 5) {
    std::fputs("usage: see the head of discovery_bench.cc\n", stderr);
    return 2;
  }
  const std::vector<std::string> defaults = {"dtw", "3", "1", "1"};
  for (size_t i = args.size() - 5; i < defaults.size(); ++i) args.push_back(defaults[i]);
  warpkin::core::Scheduler scheduler(std::stoi(args[7]));
  const auto run = [&](warpkin::core::Job& job) { return warpkin::core::Run(args, job); };
  return scheduler.Run({}, run).ok() ? 0 : 1;
}
