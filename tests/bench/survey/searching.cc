#include <algorithm>
#include <cmath>

#include "fmt/core.h"
#include "tests/bench/survey/groups.h"

namespace warpkin::survey {
namespace {

constexpr int kVariantPoints = 1'000'000;

// Times a search, which must at least beat brute force.
double AgainstBruteForce(const Rig& rig, const std::string& name, const std::string& collection,
                         SearchOptions options, std::span<const Query> queries = {}) {
  const double pruned = rig.Search(collection, options, queries);
  options.pruning = Pruning::kNone;
  return rig.Report(name, pruned, {"brute force", rig.Search(collection, options, queries), 1});
}

// Fast oscillations, which resemble no kind of workload.
std::vector<Query> Strangers(int length) {
  std::vector<Query> queries(Rig::kQueryCount);
  double frequency = 1;
  for (Query& query : queries) {
    for (int i = 0; i < length; ++i) query.values.data.push_back(std::sin(frequency * i));
    frequency += 0.001;
  }
  return queries;
}

// How series differ from those of the workload.
struct Variant {
  int spread = 0;  // Each has up to so many points fewer.
  int channels = 1;
  int decades = 0;  // Each is multiplied by up to this power of ten.
};

void TimeShape(const Rig& rig, const std::string& name, Variant variant, const Settings& settings) {
  const Workload& workload = rig.workload();
  const auto make = [&](uint64_t seed, int index) {
    const int length = workload.length - index * 7 % (variant.spread + 1);
    Series series = MakeSeries(workload.kind, seed, index, length, variant.channels);
    const double scale = std::pow(10, variant.decades * (index * 37 % 101) / 100.0);
    for (double& value : series.values.data) value *= scale;
    return series;
  };
  std::vector<Series> series(rig.Subset(kVariantPoints / variant.channels).size());
  std::vector<Query> queries(Rig::kQueryCount);
  for (int i = 0; i < std::ssize(series); ++i) series[i] = make(1, i);
  for (int i = 0; i < std::ssize(queries); ++i) queries[i].values = make(2, i).values;
  rig.Import("shape", series, settings);
  AgainstBruteForce(rig, fmt::format("{}, {} series", name, series.size()), "shape", {}, queries);
  Must(rig.client().DropCollection("shape"));
}

}  // namespace

void TimeSearches(Rig& rig) {
  const double nearest = AgainstBruteForce(rig, "1-NN", Rig::kMain, {});
  const auto against_nearest = [&](const std::string& name, const SearchOptions& options,
                                   double factor) {
    rig.Report(name, rig.Search(Rig::kMain, options), {"1-NN", nearest, factor});
  };
  against_nearest("k = 100", {.k = 100}, 30);

  // The limit is the least of ten queries' nearest distances, so that most answers are short.
  std::vector<double> distances;
  for (const Query& query : rig.queries().first(10)) {
    distances.push_back(Must(rig.client().Search(Rig::kMain, query)).neighbors.at(0).distance);
  }
  against_nearest("range", {.max_distance = std::ranges::min(distances)}, 3);
  against_nearest("filter that keeps 1%", {.filter = {Filter::TagIn{"bucket", {7.0}}}}, 1.5);
  against_nearest("filter that keeps half", {.filter = {Filter::TagRange{"bucket", 50}}}, 2);
  rig.Report("with the path", rig.Search(Rig::kMain, {.paths = true}));
  AgainstBruteForce(rig, "a query unlike anything stored", Rig::kMain, {},
                    Strangers(rig.workload().length));

  const std::span<const Series> subset = rig.Subset(kVariantPoints / 4);
  rig.Import("other", subset);
  for (const std::string window : {"0", "20%", "full"}) {
    const Comparison comparison = {.window = window};
    rig.Import("own", subset, {.comparison = comparison});
    const double own = AgainstBruteForce(
        rig, fmt::format("window {}, {} series", window, subset.size()), "own", {});
    rig.Report(fmt::format("window {} as an override", window),
               rig.Search("other", {.comparison = comparison}), {"the collection's own", own, 2});
    Must(rig.client().DropCollection("own"));
  }
  Must(rig.client().DropCollection("other"));
}

void TimeMeasures(Rig& rig) {
  for (const char* measure :
       {"euclidean", "manhattan", "erp", "edr", "lcss", "adtw", "msm", "twe"}) {
    AgainstBruteForce(rig, measure, Rig::kMain, {.comparison = {measure}});
  }
}

void TimeShapes(Rig& rig) {
  const int spread = rig.workload().length / 5;
  TimeShape(rig, "resampled lengths", {.spread = spread}, {});
  TimeShape(rig, "native lengths", {.spread = spread}, {.lengths = Lengths::kNative});
  TimeShape(rig, "3 channels", {.channels = 3}, {});
  TimeShape(rig, "raw values of any size", {.decades = 8}, {.normalize = Normalize::kNone});
}

void TimeFind(Rig& rig) {
  // The series, joined so that each starts where the last one ended.
  RecordingPiece whole = {.id = "whole"};
  std::vector<double>& values = whole.values.data;
  for (const Series& series :
       rig.Subset(kVariantPoints / std::max(2, rig.workload().length / 64))) {
    const double shift = values.empty() ? 0 : values.back() - series.values.data[0];
    for (const double value : series.values.data) values.push_back(value + shift);
  }
  const Client& client = rig.client();
  rig.Report(fmt::format("import a recording of {} points", values.size()),
             Seconds([&] { Must(client.Append("recordings", whole, {.create = true})); }));

  const auto find = [&](const FindOptions& options) {
    return rig.Each([&](int count) {
      std::vector<Pattern> patterns;
      for (const Query& query : rig.queries().first(count)) patterns.push_back({query.values});
      Must(
          client.FindBatch("recordings", SourceOf(std::move(patterns)), options, Discard<Matches>));
    });
  };
  const double best = rig.Report("find", find({}));
  rig.Report("find, k = 10", find({.k = 10}), {"k = 1", best, 4});
  rig.Report("find under euclidean", find({.comparison = {"euclidean"}}), {"dtw", best, 2});
  rig.Report("find under erp", find({.comparison = {"erp"}}), {"dtw", best, 30});

  RecordingPiece piece = {
      .id = "whole", .start = std::ssize(values), .values = rig.queries()[0].values};
  rig.Report("append one series' worth", rig.Each([&](int count) {
    for (; count > 0; --count, *piece.start += piece.values.length())
      Must(client.Append("recordings", piece));
  }));
  Must(client.DropCollection("recordings"));
}

}  // namespace warpkin::survey
