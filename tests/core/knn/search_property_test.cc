#include <map>

#include "tests/core/every_target.h"
#include "tests/core/reference.h"
#include "tests/core/world.h"

namespace warpkin::core {
namespace {

using samples::Random;
using samples::Spelled;
using samples::WithJob;

// Writes and deletes at random, and returns what a plain map holds afterwards.
std::vector<SeriesPtr> Populate(World& world, Snapshot& snapshot) {
  std::map<std::string, SeriesPtr> model;
  for (int write = world.random.Between(1, 4); write > 0; --write) {
    std::map<std::string, SeriesPtr> batch;
    for (int i = world.random.Between(1, world.random.OneIn(2) ? 150 : 10); i > 0; --i) {
      const SeriesPtr series = world.DrawSeries(400);
      model[series->id] = batch[series->id] = series;
    }
    std::vector<SeriesPtr> added;
    for (const auto& entry : batch) added.push_back(entry.second);
    snapshot = samples::Add(snapshot, added);

    std::vector<std::string> deleted;
    const int share = world.random.Between(2, 20);
    for (const auto& entry : model) {
      if (world.random.OneIn(share)) deleted.push_back(entry.first);
    }
    for (const std::string& id : deleted) model.erase(id);
    snapshot = WithJob([&](Job& job) { return snapshot.Without(deleted, job); }).value();
  }
  std::vector<SeriesPtr> series;
  for (const auto& entry : model) series.push_back(entry.second);
  std::ranges::sort(series, IdLess, [](const SeriesPtr& one) { return one->id; });
  return series;
}

SearchOptions AnyOptions(World& world) {
  Random& random = world.random;
  SearchOptions options{.comparison =
                            random.OneIn(2) ? world.settings.comparison : world.AnyComparison()};
  options.k = random.OneIn(2) ? 1 : random.Between(1, 40);
  if (random.OneIn(6)) options.pruning = random.OneIn(2) ? Pruning::kNone : Pruning::kKeoghOnly;
  if (random.OneIn(4)) {
    const Filter label{Filter::LabelIn{{"x"}}};
    const Filter range{Filter::TagRange{"n", 2, 7}};
    const Filter either{Filter::Any{{label, {Filter::TagIn{"n", {3.0, "3"}}}}}};
    options.filter = {
        Filter::All{{range, random.OneIn(2) ? either : Filter{Filter::None{{label}}}}}};
  }
  return options;
}

TEST(SearchProperty, EqualsBruteForceBitForBit) {
  ForEveryTarget(50, [](uint64_t seed) {
    World world(seed);
    Snapshot snapshot(world.settings);
    const std::vector<SeriesPtr> series = Populate(world, snapshot);
    ASSERT_EQ(samples::All(snapshot), series);

    for (int i = 0; i < 4; ++i) {
      Values values = world.Draw();
      if (world.random.OneIn(8)) {
        values = world.random.Draw(world.random.AnyShape(), world.length + 5, world.channels);
      }
      const bool by_id = !series.empty() && world.random.OneIn(4);
      const Query query = by_id ? Query::Stored(*series[i % series.size()]) : Query{values.view()};
      SearchOptions options = AnyOptions(world);
      std::vector<Hit> expected = reference::Search(snapshot.settings(), series, query, options);
      const Answer answer = samples::SearchOne(snapshot, query, options);
      ASSERT_EQ(Spelled(answer.hits), Spelled(expected)) << options.comparison.measure.name();
      ASSERT_EQ(Accounted(answer.stats), answer.stats.candidates);
      if (expected.empty()) continue;

      // A limit right on a distance leaves no margin for any bound.
      options.max_distance = expected[expected.size() / 2].distance;
      std::erase_if(expected, [&](const Hit& hit) { return hit.distance > options.max_distance; });
      ASSERT_EQ(Spelled(samples::SearchOne(snapshot, query, options).hits), Spelled(expected));
    }
  });
}

}  // namespace
}  // namespace warpkin::core
