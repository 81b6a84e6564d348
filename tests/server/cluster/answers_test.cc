// Random calls to nodes must be answered bit for bit as by one server.
#include <array>
#include <cmath>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/server/cluster/test_cluster.h"

namespace warpkin {
namespace {

using absl::StrCat;

class AnswersTest : public ClusterTest {
 protected:
  template <class... Texts>
  std::string OneOf(const Texts&... texts) {
    return std::array<std::string, sizeof...(texts)>{texts...}[Draw(sizeof...(texts))];
  }

  // With few levels, many series are equally far from a query.
  std::vector<double> DrawValues(int length) {
    std::vector<double> values(length);
    for (double& value : values) value = Draw(levels_) + (levels_ > 3 ? Draw(1'000) / 1e3 : 0);
    return values;
  }
  int DrawLength() { return 6 + Draw(spread_of_lengths_); }
  std::string DrawId() { return StrCat("s", Draw(ids_)); }
  std::string ValuesText(int length) {
    return StrCat("values: [", absl::StrJoin(DrawValues(length), ","), "]");
  }

  void WriteSeries(int count, const Settings& settings) {
    std::map<std::string, Series> by_id;
    for (int i = 0; i < count; ++i) {
      const std::string id = DrawId();
      by_id[id] =
          Make(id, DrawValues(DrawLength()), OneOf("a", "b", "c", ""), {{"n", 1.0 * Draw(9)}});
    }
    std::vector<Series> series;
    for (const auto& [id, one] : by_id) series.push_back(one);
    Change([&](const Client& client) {
      return client.Write("c", series, {.create = true, .settings = settings, .replace = true})
          .status();
    });
  }

  void DeleteSome() {
    const std::vector<std::string> ids = {DrawId(), DrawId()};
    Change([&](const Client& client) { return client.Delete("c", ids, true).status(); });
  }

  std::string DrawQuery() {
    return Draw(3) == 0 ? StrCat("id: '", DrawId(), "'") : ValuesText(DrawLength());
  }
  std::string DrawQueries(const char* field, int count, bool labelled = false) {
    std::string text;
    for (int i = 0; i < count; ++i) {
      const std::string label = labelled ? OneOf(" label: 'a'", " label: 'b'") : "";
      absl::StrAppend(&text, " ", field, " {", DrawQuery(), label, "}");
    }
    return text;
  }
  std::string DrawFilter() {
    return OneOf("", "", " filter { text: 'label in (a, b)' }",
                 " filter { text: 'n >= 3 and n < 7' }",
                 " filter { text: 'not n in (1, 2) or label = c' }", " filter { text: 'n > 99' }");
  }
  std::string DrawComparison() {
    return OneOf("", "", " comparison { measure: 'erp' gap: 0.5 }",
                 " comparison { window: 'full' }", " comparison { measure: 'edr' epsilon: 0.6 }",
                 " comparison { measure: 'euclidean' }");
  }
  std::string DrawSnn() {
    return OneOf(" snn { s: 1 }", " snn { s: 3 kind: SNN_KIND_LN }", " snn { s: 7 }",
                 " snn { s: 7 }");
  }
  std::string DrawOptions(bool range) {
    const std::string limit = range ? OneOf("", "", " max_distance: 0.8", " max_distance: 2") : "";
    return StrCat(" options {", OneOf("", "k: 2", "k: 5", "k: 40", "k: 1000"), limit, DrawFilter(),
                  DrawComparison(), OneOf("", DrawSnn()), OneOf("", "", " pruning: PRUNING_NONE"),
                  range ? OneOf("", "", " paths: true") : "", "}");
  }

  void Ask(const std::string& method, const std::string& text) {
    if (ExpectSame(method, "collection: 'c' " + text).ok()) ++answered_;
  }

  void AskAboutSeries() {
    Ask("Search", StrCat("query {", DrawQuery(), "}", DrawOptions(true)));
    Ask("SearchBatch", StrCat(DrawOptions(true), DrawQueries("queries", 5, Draw(2) == 0)));
    Ask("Classify", StrCat(DrawOptions(false), DrawQueries("queries", 5, Draw(2) == 0)));
    Ask("Distance", StrCat(DrawQueries("a", 1), DrawQueries("b", 1), DrawComparison(),
                           OneOf(" path: true", DrawSnn() + " shared_ids: true")));
    Ask("DistanceMatrix", StrCat(DrawQueries("rows", Draw(3)), DrawQueries("columns", Draw(4)),
                                 DrawFilter(), DrawComparison(), OneOf("", DrawSnn())));
    Ask("ListSeries",
        StrCat(OneOf("", "page_size: 7", "page_size: 3 page_token: 'czI'"), DrawFilter()));
    Ask("GetSeries", OneOf(DrawFilter(), StrCat("ids: ['", DrawId(), "', '", DrawId(), "']")));
  }

  void RunRounds(int rounds, int series_at_first, const Settings& settings) {
    WriteSeries(series_at_first, settings);
    for (int round = 0; round < rounds && !HasFailure(); ++round) {
      AskAboutSeries();
      if (round % 2 == 0) WriteSeries(2, settings);
      if (round % 3 == 0) DeleteSome();
    }
    EXPECT_GT(answered_, 3 * rounds);
  }

  int levels_ = 100;
  int spread_of_lengths_ = 1;
  int ids_ = 60;
  int answered_ = 0;
};

TEST_F(AnswersTest, WithManyTiesOnTwoSetsAtOnce) {
  AddSet(2);
  AddSet(5);
  levels_ = 2;
  RunRounds(20, 300, {.normalize = Normalize::kNone});
}

TEST_F(AnswersTest, WithResampledAndNativeLengths) {
  AddSet(3);
  AddSet(1);
  spread_of_lengths_ = 5;
  RunRounds(10, 300, {.length = 8});
  Change([](const Client& client) { return client.DropCollection("c"); });
  RunRounds(10, 300, {.lengths = Lengths::kNative});
}

TEST_F(AnswersTest, AfterEachChangeOfSettings) {
  AddSet(3);
  spread_of_lengths_ = 5;
  WriteSeries(100, {});
  for (const Settings& change : std::vector<Settings>{{.normalize = Normalize::kNone},
                                                      {.lengths = Lengths::kNative},
                                                      {.lengths = Lengths::kResample},
                                                      {.length = 4}}) {
    EXPECT_OK(ExpectSame("BuildGraph", "collection: 'c' s: 7"));
    Change([&](const Client& client) { return client.UpdateSettings("c", change).status(); });
    for (int i = 0; i < 3; ++i) {
      const std::string search = StrCat("collection: 'c' query {", ValuesText(7), "} options {");
      EXPECT_OK(ExpectSame("Search", search + "k: 9 }"));
      EXPECT_OK(ExpectSame("Search", search + "k: 9 snn { s: 7 } }"));
    }
  }
}

TEST_F(AnswersTest, WithEmptyShards) {
  AddSet(6);
  ids_ = 4;
  RunRounds(12, 12, {});
}

TEST_F(AnswersTest, WholeCollectionJobsAndDescriptions) {
  AddSet(3);
  WriteSeries(200, {});
  for (const char* method : {"Evaluate", "Tune", "SweepSnn", "GetCollection"}) {
    EXPECT_OK(ExpectSame(method, "collection: 'c'"));
  }
  EXPECT_OK(ExpectSame("Tune", "collection: 'c' all: true apply: true sample { size: 34 }"));
  EXPECT_OK(ExpectSame("Cluster", "collection: 'c'"));
  EXPECT_OK(
      ExpectSame("Cluster", "collection: 'c' cluster_count: 4 method: CLUSTER_METHOD_KMEANS"));
  EXPECT_OK(ExpectSame("ListCollections", ""));
  EXPECT_OK(ExpectSame("Evaluate", "collection: 'c' snn { s: 9 }"));
  EXPECT_OK(ExpectSame("BuildGraph", "collection: 'c' s: 30 comparison { measure: 'erp' }"));
  EXPECT_REFUSED(ExpectSame("BuildGraph", "collection: 'c' s: 61"), kInvalidArgument, "61");
  EXPECT_REFUSED(ExpectSame("Search", "collection: 'd'"), kNotFound, "no collection");
}

TEST_F(AnswersTest, MotifsAndAnomalies) {
  AddSet(3);
  levels_ = 3;
  WriteSeries(200, {});
  for (const char* name : {"r", "normal"}) {
    for (int i = 0; i < 8; ++i) {
      RecordingPiece piece{
          .id = StrCat("s", i), .label = OneOf("a", "c"), .values = {DrawValues(40)}};
      piece.values.data[1 + Draw(38)] = NAN;
      for (int at = 0; at < 40; ++at) piece.times.push_back(0.5 * at);
      Change([&](const Client& client) { return client.Append(name, piece, Raw("1")).status(); });
    }
  }
  Change([](const Client& client) { return client.Trim("r", {.before_position = 3}).status(); });
  for (const char* items : {"collection: 'c' k: 5", "collection: 'r' k: 5 length: 6 spacing: '2'",
                            "collection: 'r' times { from_time: 4 }"}) {
    EXPECT_OK(ExpectSame("FindMotifs", StrCat(items, " occurrences: 3")));
    EXPECT_OK(ExpectSame("FindAnomalies", StrCat(items, " neighbor: 2")));
    EXPECT_OK(
        ExpectSame("FindAnomalies", StrCat(items, " reference { filter { text: 'label = a' } }")));
  }
  EXPECT_OK(
      ExpectSame("FindAnomalies", "collection: 'r' length: 6 reference_collection: 'normal'"));
}

TEST_F(AnswersTest, ClassifyingNeedsALabelledSeries) {
  AddSet(2);
  Change([](const Client& client) { return client.Write("c", {Make("a", {1})}, Raw()).status(); });
  EXPECT_REFUSED(ExpectSame("Classify", "collection: 'c' queries { values: 1 }"),
                 kFailedPrecondition, "no labelled series");
}

TEST_F(AnswersTest, QuestionsAndRepliesOfAnySize) {
  AddSet(2);
  std::vector<Series> series;
  for (int i = 0; i < 24; ++i) series.push_back(Make(StrCat(i), Walk(100'000, i), "x"));
  Change([&](const Client& client) { return client.Write("c", series, Raw()).status(); });
  EXPECT_OK(ExpectSame("GetSeries", "collection: 'c'"));
  EXPECT_OK(ExpectSame("DistanceMatrix", "collection: 'c' comparison { measure: 'manhattan' }"));

  // The server adds a part to a filter that classifies.
  std::string filter = "label_in { values: 'x' }";
  for (int depth = 1; depth < 32; ++depth) filter = StrCat("any_of { filters {", filter, "} }");
  EXPECT_OK(ExpectSame(
      "Classify", StrCat("collection: 'c' queries { id: '1' } options { filter {", filter, "} }")));
}

TEST_F(AnswersTest, Recordings) {
  AddSet(3);
  AddSet(2);
  ids_ = 8;
  Change([](const Client& client) {
    return client.CreateCollection("c", {}, CollectionKind::kRecordings).status();
  });
  Ask("Find", StrCat("patterns {", ValuesText(5), "}"));
  std::map<std::string, int> lengths;
  for (int round = 0; round < 30 && !HasFailure(); ++round) {
    levels_ = round < 15 ? 2 : 100;
    RecordingPiece piece{.id = DrawId(), .values = {DrawValues(40)}};
    piece.label = piece.id < "s4" ? "a" : "c";
    piece.start = lengths[piece.id];
    piece.values.data[1 + Draw(38)] = NAN;
    for (int i = 0; i < 40; ++i) piece.times.push_back(0.5 * lengths[piece.id]++);
    Change([&](const Client& client) { return client.Append("c", piece).status(); });

    const std::string stored = StrCat("id: '", piece.id, "' start: ", Draw(30), " length: 4");
    const std::string range =
        OneOf("", "", " times { from_time: 3 to_time: 30 }", " from_position: 9");
    Ask("Find",
        StrCat("patterns {", OneOf(stored, ValuesText(90)), "} patterns {", ValuesText(6),
               "} patterns {", ValuesText(12), "}", OneOf("", " k: 3", " k: 50"),
               OneOf("", " max_distance: 2.2"), OneOf("", " spacing: '2'", " spacing: '300%'"),
               range, DrawFilter(), DrawComparison()));
    Ask("DistanceProfile",
        StrCat("id: '", DrawId(), "' pattern {", OneOf(stored, ValuesText(5)), "}", range));
    Ask("ReadRecording", StrCat("id: '", DrawId(), "' start: ", Draw(50),
                                OneOf("", " length: 7", " length: 0", " times { to_time: 11 }")));
    Ask("ListSeries", DrawFilter());
    if (round % 8 == 7)
      Ask("TrimRecordings", StrCat("ids: '", piece.id, "' before_position: ", round));
  }
  EXPECT_GT(answered_, 60);
}

}  // namespace
}  // namespace warpkin
