#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "core/knn/search.h"
#include "core/pairwise/pairs.h"
#include "gtest/gtest.h"
#include "tests/core/samples.h"

namespace warpkin::core {

// Runs `work(job)` and returns what it returns.
template <class Work>
auto RunOn(Scheduler& scheduler, Work work, const Interruption& interruption = {}) {
  decltype(work(std::declval<Job&>())) result;
  const absl::Status status = scheduler.Run(interruption, [&](Job& job) {
    result = work(job);
    return absl::OkStatus();
  });
  if (!status.ok()) result = status;
  return result;
}

inline SeriesPtr MakeSeries(std::string id, std::vector<double> values, std::string label = "") {
  return std::make_shared<const Series>(
      Series{{std::move(id), std::move(label)}, {std::move(values)}});
}

// Stands in for std::stable_sort, which uses a function that clang warns about.
template <class T, class Key>
void StableSortBy(std::vector<T>& items, Key key) {
  std::multimap<double, T> sorted;
  for (const T& item : items) sorted.emplace(key(item), item);
  items.clear();
  for (const auto& entry : sorted) items.push_back(entry.second);
}

// A collection of raw values, and the definitions of SNN worked out by brute force.
class ModelTest : public testing::Test {
 protected:
  template <class Work>
  auto Try(Work work) {
    return RunOn(scheduler_, work);
  }
  template <class Work>
  auto Do(Work work) {
    return Try(work).value();
  }

  void Reset(const Settings& settings) { snapshot_ = Snapshot(settings); }
  void Add(std::vector<SeriesPtr> series) {
    snapshot_ = Do([&](Job& job) { return snapshot_.With(series, job); });
  }
  void Remove(const std::vector<std::string>& ids) {
    snapshot_ = Do([&](Job& job) { return snapshot_.Without(ids, job); });
  }
  const Comparison& comparison() const { return snapshot_.settings().comparison; }
  Query Stored(const std::string& id) const { return Query::Stored(*snapshot_.Find(id)); }

  size_t Below(size_t limit) { return random_() % limit; }

  // Few distinct values make ties and duplicates common. One in twenty lies far from the rest.
  std::vector<double> RandomValues() {
    const bool native = snapshot_.settings().lengths == Lengths::kNative;
    std::vector<double> values(native ? 3 + Below(3) : 4);
    const double scale = Below(20) == 0 ? 50 : 1;
    for (double& value : values) value = scale * static_cast<double>(Below(3));
    return values;
  }
  SeriesPtr RandomSeries(size_t number) {
    return MakeSeries(std::to_string(number), RandomValues(), std::string(Below(4), 'x'));
  }
  void AddRandom(size_t count) {
    std::vector<SeriesPtr> series(count);
    for (size_t i = 0; i < count; ++i) series[i] = RandomSeries(i);
    Add(series);
  }

  // Every series but the query's own, nearest first.
  std::vector<Hit> Ranking(const Query& query) {
    std::vector<Hit> hits;
    for (const SeriesPtr& other : samples::All(snapshot_)) {
      if (other.get() == query.left_out) continue;
      hits.push_back({other.get(), Do([&](Job& job) {
                        return Distance(snapshot_.settings(), comparison(), query.values,
                                        other->values.view(), job);
                      })});
    }
    std::ranges::sort(hits, HitLess);
    return hits;
  }

  // In the order of the addresses.
  using Members = std::vector<const Series*>;
  Members Neighborhood(const Query& query, size_t s) {
    Members members;
    if (query.left_out != nullptr) members.push_back(query.left_out);
    for (const Hit& hit : Ranking(query)) members.push_back(hit.series);
    members.resize(s);
    std::ranges::sort(members);
    return members;
  }
  std::map<const Series*, Members> Neighborhoods(size_t s) {
    std::map<const Series*, Members> all;
    for (const SeriesPtr& one : samples::All(snapshot_)) {
      all[one.get()] = Neighborhood(Query::Stored(*one), s);
    }
    return all;
  }
  static size_t Shared(const Members& a, const Members& b) {
    return std::ranges::count_if(a,
                                 [&](const Series* x) { return std::ranges::binary_search(b, x); });
  }

  static Settings Raw(const char* measure = "dtw", Lengths lengths = Lengths::kResample) {
    Comparison comparison{Measure::Parse(measure).value(), Window::Radius(1)};
    comparison.parameters.Set("epsilon", 0.5);
    return {.comparison = comparison, .normalize = Normalize::kNone, .lengths = lengths};
  }

  Scheduler scheduler_{2};
  Snapshot snapshot_{Raw()};
  std::mt19937_64 random_{1};
};

}  // namespace warpkin::core
