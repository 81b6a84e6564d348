// Prints the README's table: Warpkin against the published scalar cascade, on generated data, with
// one thread on each side. Warpkin's time is that of a call from the C++ client to a server in
// another process. It fails if any answer differs.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include "client/formats/generate.h"
#include "common/stopwatch.h"
#include "fmt/core.h"
#include "tests/bench/headline/scalar_cascade.h"
#include "tests/bench/must.h"
#include "tests/server/store/server_process.h"
#include "warpkin/client.h"

namespace warpkin::bench {
namespace {

using baseline::Hit;
using Rows = std::vector<std::vector<double>>;
using Answers = std::vector<std::vector<Hit>>;

struct Case {
  const char* generator;
  int series;  // 1 for a recording.
  int length;
  int radius;
  int queries;
  int query_length = length;
  int k = 1;
};

struct Group {
  const char* work;
  std::vector<Case> cases;
};

std::vector<Group> Groups() {
  return {
      {"k-NN among 40,000 to 200,000 series",
       {{.generator = "walk", .series = 200'000, .length = 256, .radius = 13, .queries = 100},
        {.generator = "control-chart",
         .series = 100'000,
         .length = 60,
         .radius = 3,
         .queries = 100,
         .k = 10},
        {.generator = "two-patterns",
         .series = 100'000,
         .length = 128,
         .radius = 7,
         .queries = 100,
         .k = 10},
        {.generator = "cbf", .series = 40'000, .length = 128, .radius = 13, .queries = 100}}},
      {"1-NN among 70 to 1,800 series",
       {{.generator = "walk", .series = 70, .length = 320, .radius = 32, .queries = 2'000},
        {.generator = "control-chart", .series = 300, .length = 60, .radius = 6, .queries = 2'000},
        {.generator = "two-patterns",
         .series = 1'000,
         .length = 128,
         .radius = 13,
         .queries = 2'000},
        {.generator = "cbf", .series = 1'800, .length = 128, .radius = 13, .queries = 2'000}}},
      {"The best match in a long recording",
       {{.generator = "walk",
         .series = 1,
         .length = 1'000'000,
         .radius = 7,
         .queries = 20,
         .query_length = 128},
        {.generator = "walk",
         .series = 1,
         .length = 1'000'000,
         .radius = 13,
         .queries = 20,
         .query_length = 256},
        {.generator = "walk",
         .series = 1,
         .length = 1'000'000,
         .radius = 26,
         .queries = 20,
         .query_length = 512}}}};
}

Rows MakeRows(const char* generator, uint64_t seed, int count, int length) {
  const formats::Generator kind = formats::GeneratorNamed(generator).value();
  Rows rows;
  for (int i = 0; i < count; ++i)
    rows.push_back(formats::Generate(kind, seed, i, length).values.data);
  return rows;
}

// The best of three runs.
template <class Work>
double BestSeconds(Answers& answers, const Work& work) {
  double best = std::numeric_limits<double>::infinity();
  for (int run = 0; run < 3; ++run) {
    answers.clear();
    const Stopwatch stopwatch;
    work();
    best = std::min(best, stopwatch.Seconds());
  }
  return best;
}

double TimeBaseline(const Case& of, const Rows& data, const Rows& queries, Answers& answers) {
  if (of.series == 1) {
    const baseline::Recording recording(data[0], of.radius);
    return BestSeconds(answers, [&] {
      for (const auto& query : queries) answers.push_back({recording.BestMatch(query)});
    });
  }
  const baseline::Collection collection(data, of.radius);
  return BestSeconds(answers, [&] {
    for (const auto& query : queries) answers.push_back(collection.Nearest(query, of.k));
  });
}

WriteOptions Creating(const Case& of) {
  return {.create = true, .settings = {.comparison = {.window = std::to_string(of.radius)}}};
}

double TimeFind(const Client& client, const Case& of, const Rows& data, const Rows& queries,
                Answers& answers) {
  Must(client.Append("data", RecordingPiece{.id = "0", .values = {data[0]}}, Creating(of)));
  std::vector<Pattern> patterns;
  for (const auto& query : queries) patterns.push_back({.values = {query}});
  const auto keep = [&answers](const Matches& found) {
    const Match& best = found.matches.at(0);
    answers.push_back({{best.distance, static_cast<size_t>(best.start)}});
    return absl::OkStatus();
  };
  return BestSeconds(answers,
                     [&] { Must(client.FindBatch("data", SourceOf(patterns), {}, keep)); });
}

double TimeSearch(const Client& client, const Case& of, const Rows& data, const Rows& queries,
                  Answers& answers) {
  std::vector<Series> series;
  for (const auto& row : data)
    series.push_back({.id = std::to_string(series.size()), .values = {row}});
  Must(client.Write("data", std::move(series), Creating(of)));
  std::vector<Query> batch;
  for (const auto& query : queries) batch.push_back({.values = {query}});
  const auto keep = [&answers](const Answer& answer) {
    std::vector<Hit>& hits = answers.emplace_back();
    for (const Neighbor& one : answer.neighbors) hits.push_back({one.distance, std::stoul(one.id)});
    return absl::OkStatus();
  };
  return BestSeconds(answers,
                     [&] { Must(client.SearchBatch("data", SourceOf(batch), {.k = of.k}, keep)); });
}

bool AreSame(const Answers& expected, const Answers& found) {
  // The baseline's running sums round more than the engine's statistics do.
  const auto same_hit = [](const Hit& a, const Hit& b) {
    return a.position == b.position && std::abs(a.distance - b.distance) <= 1e-6 * a.distance;
  };
  return std::ranges::equal(expected, found, [&](const auto& a, const auto& b) {
    return std::ranges::equal(a, b, same_hit);
  });
}

// How many times as fast Warpkin is.
double Race(const Client& client, const Case& of, uint64_t seed) {
  const Rows data = MakeRows(of.generator, seed, of.series, of.length);
  const Rows queries = MakeRows(of.generator, seed + 1, of.queries, of.query_length);
  Answers expected;
  Answers found;
  const double baseline_seconds = TimeBaseline(of, data, queries, expected);
  const double seconds = (of.series == 1 ? TimeFind : TimeSearch)(client, of, data, queries, found);
  Must(client.DropCollection("data"));
  if (!AreSame(expected, found)) throw std::runtime_error("the answers differ from the baseline's");
  fmt::print(
      stderr,
      "{} {} x {}, {} queries of {}, radius {}, k = {}: {:.1f} ms against {:.0f}, {:.1f} times\n",
      of.generator, of.series, of.length, of.queries, of.query_length, of.radius, of.k,
      1e3 * seconds, 1e3 * baseline_seconds, baseline_seconds / seconds);
  return baseline_seconds / seconds;
}

void PrintTable(const std::filesystem::path& folder, uint64_t seed) {
  setenv("WARPKIN_THREADS", "1", /*overwrite=*/1);
  server::ServerProcess server(folder);
  const Client client = Must(server.Connect());
  std::string table = "| Work | Times as fast |\n|---|---:|\n";
  for (const Group& group : Groups()) {
    double logarithms = 0;
    for (const Case& one : group.cases) logarithms += std::log(Race(client, one, seed));
    const double mean = std::exp(logarithms / static_cast<double>(group.cases.size()));
    table += fmt::format("| {} | {:.0f} |\n", group.work, mean);
  }
  fmt::print("{}", table);
}

}  // namespace
}  // namespace warpkin::bench

// headline [SEED]
int main(int argc, char** argv) {
  std::string folder = std::filesystem::temp_directory_path() / "warpkin-headline-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return EXIT_FAILURE;
  int status = EXIT_SUCCESS;
  try {
    warpkin::bench::PrintTable(folder, argc > 1 ? std::stoull(argv[1]) : 1);
  } catch (const std::exception& error) {
    fmt::print(stderr, "headline: {}\n", error.what());
    status = EXIT_FAILURE;
  }
  std::filesystem::remove_all(folder);
  return status;
}
