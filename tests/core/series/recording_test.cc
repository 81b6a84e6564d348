#include "core/series/recording.h"

#include <cmath>
#include <numeric>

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

}  // namespace
}  // namespace warpkin::core
