// What a watch sustains, how soon it reports, and what it costs against Find, with a server process
// on loopback.
//
//   watch_bench [sustained | latency | against-find] [SECONDS]
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <random>
#include <semaphore>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "common/stopwatch.h"
#include "proto/transport.h"
#include "tests/bench/must.h"
#include "tests/server/store/server_process.h"

namespace warpkin::bench {
namespace {

constexpr int kPatterns = 100;
constexpr int kLength = 128;
// Between z-normalised walks under DTW, about one stretch in 2,000 is this near to a pattern.
constexpr double kLimit = 2;

// Random walks that go on from call to call.
class Sensors {
 public:
  Sensors(int count, uint64_t seed) : levels_(count), random_(seed) {}

  std::vector<RecordingPiece> Next(int points) {
    std::vector<RecordingPiece> pieces(levels_.size());
    for (size_t i = 0; i < pieces.size(); ++i) {
      pieces[i].id = "sensor-" + std::to_string(i);
      for (int point = 0; point < points; ++point) {
        levels_[i] += step_(random_);
        pieces[i].values.data.push_back(levels_[i]);
      }
    }
    return pieces;
  }

 private:
  std::vector<double> levels_;
  std::mt19937_64 random_;
  std::uniform_real_distribution<double> step_{-1, 1};
};

std::vector<Pattern> Patterns() {
  std::vector<Pattern> patterns;
  for (RecordingPiece& walk : Sensors(kPatterns, 1).Next(kLength)) {
    patterns.push_back({.values = std::move(walk.values)});
  }
  return patterns;
}

// A server of its own, with an empty collection.
class Rig {
 public:
  Rig() { Must(client_.CreateCollection("c", {}, CollectionKind::kRecordings)); }

  const Client& client() const { return client_; }
  double CpuSeconds() const { return process_.CpuSeconds(); }
  void Append(std::vector<RecordingPiece> pieces) const {
    Must(client_.AppendAtEnd("c", SourceOf(std::move(pieces))));
  }

 private:
  server::TemporaryFolder folder_;
  server::ServerProcess process_{folder_.path()};
  Client client_ = Must(process_.Connect());
};

// A watch on a thread of its own, which notes when each match arrives.
class Listener {
 public:
  struct Arrival {
    int64_t due;  // The length of its recording from which it could be reported.
    double seconds;
  };

  Listener(const Rig& rig, const Stopwatch& clock) : rig_(rig) {
    const auto take = [this, &clock](const WatchMatch& match) {
      if (match.id.starts_with("signal")) {
        if (match.query == 0 && match.start == 0) signalled_.release();
      } else {
        arrivals_.push_back({.due = match.end + kLength - 1, .seconds = clock.Seconds()});
      }
      return absl::OkStatus();
    };
    thread_ = std::jthread([this, take](const std::stop_token& stop) {
      const auto begin = [this](const Settings&) {
        signalled_.release();
        return absl::OkStatus();
      };
      WatchCursor cursor;
      Must(rig_.client()
               .WithTimeout(std::chrono::hours(24))
               .Watch("c", Patterns(), {.max_distance = kLimit}, cursor,
                      {.match = take, .begun = begin}, stop));
    });
    signalled_.acquire();
  }

  // Waits until the watch has caught up, which the match in a new recording shows.
  void AwaitQuiet() {
    RecordingPiece signal{.id = "signal-" + std::to_string(++signals_),
                          .values = Patterns()[0].values};
    signal.values.data.resize(2 * size_t{kLength}, NAN);
    rig_.Append({signal});
    signalled_.acquire();
  }

  std::vector<Arrival> Finish() {
    AwaitQuiet();
    thread_.request_stop();
    thread_.join();
    return std::move(arrivals_);
  }

 private:
  const Rig& rig_;
  std::counting_semaphore<> signalled_{0};
  int signals_ = 0;
  std::vector<Arrival> arrivals_;
  std::jthread thread_;
};

// Gives 10,000 sensors a point each a tick. A `ticks_a_second` of 0 means as fast as it goes.
void Tick(double ticks_a_second, double seconds) {
  constexpr int kSensors = 10'000;
  const Rig rig;
  Sensors sensors(kSensors, 2);
  rig.Append(sensors.Next(kLength));
  const Stopwatch clock;
  Listener listener(rig, clock);
  // So that matches are held, and fall due from the first tick on.
  rig.Append(sensors.Next(kLength));
  listener.AwaitQuiet();

  const int64_t first_length = 2 * int64_t{kLength} + 1;
  const double cpu_before = rig.CpuSeconds();
  const double start = clock.Seconds();
  std::vector<double> replied;
  while (clock.Seconds() - start < seconds) {
    std::vector<RecordingPiece> pieces = sensors.Next(1);
    const double wait =
        start + static_cast<double>(replied.size()) / ticks_a_second - clock.Seconds();
    if (ticks_a_second > 0) std::this_thread::sleep_for(std::chrono::duration<double>(wait));
    rig.Append(std::move(pieces));
    replied.push_back(clock.Seconds());
  }
  std::vector<double> delays;
  for (const auto [due, arrived] : listener.Finish()) {
    if (due >= first_length) delays.push_back(1e3 * (arrived - replied.at(due - first_length)));
  }
  const double elapsed = clock.Seconds() - start;
  const auto ticks = static_cast<double>(replied.size());
  std::ranges::sort(delays);
  std::printf(
      "%.0f ticks, %.0f points a second until the watch had caught up, %.1f ms of server CPU a "
      "tick\n  %zu reports, after the append's reply by %.1f ms (median), %.1f ms (p99)\n",
      ticks, ticks * kSensors / elapsed, 1e3 * (rig.CpuSeconds() - cpu_before) / ticks,
      delays.size(), delays.at(delays.size() / 2), delays.at(delays.size() * 99 / 100));
}

// The watch's cost is the server's CPU time beyond that of the same appends without it. The appends
// are paced, so that it takes each by itself.
void AgainstFind(int recordings, int appends) {
  constexpr int kPoints = 1'000;
  const auto pause = std::chrono::microseconds(2'000 * recordings);
  const auto feed = [&](const Rig& rig) {
    Sensors sensors(recordings, 2);
    for (int i = 0; i < appends; ++i) {
      rig.Append(sensors.Next(kPoints));
      std::this_thread::sleep_for(pause);
    }
  };
  const Rig plain;
  const double idle = plain.CpuSeconds();
  feed(plain);
  const double after_appends = plain.CpuSeconds();
  size_t found = 0;
  const auto count = [&](const Matches& matches) {
    found += matches.matches.size();
    return absl::OkStatus();
  };
  Must(plain.client().FindBatch("c", SourceOf(Patterns()), {.max_distance = kLimit}, count));
  const double find = plain.CpuSeconds() - after_appends;

  const Rig watched;
  const Stopwatch clock;
  const double before = watched.CpuSeconds();
  Listener listener(watched, clock);
  feed(watched);
  const size_t reported = listener.Finish().size();
  const double watch = watched.CpuSeconds() - before - (after_appends - idle);
  std::printf("%d recordings, %d appends: find %.2f s (%zu matches), watch %.2f s (%zu): %.2fx\n",
              recordings, appends, find, found, watch, reported, watch / find);
}

void Run(std::string_view part, double seconds) {
  if (part.empty() || part == "sustained") {
    Tick(/*ticks_a_second=*/10, seconds);
    Tick(/*ticks_a_second=*/0, seconds / 2);
  }
  if (part.empty() || part == "latency") Tick(/*ticks_a_second=*/1, seconds);
  if (part.empty() || part == "against-find") {
    AgainstFind(/*recordings=*/1, /*appends=*/1'000);
    AgainstFind(/*recordings=*/100, /*appends=*/10);
  }
}

}  // namespace
}  // namespace warpkin::bench

int main(int argc, char** argv) {
  warpkin::transport::TurnOffDeadlockDetection();
  try {
    warpkin::bench::Run(argc > 1 ? argv[1] : "", argc > 2 ? std::strtod(argv[2], nullptr) : 20);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
  }
}
