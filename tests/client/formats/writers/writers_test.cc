// Writers and generators, and the published files where they are at hand.
#include <bit>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include "client/formats/generate.h"
#include "client/formats/writers/matrix_writer.h"
#include "client/formats/writers/series_writer.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/client/formats/reading.h"

namespace warpkin::formats {
namespace {

using testing::HasSubstr;

class Writing : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::string Path(const std::string& name) const { return folder_ + "/" + name; }

  std::string Text(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream(Path(name)).rdbuf();
    return text.str();
  }

  // Returns what the writer says was lost.
  template <class Item>
  std::string Save(const std::string& name, const std::vector<Item>& items, Outline outline = {}) {
    if (!outline.recordings) {
      for (const Item& item : items)
        outline.Add({item.id, item.label, item.tags, item.values.length(), item.values.channels});
    }
    SeriesWriter writer =
        SeriesWriter::Open(Path(name), ChooseWriteFormat(name, "").value(), outline).value();
    for (const Item& item : items) EXPECT_EQ(writer.Add(item), absl::OkStatus());
    EXPECT_EQ(writer.Commit(), absl::OkStatus());
    return writer.Losses();
  }

 private:
  std::string folder_ = testing::TempDir() + "warpkin-formats-XXXXXX";
};

std::vector<uint64_t> Bits(const std::vector<Series>& all) {
  std::vector<uint64_t> bits;
  for (const Series& series : all) {
    for (const double value : series.values.data) bits.push_back(std::bit_cast<uint64_t>(value));
  }
  return bits;
}

std::vector<Series> RandomSeries(int channels) {
  std::mt19937_64 random(7);
  std::vector<Series> all;
  for (int i = 0; i < 40; ++i) {
    Series series{
        "id \"" + std::to_string(i) + "\",\né", i % 3 == 0 ? "" : "a;b", {}, {{}, channels}};
    if (i % 2 == 0) series.tags = {{"n", 0.1 * i}, {"site", "007"}};
    std::vector<double>& data = series.values.data;
    data = {-0.0, 5e-324, 1e100, 9007199254740994.0, 1.8446744073709552e19, -1e15};
    while (data.size() < 6 * static_cast<size_t>(2 + i % 3)) {
      const auto value = std::bit_cast<double>(random());
      if (std::abs(value) <= 1e100) data.push_back(value);
    }
    all.push_back(series);
  }
  return all;
}

TEST_F(Writing, SeriesReadBackBitForBit) {
  for (const int channels : {1, 3}) {
    const std::vector<Series> all = RandomSeries(channels);
    for (const std::string name : {"a.jsonl", "a.csv", "a.tsv", "a.npy"}) {
      const bool lossless = Save(name, all).empty();
      const absl::StatusOr<std::vector<Series>> back = ReadAllSeries(Path(name), {});
      ASSERT_TRUE(back.ok()) << back.status();
      EXPECT_EQ(Bits(*back), Bits(all)) << name;
      EXPECT_EQ(lossless, name != "a.npy");
      EXPECT_EQ(*back == all, lossless) << name;
    }
  }
}

TEST_F(Writing, OnlyJsonLinesKeepsAwkwardTextAndTheOthersSaySo) {
  for (const std::string text : {"=1+1", "@x", "+1", "\tx", " x", "2.0", "NaN"}) {
    const std::vector<Series> all = {{text, text, {{text, text}}, {{1, 2}}}};
    EXPECT_EQ(Save("a.jsonl", all), "");
    EXPECT_EQ(ReadAllSeries(Path("a.jsonl"), {}).value(), all);
    EXPECT_NE(Save("a.csv", all), "") << text;
  }
}

TEST_F(Writing, AUcrNameGetsUcrText) {
  Save("A_TRAIN.tsv", std::vector<Series>{{"a", "-1", {}, {{1, 2}}}, {"b", "x", {}, {{3}}}});
  EXPECT_EQ(Text("A_TRAIN.tsv"), "-1\t1\t2\nx\t3\tNaN\n");
}

TEST_F(Writing, RecordingsKeepTheirGapsAndTimes) {
  const std::vector<RecordingPiece> pieces = {
      {"r", "x", {{"n", 1.0}}, 0, {{1, kMissing}}, {10.25, 11.25}, Clock::kUtc},
      {"r", "", {}, 2, {{3, kMissing}}, {12.25, 13.25}, Clock::kUtc}};
  Save("r.jsonl", pieces, {.recordings = true});
  EXPECT_EQ(Spell(ReadAll<RecordingPiece>(Input::Open(Path("r.jsonl")))),
            Spell(pieces[0]) + "; " + Spell(pieces[1]) + " ! kept gaps of 2 missing values");
  EXPECT_THAT(Spell(ReadAll<Series>(Input::Open(Path("r.jsonl")), {.missing = Missing::kSkip})),
              HasSubstr("--recording"));
  const Outline outline{
      .count = 1, .longest = 4, .recordings = true, .labels = true, .tag_keys = {"n"}};
  Save("r.csv", pieces, outline);
  EXPECT_THAT(Spell(ReadAll<RecordingPiece>(Input::Open(Path("r.csv")))),
              testing::StartsWith("r [x] {n=1} 1 _ 3 from 0 @1970-01-01T00:00:10.25Z"));
  Save("r.npy", pieces, outline);
  EXPECT_THAT(Spell(ReadAll<RecordingPiece>(Input::Open(Path("r.npy")))),
              testing::StartsWith("r:0 1 _ 3 from 0 !"));
}

TEST_F(Writing, ACollectionThatChangesLeavesNoFile) {
  {
    SeriesWriter writer =
        SeriesWriter::Open(Path("a.npy"), WriteFormat::kNpy, {.count = 2, .longest = 1}).value();
    EXPECT_TRUE(absl::IsAborted(writer.Add(Series{.values = {{1, 2}}})));
    EXPECT_TRUE(absl::IsAborted(writer.Commit()));
  }
  EXPECT_TRUE(std::filesystem::is_empty(Path("")));
}

TEST_F(Writing, MatricesAreSafeForSpreadsheets) {
  const std::vector<std::string> names = {"=cmd()", "a,\"b\""};
  for (const std::string name : {"m.csv", "m.npy"}) {
    MatrixWriter writer = MatrixWriter::Open(Path(name), names, names).value();
    ASSERT_TRUE(writer.AddRow(std::vector{0.0, 0.1}).ok());
    EXPECT_FALSE(writer.Commit().ok());
    ASSERT_TRUE(writer.AddRow(std::vector{2.0, 0.0}).ok());
    ASSERT_TRUE(writer.Commit().ok());
  }
  EXPECT_EQ(Text("m.csv"), "id,'=cmd(),\"a,\"\"b\"\"\"\n'=cmd(),0,0.1\n\"a,\"\"b\"\"\",2,0\n");
  EXPECT_EQ(Read("m.npy", Text("m.npy")), "m:0 0 0.1; m:1 2 0");
  EXPECT_FALSE(MatrixWriter::CheckPath("m.xlsx").ok());
}

TEST(Generate, GivesTheSameBitsEverywhere) {
  std::vector<uint64_t> digests;
  for (const std::string& name : GeneratorNames()) {
    uint64_t digest = 0;
    for (uint64_t index = 0; index < 12; ++index) {
      for (const uint64_t bits : Bits({Generate(*GeneratorNamed(name), 1, index, 64, 2)}))
        digest = digest * 31 + bits;
    }
    digests.push_back(digest);
  }
  EXPECT_THAT(digests, testing::ElementsAre(7325137721058440547U, 13157140471755905328U,
                                            4117105755241387926U, 16617445494239075567U));
  EXPECT_NE(Generate(Generator::kWalk, 1, 1, 8), Generate(Generator::kWalk, 2, 0, 8));
}

TEST(Generate, WalksTakeStandardNormalSteps) {
  const std::vector<double> walk = Generate(Generator::kWalk, 3, 0, 200'001).values.data;
  std::array<double, 5> moments{};
  for (size_t i = 1; i < walk.size(); ++i) {
    for (size_t k = 0; k < moments.size(); ++k)
      moments[k] += std::pow(walk[i] - walk[i - 1], k) / 200'000;
  }
  EXPECT_NEAR(moments[1], 0, 0.01);
  EXPECT_NEAR(moments[2], 1, 0.015);
  EXPECT_NEAR(moments[4], 3, 0.1);
}

// The mean of a class's series over the points from `begin` to `end`.
double ClassMean(Generator generator, const std::string& label, size_t begin, size_t end) {
  double sum = 0;
  double count = 0;
  for (uint64_t index = 0; index < 600; ++index) {
    const Series series = Generate(generator, 1, index, CustomaryLength(generator));
    for (size_t t = begin; series.label == label && t < end; ++t, ++count)
      sum += series.values.data[t];
  }
  return sum / count;
}

TEST(Generate, ClassesHaveTheirShapes) {
  EXPECT_NEAR(ClassMean(Generator::kCbf, "cylinder", 0, 15), 0, 0.1);
  EXPECT_NEAR(ClassMean(Generator::kCbf, "cylinder", 32, 47), 6, 0.3);
  EXPECT_LT(ClassMean(Generator::kCbf, "bell", 32, 36), 2);
  EXPECT_GT(ClassMean(Generator::kCbf, "funnel", 32, 36), 4);
  EXPECT_NEAR(ClassMean(Generator::kControlChart, "normal", 0, 60), 30, 0.3);
  EXPECT_NEAR(ClassMean(Generator::kControlChart, "cyclic", 2, 3), 42, 1.5);
  EXPECT_NEAR(ClassMean(Generator::kControlChart, "increasing", 59, 60), 30 + 0.35 * 60, 2);
  EXPECT_NEAR(ClassMean(Generator::kControlChart, "down-shift", 40, 60), 30 - 13.75, 1.5);
  for (uint64_t index = 0; index < 40; ++index) {
    const Series series = Generate(Generator::kTwoPatterns, 1, index, 128);
    std::vector<double> steps = series.values.data;
    std::erase_if(steps, [](double value) { return std::abs(value) != 5; });
    EXPECT_EQ(series.label, std::string(steps.front() < 0 ? "up-" : "down-") +
                                (steps.back() > 0 ? "up" : "down"));
  }
}

TEST(PublishedFiles, AllLoadWithAtMostTheFlagThatTheirRefusalNames) {
  const char* root = std::getenv("WARPKIN_TEST_DATA");
  if (root == nullptr) GTEST_SKIP() << "WARPKIN_TEST_DATA is not set";
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
    if (!entry.is_regular_file() || std::filesystem::equivalent(entry.path().parent_path(), root)) {
      continue;
    }
    ++files;
    absl::Status status = ReadAllSeries(entry.path(), {}).status();
    const std::string refusal(status.message());
    FileOptions options;
    if (refusal.find("--missing") != std::string::npos) options.missing = Missing::kInterpolate;
    if (refusal.find("--repeated-times") != std::string::npos)
      options.repeated_times = RepeatedTimes::kMean;
    if (refusal.find("--recording") != std::string::npos) {
      status = ReadAll<RecordingPiece>(Input::Open(entry.path()), options).status();
    } else if (!status.ok()) {
      status = ReadAllSeries(entry.path(), options).status();
    }
    EXPECT_EQ(status, absl::OkStatus());
  }
  EXPECT_GT(files, 0);
}

}  // namespace
}  // namespace warpkin::formats
