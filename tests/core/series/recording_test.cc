#include "core/series/recording.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "core/series/packed_times.h"
#include "core/series/retention.h"
#include "gmock/gmock.h"
#include "tests/core/samples.h"

namespace warpkin::core {
namespace {

using samples::Record;
using testing::HasSubstr;

TEST(Recording, ReadsBackAcrossAppends) {
  const Values values = samples::Random(2).Draw(samples::Shape::kWalk, 40'000, 2);
  std::vector<double> times(40'000);
  std::iota(times.begin(), times.end(), 100);
  const RecordingPtr whole = Record("r", values, times);
  Recording parts({"r"}, 2, Clock::kNumbers);
  for (int start = 0; start < 40'000; start += 5'000) {
    parts = parts.Appended(whole->Read(start, 5'000).view(), std::span(times).subspan(start, 5'000))
                .value();
  }
  EXPECT_EQ(parts.Read(0, 40'000).data, values.data);
  EXPECT_EQ(parts.TimeAt(39'999), 40'099);
  EXPECT_EQ(parts.FirstAtOrAfter(20'099.5), 20'000);
}

TEST(Recording, RefusesBadAppendsByPosition) {
  const RecordingPtr recording = Record("r", {{1, 2}}, {5, 6});
  const auto refusal = [&](const Values& values, const std::vector<double>& times) {
    return recording->Appended(values.view(), times).status().ToString();
  };
  EXPECT_THAT(refusal({{3}}, {6}), HasSubstr("time 6 at position 2"));
  EXPECT_THAT(refusal({{3, INFINITY}}, {7, 8}), HasSubstr("infinity at position 3"));
  EXPECT_THAT(refusal({{3}}, {}), HasSubstr("has times"));
  EXPECT_THAT(refusal({{3, 4}, 2}, {7}), HasSubstr("channels"));
}

// A recording of two channels beside a plain copy of all that it was ever given.
struct Twin {
  void Append(int count, std::mt19937& random) {
    Values values{.channels = 2};
    for (std::vector<double>& channel : channels) {
      for (int i = 0; i < count; ++i) {
        channel.push_back(random() % 9 == 0 ? NAN : static_cast<double>(random()));
        values.data.push_back(channel.back());
      }
    }
    for (int i = 0; i < count; ++i) {
      times.push_back((times.empty() ? -50 : times.back()) + (random() % 50 == 0 ? 0.37 : 0.1));
    }
    ASSERT_TRUE(recording.Append(values.view(), std::span(times).last(count)).ok());
  }

  void Fill(int64_t start, int count, double value) {
    recording.FillGaps(start, Values{std::vector(size_t{2} * count, value), 2}.view());
    for (std::vector<double>& channel : channels) {
      std::ranges::replace_if(std::span(channel).subspan(start, count), IsGap, value);
    }
  }

  void Check() const {
    const int64_t first = recording.first();
    const auto held = static_cast<int>(recording.held());
    ASSERT_EQ(recording.length(), times.size());
    const Values values = recording.Read(first, held);
    const auto same = [](double a, double b) { return a == b || (IsGap(a) && IsGap(b)); };
    for (int i = 0; i < 2; ++i) {
      ASSERT_TRUE(
          std::ranges::equal(values.view().channel(i), std::span(channels[i]).last(held), same));
    }
    ASSERT_TRUE(std::ranges::equal(recording.ReadTimes(first, held), std::span(times).last(held)));
    ASSERT_EQ(recording.expired_time(), first == 0 ? -INFINITY : times[first - 1]);
    if (held > 0) {
      ASSERT_EQ(recording.FirstAtOrAfter(times[first + held / 2]), first + held / 2);
    }
  }

  static bool IsGap(double value) { return std::isnan(value); }

  Recording recording{{"r"}, 2, Clock::kNumbers};
  std::array<std::vector<double>, 2> channels;
  std::vector<double> times;
};

TEST(Recording, CopiesThatChangeApartNeverSeeEachOther) {
  std::mt19937 random(3);
  std::vector<Twin> twins(4);
  for (int step = 0; step < 1'500; ++step) {
    Twin& twin = twins[random() % twins.size()];
    Recording& recording = twin.recording;
    const auto offset = static_cast<int64_t>(random() % (recording.held() + 1));
    if (const auto choice = random() % 20; choice < 3) {
      twin = twins[random() % twins.size()];
    } else if (choice < 4) {
      recording.Trim(recording.first() + offset);
    } else if (choice < 6 && offset < recording.held()) {
      const auto count = static_cast<int>(1 + random() % (recording.held() - offset));
      twin.Fill(recording.first() + offset, count, step);
    } else {
      twin.Append(static_cast<int>(1 + random() % (choice == 19 ? 700 : 5)), random);
    }
    for (const Twin& any : twins) ASSERT_NO_FATAL_FAILURE(any.Check()) << step;
  }
}

TEST(Recording, KeepsItsIncarnationAndGoesOnPast32Bits) {
  Recording recording({"r"}, 1, Clock::kNone, {.first = 5'000'000'000});
  const int64_t incarnation = recording.incarnation();
  ASSERT_TRUE(recording.Append(Values{{1, 2, 3}}.view(), {}).ok());
  recording.Trim(5'000'000'001);
  recording = recording.WithMetadata({"r", "label"});
  EXPECT_THAT(recording.Read(5'000'000'001, 2).data, testing::ElementsAre(2, 3));
  EXPECT_EQ(recording.incarnation(), incarnation);
  EXPECT_NE(Recording({"r"}, 1, Clock::kNone).incarnation(), incarnation);
}

TEST(Recording, MemoryFollowsWhatIsHeld) {
  const Values many{std::vector(30'000, 1.0)};
  Recording recording = Recording({"r"}, 1, Clock::kNone).Appended(many.view(), {}).value();
  for (int i = 0; i < 5'000; ++i) {
    ASSERT_TRUE(recording.Append(Values{{1}}.view(), {}).ok());
    ASSERT_TRUE(Retain({.points = 1'000}, recording).ok());
    ASSERT_LT(recording.MemoryBytes(), 15'000) << i;
  }
  EXPECT_LT(Record("r", {{1}})->MemoryBytes(), 1'000);
}

TEST(PackedTimes, KeepsEveryBitAndEvenStepsInLittleMemory) {
  const std::vector<std::function<double(double)>> clocks = {
      [](double i) { return i * 0.1; },
      [](double i) { return i / 360 - 7; },
      [](double i) { return 1.7e12 + 20 * i; },
      [](double i) { return (1.7e12 + 20 * i) / 1e3; },
      [](double i) { return (1.7e18 + 1e8 * i) / 1e9; },
      [](double i) { return 1.7e9 + 0.1 * i + std::floor(i / 1'000) * 3.3; }};
  for (const auto& clock : clocks) {
    std::vector<double> times(30'000);
    for (int i = 0; i < std::ssize(times); ++i) times[i] = clock(i);
    const PackedTimes packed(times);
    for (int i = 0; i < std::ssize(times); ++i) ASSERT_EQ(packed[i], times[i]) << i;
    EXPECT_LT(packed.HeapBytes(), times.size() * sizeof(double) / 12) << times[1];
  }
  const std::vector<double> wild = {-1e308, -1, -5e-324, -0.0, 5e-324, 1e-9, 3, 1e308};
  const PackedTimes packed(wild);
  for (int i = 0; i < std::ssize(wild); ++i) {
    EXPECT_EQ(std::bit_cast<uint64_t>(packed[i]), std::bit_cast<uint64_t>(wild[i]));
  }
}

TEST(Retention, DependsOnThePointsAloneAndWaitsOutOneWrongTime) {
  const std::vector<double> times = {1, 2, 3, 4, 5, 6, 1e9, 1e9 + 1};
  const std::vector<int64_t> firsts = {0, 0, 0, 1, 2, 3, 3, 6};
  Recording fed({"r"}, 1, Clock::kNumbers);
  for (size_t i = 0; i < times.size(); ++i) {
    ASSERT_TRUE(fed.Append(Values{{0}}.view(), {&times[i], 1}).ok());
    ASSERT_TRUE(Retain({.time = 2}, fed).ok());
    Recording whole({"r"}, 1, Clock::kNumbers);
    ASSERT_TRUE(whole.Append({std::span(times).first(i + 1)}, std::span(times).first(i + 1)).ok());
    ASSERT_TRUE(Retain({.time = 2}, whole).ok());
    EXPECT_EQ(fed.first(), firsts[i]);
    EXPECT_EQ(whole.first(), firsts[i]);
  }
  EXPECT_THAT(Retain({.time = 2, .seconds = true}, fed).ToString(), HasSubstr("unknown unit"));
}

}  // namespace
}  // namespace warpkin::core
