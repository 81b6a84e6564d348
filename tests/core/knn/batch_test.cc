// Batches that read large segments together, and the matrix product that some of them take.
#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "core/index/segment.h"
#include "core/knn/product_filter.h"
#include "tests/core/every_target.h"
#include "tests/core/reference.h"
#include "tests/core/world.h"

namespace warpkin::core {
namespace {

using samples::Random;
using samples::Shape;
using samples::Spelled;
using samples::WithJob;

std::vector<Answer> SearchAll(const Snapshot& snapshot, std::span<const Query> queries,
                              const SearchOptions& options, int threads = 1) {
  const auto search = [&](Job& job) { return Search(snapshot, queries, options, job); };
  return WithJob(search, threads).value();
}

// Series of codes that lie within `spread` of each other, or at the ends of the range.
AlignedArray<Code> DrawCodes(Random& random, size_t count, int spread, bool extreme) {
  AlignedArray<Code> codes(count);
  std::generate_n(codes.data(), count, [&] {
    return kMaxCode - (extreme ? random.Between(0, 1) * kMaxCode : random.Between(0, spread));
  });
  return codes;
}

double CostOf(PairCost pair, const Code* a, const Code* b, size_t size) {
  double cost = 0;
  for (size_t i = 0; i < size; ++i) {
    const double apart = std::abs(a[i] - b[i]);
    cost += pair == PairCost::kSquared ? apart * apart : apart;
  }
  return cost;
}

TEST(ProductFilter, KeepsEveryRowWithinTheThresholdAndFewBeyond) {
  ForEveryTarget(25, [](uint64_t seed) {
    Random random(seed);
    const PairCost pair = random.OneIn(3) ? PairCost::kAbsolute : PairCost::kSquared;
    const int length = random.Between(1, random.OneIn(4) ? 600 : 40);
    const auto size = static_cast<size_t>(length);
    const int queries = random.Between(1, 70);
    const int spread = kMaxCode >> random.Between(0, 8);
    const bool extreme = random.OneIn(4);
    const AlignedArray<Code> values = DrawCodes(random, size * kBlockSize, spread, extreme);
    const AlignedArray<Code> asked = DrawCodes(random, size * queries, spread, extreme);
    const auto cost = [&](int query, int row) {
      return CostOf(pair, asked.data() + query * size, values.data() + row * size, size);
    };
    // A threshold right on a cost leaves no margin.
    std::vector<float> thresholds(queries);
    for (int query = 0; query < queries; ++query) {
      const auto near = static_cast<float>(cost(query, query % kBlockSize));
      thresholds[query] = std::nextafter(near, INFINITY);
    }
    const float highest = std::ranges::max(thresholds);

    const QuantizedRows rows{.shortest = length, .longest = length, .values = values.data()};
    ProductFilter filter;
    filter.Start(pair, rows, queries, highest);
    for (int query = 0; query < queries; ++query) {
      filter.SetQuery(query, asked.data() + query * size);
      filter.SetThreshold(query, thresholds[query]);
    }
    const uint32_t entries = random.OneIn(2) ? ~0U : random.Between(1, 1 << 30);
    std::set<std::pair<int, int>> kept;
    filter.Scan(0, entries, /*fetch_next=*/false,
                [&](int query, int row) { kept.emplace(query, row); });

    for (int i = 0; i < queries * kBlockSize; ++i) {
      const int query = i / kBlockSize;
      const int row = i % kBlockSize;
      const bool offered = (entries >> row) % 2 == 1;
      const double exact = cost(query, row);
      if (offered && exact <= thresholds[query]) {
        ASSERT_TRUE(kept.contains({query, row}));
      } else if (!offered ||
                 (exact > thresholds[query] + 0.01 * highest + 1 && exact < 7 * highest)) {
        ASSERT_FALSE(kept.contains({query, row}));
      }
    }
  });
}

// Three writes of falling size, each of which replaces some series of the one before.
Snapshot Populate(World& world) {
  Snapshot snapshot(world.settings);
  int first = 0;
  for (const int count : {17'000, world.random.Between(1, 6'000), 60}) {
    std::vector<SeriesPtr> series;
    for (int id = first; id < first + count; ++id) {
      const Tags tags = {{"n", 1.0 * world.random.Between(0, 99)}};
      series.push_back(samples::MakeSeries(std::to_string(id), world.Draw(), "", tags));
    }
    snapshot = samples::Add(snapshot, series);
    first += count * 9 / 10;
  }
  return snapshot;
}

SearchOptions AnyOptions(World& world) {
  Random& random = world.random;
  SearchOptions options{.comparison = world.AnyComparison(), .count_ties = random.OneIn(3)};
  if (!world.uneven && random.OneIn(2)) {
    options.comparison = {.measure =
                              Measure::Parse(random.OneIn(2) ? "euclidean" : "manhattan").value()};
  }
  options.k = random.OneIn(2) ? 1 : random.Between(1, 200);
  if (random.OneIn(3)) options.filter = {Filter::TagRange{"n", 0, random.OneIn(2) ? 2.0 : 70.0}};
  return options;
}

void ExpectSame(const std::vector<Answer>& answers, const std::vector<Answer>& expected) {
  for (size_t i = 0; i < answers.size(); ++i) {
    ASSERT_EQ(Spelled(answers[i].hits), Spelled(expected[i].hits)) << "query " << i;
    const SearchStats& stats = answers[i].stats;
    ASSERT_EQ(stats.candidates, expected[i].stats.candidates);
    ASSERT_EQ(Accounted(stats), stats.candidates);
    ASSERT_LE(std::ranges::max(stats.pruned), stats.candidates);
  }
}

TEST(Batch, EqualsBruteForceBitForBit) {
  ForEveryTarget(4, [](uint64_t seed) {
    World world(seed);
    world.length = std::min(world.length, 14);
    const Snapshot snapshot = Populate(world);
    std::vector<Values> values(world.random.Between(16, 20));
    std::vector<Query> queries;
    for (Values& one : values) {
      one = world.Draw();
      const SeriesPtr stored = snapshot.Find(std::to_string(world.random.Between(0, 16'999)));
      queries.push_back(world.random.OneIn(3) ? Query::Stored(*stored) : Query{one.view()});
    }
    SearchOptions options = AnyOptions(world);
    SearchOptions brute = options;
    brute.pruning = Pruning::kNone;
    const std::vector<Answer> expected = SearchAll(snapshot, queries, brute);
    const std::vector<Answer> answers =
        SearchAll(snapshot, queries, options, world.random.Between(1, 2));
    ExpectSame(answers, expected);
    for (size_t i = 0; i < queries.size(); ++i) {
      ASSERT_EQ(answers[i].ties_left_out, expected[i].ties_left_out);
      // A limit right on a distance leaves no margin for any bound.
      queries[i].max_distance = expected[i].hits.back().distance;
    }
    ExpectSame(SearchAll(snapshot, queries, options), expected);
  });
}

TEST(Batch, SpansManySuperblocks) {
  const std::vector<SeriesPtr> series = samples::Drawn(Shape::kWalk, 35'000, 12);
  const Snapshot snapshot = samples::Add(Snapshot({}), series);
  std::vector<Query> queries;
  for (size_t i = 0; i < 16; ++i) queries.push_back(Query::Stored(*series[i]));
  const auto expected = SearchAll(snapshot, queries, {.k = 3, .pruning = Pruning::kNone});
  ExpectSame(SearchAll(snapshot, queries, {.k = 3}), expected);
  SearchOptions range{.k = SearchOptions::kEverything, .max_distance = 0.8};
  const std::vector<Answer> within = SearchAll(snapshot, queries, range);
  range.pruning = Pruning::kNone;
  ExpectSame(within, SearchAll(snapshot, queries, range));
  EXPECT_TRUE(std::ranges::any_of(within, [](const Answer& one) { return one.hits.size() > 3; }));
  for (size_t i = 0; i < queries.size(); ++i) {
    ExpectSame({samples::SearchOne(snapshot, queries[i], {.k = 3})}, {expected[i]});
  }
}

TEST(Batch, TakesTheProductOnlyWhereMeansPruneLittle) {
  for (const Shape shape : {Shape::kNoise, Shape::kWalk}) {
    const std::vector<SeriesPtr> series = samples::Drawn(shape, 8'000, 129);
    const Snapshot snapshot = samples::Add(Snapshot({}), series);
    std::vector<Query> queries;
    for (size_t i = 0; i < 40; ++i) queries.push_back(Query::Stored(*series[i]));
    const SearchOptions options{.comparison = {.measure = Measure::Parse("euclidean").value()}};
    const std::vector<Answer> answers = SearchAll(snapshot, queries, options);
    EXPECT_EQ(Spelled(answers[0].hits),
              Spelled(reference::Search(snapshot.settings(), series, queries[0], options)));
    SearchStats stats;
    for (const Answer& answer : answers) stats += answer.stats;
    const double share =
        static_cast<double>(stats.PrunedAt(Stage::kKeogh)) / static_cast<double>(stats.candidates);
    EXPECT_NEAR(share, shape == Shape::kNoise ? 1 : 0, 0.05);
  }
}

}  // namespace
}  // namespace warpkin::core
