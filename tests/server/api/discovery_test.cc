#include <cmath>
#include <numbers>
#include <tuple>

#include "tests/server/fixture.h"

namespace warpkin {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr int kLength = 20;

class DiscoveryTest : public ServerTest {
 protected:
  void Record(const std::string& collection, std::vector<double> values,
              const WriteOptions& options = Raw()) {
    RecordingPiece piece{.id = "r", .label = "pump", .values = {std::move(values)}};
    for (int at = 0; at < piece.values.length(); ++at) piece.times.push_back(0.5 * at);
    ASSERT_OK(client().Append(collection, std::move(piece), options));
  }

  // Series of one point, each named after its value.
  void StoreLevels(const std::string& collection, const std::vector<int>& levels,
                   const WriteOptions& options = Raw()) {
    std::vector<Series> series;
    series.reserve(levels.size());
    for (const int level : levels) {
      series.push_back(Make(std::to_string(level), {1.0 * level}, level < 10 ? "low" : "high"));
    }
    ASSERT_OK(client().Write(collection, std::move(series), options));
  }

  // Such as "9 from 3", for each anomaly in "c".
  std::vector<std::string> Ranking(AnomalyOptions options) {
    options.k = 3;
    const Anomalies found = client().FindAnomalies("c", options).value();
    std::vector<std::string> lines;
    lines.reserve(found.anomalies.size());
    for (const Anomaly& each : found.anomalies) {
      lines.push_back(each.item.id + " from " + each.neighbor.id);
    }
    return lines;
  }
};

std::vector<double> Wave(int length) {
  std::vector<double> values(length);
  for (int at = 0; at < length; ++at) values[at] = std::sin(at * 2 * std::numbers::pi / kLength);
  return values;
}

TEST_F(DiscoveryTest, AMotifComesWithItsTimesAndOccurrences) {
  std::vector<double> values = Walk(600, 1);
  for (int at = 0; at < kLength; ++at) {
    values[100 + at] = values[400 + at] = values[250 + at] = 1'000 + at * at;
  }
  values[255] += 0.25;
  Record("c", values);
  const Motifs found = client().FindMotifs("c", {{.length = kLength}, 5, 0.5}).value();
  ASSERT_EQ(found.motifs.size(), 1);
  const auto& [a, b, distance, occurrences] = found.motifs.front();
  EXPECT_EQ(std::tuple(a.id, a.label, a.start, a.end), std::tuple("r", "pump", 100, 120));
  EXPECT_EQ(std::tuple(b.start, b.start_time, b.end_time), std::tuple(400, 200.0, 209.5));
  EXPECT_EQ(distance, 0);
  ASSERT_EQ(occurrences.size(), 1);
  EXPECT_EQ(std::tuple(occurrences[0].start, occurrences[0].distance), std::tuple(250, 0.25));

  const Coverage& coverage = found.coverage;
  EXPECT_EQ(std::tuple(coverage.length, coverage.spacing, coverage.item_count),
            std::tuple(kLength, kLength, 581));
  EXPECT_FALSE(coverage.length_suggested);
  EXPECT_EQ(coverage.settings.comparison.window, "0");
  uint64_t counted = coverage.report.completed;
  for (const Report::Stage& stage : coverage.report.stages) counted += stage.pruned;
  EXPECT_EQ(counted, coverage.report.candidates);

  const MotifOptions later{{.length = kLength, .scope = {.times = {.from = 60}}}};
  EXPECT_EQ(client().FindMotifs("c", later).value().motifs.at(0).a.start, 250);
}

TEST_F(DiscoveryTest, WithoutALengthTheReplyNamesThePeriod) {
  std::vector<double> values = Wave(2'000);
  values[777] += 3;
  Record("c", values);
  const Anomalies found = client().FindAnomalies("c").value();
  EXPECT_TRUE(found.coverage.length_suggested);
  EXPECT_EQ(found.coverage.length, kLength);
  EXPECT_THAT(found.coverage.note, HasSubstr("repeats every 20"));
  EXPECT_LE(found.anomalies.at(0).item.start, 777);
  EXPECT_GT(found.anomalies.at(0).item.end, 777);
}

TEST_F(DiscoveryTest, AnomaliesByAFartherNeighborOrAgainstAReference) {
  StoreLevels("c", {0, 1, 3, 9, 50, 52});
  StoreLevels("normal", {2, 51});
  EXPECT_THAT(Ranking({}), ElementsAre("9 from 3", "3 from 1", "50 from 52"));
  EXPECT_THAT(Ranking({{}, 2}), ElementsAre("52 from 9", "50 from 9", "9 from 1"));
  EXPECT_THAT(Ranking({{}, 1, "normal"}), ElementsAre("9 from 2", "0 from 2", "1 from 2"));
  EXPECT_EQ(Ranking({{}, 1, "c"}), Ranking({}));
  const ItemScope low{{Filter::LabelIn{{"low"}}}};
  EXPECT_THAT(Ranking({{}, 1, "", low}), ElementsAre("52 from 9", "50 from 9", "9 from 3"));
  EXPECT_THAT(Ranking({{.scope = low}}), ElementsAre("9 from 3", "3 from 1", "0 from 1"));
}

TEST_F(DiscoveryTest, WhatHappenedTwiceIsUnusualAgainstAnEarlierRange) {
  std::vector<double> values = Wave(600);
  values[405] = values[505] = 9;
  values[105] += 1;
  Record("c", values);
  AnomalyOptions options{{.length = kLength}};
  EXPECT_LT(client().FindAnomalies("c", options).value().anomalies.at(0).item.start, 106);
  options.reference = ItemScope{.positions = {.to = 299}};
  const Anomaly found = client().FindAnomalies("c", options).value().anomalies.at(0);
  EXPECT_GT(found.item.start, 385);
  EXPECT_LE(found.neighbor.end, 300);
}

TEST_F(DiscoveryTest, ManyFindingsTakeSeveralMessages) {
  std::vector<Series> series = Walks(1'000, 2);
  for (Series& each : series) each.id.resize(250, 'x');
  Store(series);
  EXPECT_EQ(client().FindMotifs("c", {{.k = 10'000}}).value().motifs.size(), 500);
  EXPECT_EQ(client().FindAnomalies("c", {{.k = 10'000}}).value().anomalies.size(), 1'000);
}

TEST_F(DiscoveryTest, DataWithoutAnAnswerSaysWhy) {
  Record("flat", std::vector<double>(100, 1), {.create = true});
  const Motifs none = client().FindMotifs("flat").value();
  EXPECT_THAT(none.motifs, IsEmpty());
  EXPECT_THAT(none.coverage.note, HasSubstr("not flat"));
  EXPECT_EQ(client().FindAnomalies("flat", {{.length = 10}}).value().anomalies.at(0).distance, 0);
  EXPECT_THAT(client().FindAnomalies("flat", {{.length = 60}})->coverage.note, HasSubstr("clash"));
  EXPECT_REFUSED(client().FindMotifs("flat", {{.length = 101}}), kFailedPrecondition, "100");
}

TEST_F(DiscoveryTest, BadRequestsAreRefused) {
  StoreLevels("c", {1, 2});
  StoreLevels("z", {1, 2}, {.create = true});
  Record("r", Wave(100));
  const auto motifs = [&](const char* name, const MotifOptions& options) {
    return client().FindMotifs(name, options);
  };
  EXPECT_REFUSED(motifs("c", {{.k = 0}}), kInvalidArgument, "k must be from 1 to 10000");
  EXPECT_REFUSED(motifs("c", {{.length = 5}}), kInvalidArgument, "recordings");
  EXPECT_REFUSED(motifs("c", {{.scope = {.positions = {.to = 5}}}}), kInvalidArgument, "no range");
  EXPECT_REFUSED(motifs("r", {{.length = 1}}), kInvalidArgument, "from 2 to");
  EXPECT_REFUSED(motifs("r", {{.length = int64_t{1} << 32}}), kInvalidArgument, "from 2 to");
  EXPECT_REFUSED(motifs("r", {{}, 1'001}), kInvalidArgument, "occurrences");
  EXPECT_REFUSED(motifs("r", {{.k = 1'001}, 1'000}), kInvalidArgument, "k times");
  EXPECT_REFUSED(motifs("r", {{}, 0, 1}), kInvalidArgument, "needs a number");
  EXPECT_REFUSED(motifs("r", {{}, 1, NAN}), kInvalidArgument, "");
  EXPECT_REFUSED(client().FindAnomalies("c", {{}, 0}), kInvalidArgument, "neighbor");
  EXPECT_REFUSED(client().FindAnomalies("c", {{}, 1, "gone"}), kNotFound, "gone");
  EXPECT_REFUSED(client().FindAnomalies("c", {{}, 1, "r"}), kFailedPrecondition, "recordings");
  EXPECT_REFUSED(client().FindAnomalies("c", {{}, 1, "z"}), kFailedPrecondition, "normalize");
}

TEST_F(DiscoveryTest, ALongSearchTellsOfItsProgressAndStopsWhenItsCallerLeaves) {
  Record("c", Walk(1'000'000, 1), {.create = true});
  const DiscoveryOptions slow{.k = 100, .length = 4'000, .comparison = {.measure = "erp"}};
  const auto leave = [](const Progress& progress) { return absl::AbortedError(progress.phase); };
  EXPECT_REFUSED(client().FindMotifs("c", {slow}, leave), kAborted, "motifs");
  EXPECT_REFUSED(client().FindAnomalies("c", {slow}, leave), kAborted, "anomalies");
  Restart();  // It waits for the calls to end.
}

TEST_F(DiscoveryTest, TheWorkCountsAgainstTheMemoryBudget) {
  config.memory_budget = 16 << 20;
  Restart();
  for (int i = 0; i < 8; ++i) {
    ASSERT_OK(client().Append("c", {.id = std::to_string(i), .values = {Walk(200'000, i)}}, Raw()));
  }
  const DiscoveryOptions options{.length = 100};
  EXPECT_REFUSED(client().FindMotifs("c", {options}), kResourceExhausted, "--memory-budget");
  EXPECT_REFUSED(client().FindAnomalies("c", {options}), kResourceExhausted, "--memory-budget");
}

}  // namespace
}  // namespace warpkin
