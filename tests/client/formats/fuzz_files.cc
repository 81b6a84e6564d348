// libFuzzer target for the file parsers. The first three bytes pick the flags. WARPKIN_FUZZ_FORMAT
// names one parser, as --format does; without it, the content decides.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <map>

#include "common/utf8.h"
#include "tests/client/formats/reading.h"

namespace warpkin::formats {
namespace {

void Require(bool condition) {
  if (!condition) std::abort();
}

// Takes a choice among `count` values, or none, from the digits of `choices`.
template <typename T>
std::optional<T> Choose(uint32_t& choices, uint32_t count) {
  const uint32_t choice = choices % (count + 1);
  choices /= count + 1;
  if (choice == 0) return std::nullopt;
  return static_cast<T>(choice - 1);
}

template <class Item>
void Check(const absl::StatusOr<Contents<Item>>& contents) {
  if (!contents.ok()) return Require(absl::IsInvalidArgument(contents.status()));
  Require(!contents->items.empty() && !Describe(contents->summary).empty());
  int64_t points = 0;
  for (const Item& item : contents->items) {
    const Values& values = item.values;
    Require(!item.id.empty() && IsUtf8(item.id) && IsUtf8(item.label));
    Require(values.length() > 0 && values.length() * values.channels == std::ssize(values.data));
    points += values.length();
    constexpr bool kRecording = std::same_as<Item, RecordingPiece>;
    for (const double value : values.data) {
      Require(std::abs(value) <= kMaxMagnitude || (kRecording && std::isnan(value)));
    }
    if constexpr (kRecording) {
      Require(item.times.empty() || std::ssize(item.times) == values.length());
      Require(std::ranges::adjacent_find(item.times, std::greater_equal()) == item.times.end());
    }
  }
  Require(points == contents->summary.points);
}

std::optional<Format> ChosenFormat() {
  const char* name = std::getenv("WARPKIN_FUZZ_FORMAT");
  if (name == nullptr) return std::nullopt;
  static const std::map<std::string_view, Format> kFormats = {
      {"npy", Format::kNpy},         {"ucr", Format::kUcr}, {"ts", Format::kTs},
      {"jsonl", Format::kJsonLines}, {"csv", Format::kCsv}, {"tsf", Format::kTsf},
      {"arff", Format::kArff}};
  return kFormats.at(name);
}

void Fuzz(std::string_view bytes) {
  if (bytes.size() < 3) return;
  uint32_t choices = 0;
  for (const char byte : bytes.substr(0, 3)) choices = choices << 8 | static_cast<uint8_t>(byte);
  FileOptions options{.format = ChosenFormat()};
  options.layout = Choose<Layout>(choices, 4);
  options.missing = Choose<Missing>(choices, 2);
  options.repeated_times = Choose<RepeatedTimes>(choices, 3);
  options.header = Choose<bool>(choices, 2);
  options.decimal = Choose<DecimalMark>(choices, 2);
  options.date_order = Choose<DateOrder>(choices, 3);
  if (Choose<bool>(choices, 1)) options.channel_column = "3";
  if (const auto id = Choose<int>(choices, 2)) options.id_columns = {std::to_string(*id + 1)};
  if (const auto label = Choose<int>(choices, 2)) options.label_column = std::to_string(*label + 1);
  if (Choose<bool>(choices, 1)) options.time_columns = {"2"};
  if (Choose<bool>(choices, 1)) options.tag_columns = {"3"};
  if (Choose<bool>(choices, 1)) options.value_columns = {"2-"};
  bytes.remove_prefix(3);
  Check(ReadAll<RecordingPiece>(Input::FromBytes("f", bytes), options));
  if (Choose<bool>(choices, 1)) options.time_step = TimeStep{1};
  Check(ReadAll<Series>(Input::FromBytes("f", bytes), options));
}

}  // namespace
}  // namespace warpkin::formats

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  warpkin::formats::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
