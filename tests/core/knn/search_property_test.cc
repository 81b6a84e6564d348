#include <map>

#include "core/pairwise/align.h"
#include "core/pairwise/square_matrix.h"
#include "tests/core/every_target.h"
#include "tests/core/reference.h"
#include "tests/core/samples.h"

namespace warpkin::core {
namespace {

using samples::Random;
using samples::Shape;
using samples::Spelled;
using samples::WithJob;

// Random settings, and series to go with them.
struct World {
  explicit World(uint64_t seed) : random(seed), shape(random.AnyShape()) {
    settings.normalize = static_cast<Normalize>(random.Between(0, 2));
    settings.lengths = random.OneIn(3) ? Lengths::kNative : Lengths::kResample;
    settings.comparison = AnyComparison();
    channels = random.OneIn(4) ? random.Between(2, 3) : 1;
    length = random.Between(1, random.OneIn(3) ? 80 : 24);
    uneven = settings.lengths == Lengths::kNative || random.OneIn(4);
  }

  Comparison AnyComparison() {
    Comparison comparison = random.AnyComparison(shape, settings.normalize);
    if (settings.lengths == Lengths::kNative && !comparison.measure.takes_window()) {
      comparison.measure = Measure();
    }
    return comparison;
  }

  Values Draw() {
    return random.Draw(shape, uneven ? random.Between((length + 1) / 2, length) : length, channels);
  }

  SeriesPtr DrawSeries(int most_ids) {
    return samples::MakeSeries("s" + std::to_string(random.Between(0, most_ids)), Draw(),
                               random.OneIn(2) ? "x" : "y", {{"n", 1.0 * random.Between(0, 9)}});
  }

  Random random;
  Shape shape;
  Settings settings;
  int channels;
  int length;
  bool uneven;
};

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
    ASSERT_EQ(snapshot.All(), series);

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

TEST(SearchProperty, DistancesEqualThePlainRecurrenceEitherWayRound) {
  ForEveryTarget(60, [](uint64_t seed) {
    World world(seed);
    world.settings.length = world.length;
    const Comparison& comparison = world.settings.comparison;
    std::vector<Values> values(world.random.Between(1, 11));
    std::vector<ValuesView> views;
    for (Values& one : values) views.push_back((one = world.Draw()).view());
    const auto columns = DistanceColumns::Create(world.settings, comparison, views).value();
    const auto matrix = WithJob([&](Job& job) { return columns.Matrix(views, job); }).value();
    for (size_t i = 0; i < matrix.size(); ++i) {
      ASSERT_EQ(matrix[i], reference::Distance(world.settings, comparison, views[i / views.size()],
                                               views[i % views.size()]));
    }
    SquareMatrix square(columns, views);
    ASSERT_EQ(WithJob([&](Job& job) { return square.Rows(0, views.size(), job); }, 2).value(),
              matrix);
  });
}

// What a path costs, as a distance.
double PathDistance(const Comparison& comparison, const Values& a, const Values& b,
                    const std::vector<PointPair>& path) {
  const auto point = [](const Values& values, int at) {
    Values one{{}, values.channels};
    for (int channel = 0; channel < values.channels; ++channel) {
      one.data.push_back(values.view().channel(channel)[at]);
    }
    return one;
  };
  const std::string name = comparison.measure.name();
  Comparison alone = comparison;
  alone.window = Window::Radius(0);
  const bool squared = name == "dtw" || name == "euclidean";
  std::map<std::pair<const Values*, int>, bool> paired;
  double sum = 0;
  for (const auto [i, j] : path) {
    sum += std::pow(reference::Distance(alone, point(a, i).view(), point(b, j).view()),
                    squared ? 2 : 1);
    paired[{&a, i}] = paired[{&b, j}] = true;
  }
  if (name == "lcss") {
    return sum + 1 - 1.0 * static_cast<double>(path.size()) / std::min(a.length(), b.length());
  }
  const Values gap{std::vector(a.channels, comparison.parameters.Get("gap").value_or(0)),
                   a.channels};
  for (const Values* values : {&a, &b}) {
    for (int at = 0; at < values->length(); ++at) {
      if (paired[{values, at}]) continue;
      sum += name == "erp" ? reference::Distance(alone, point(*values, at).view(), gap.view()) : 1;
    }
  }
  return squared ? std::sqrt(sum) : sum;
}

TEST(SearchProperty, APathCostsItsDistance) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    World world(seed);
    world.length *= seed % 10 == 0 ? 4 : 1;
    if (seed % 50 == 0) {  // More cells than the tracer keeps at once.
      world.length = 700;
      world.settings.comparison.window = Window::Full();
    }
    const Settings& settings = (world.settings.length = world.length, world.settings);
    const Values a = world.Draw();
    const Values b = world.Draw();
    const std::vector<PointPair> path =
        WithJob([&](Job& job) {
          return Align(settings, settings.comparison, a.view(), b.view(), job);
        }).value();
    const Values x = Prepare(a.view(), settings.ComparedLength(a.length()), settings.normalize);
    const Values y = Prepare(b.view(), settings.ComparedLength(b.length()), settings.normalize);
    const double distance = reference::Distance(settings.comparison, x.view(), y.view());
    ASSERT_NEAR(PathDistance(settings.comparison, x, y, path), distance, 1e-12 * (1 + distance));
    ASSERT_TRUE(std::ranges::is_sorted(path, {}, &PointPair::a));
    ASSERT_TRUE(std::ranges::is_sorted(path, {}, &PointPair::b));
  }
}

}  // namespace
}  // namespace warpkin::core
