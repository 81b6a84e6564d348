#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"

namespace warpkin {

// Yields one item a call and std::nullopt at the end. An error ends the call with that error.
template <class T>
using Source = std::function<absl::StatusOr<std::optional<T>>()>;

// Takes one item a call. The item is reused once the sink returns, so copy what you keep. An error
// cancels the call, on the server too, and is returned.
template <class T>
using Sink = std::function<absl::Status(const T&)>;

// A source that yields `items`.
template <class T>
Source<T> SourceOf(std::vector<T> items) {
  return [items = std::move(items), next = size_t{0}]() mutable -> std::optional<T> {
    if (next == items.size()) return std::nullopt;
    return std::move(items[next++]);
  };
}

// A sink that appends to `items`, which must outlive it.
template <class T>
Sink<T> SinkInto(std::vector<T>& items) {
  return [&items](const T& item) {
    items.push_back(item);
    return absl::OkStatus();
  };
}

// Values shaped [channel][time].
struct Values {
  std::vector<double> data;
  int channels = 1;
  // One for each of several channels, or none. The server matches them to its collection's.
  std::vector<std::string> channel_names;

  int64_t length() const { return static_cast<int64_t>(data.size()) / channels; }
  std::span<const double> channel(int index) const {
    return {data.data() + index * length(), static_cast<size_t>(length())};
  }
  std::span<double> channel(int index) {
    return {data.data() + index * length(), static_cast<size_t>(length())};
  }
  bool operator==(const Values&) const = default;
};

// Numbers compare by their exact values, whichever type holds them. Replies use int64_t only for
// magnitudes above 2^53; smaller whole numbers come back as doubles.
using TagValue = std::variant<double, std::string, int64_t>;
using Tags = std::map<std::string, TagValue>;

// All text must be UTF-8. An empty label means none.
struct Series {
  std::string id;
  std::string label;
  Tags tags;
  Values values;

  bool operator==(const Series&) const = default;
};

// A stored series or outside values: set exactly one.
struct Query {
  std::string id;
  Values values;
  // Optional: the true label. If the error rate of such queries rests on tied distances, Classify
  // and SearchBatch answer them all and then return FAILED_PRECONDITION.
  std::string label;
};

// What a recording's times mean: there are none, the user's own unit, or seconds since 1970 UTC.
enum class Clock : uint8_t { kNone, kNumbers, kUtc };

// A series or a recording without its values.
struct SeriesInfo {
  std::string id;
  std::string label;
  Tags tags;
  int64_t length = 0;
  int channels = 1;
  Clock clock = Clock::kNone;
  std::optional<double> first_time;
  std::optional<double> last_time;
  int64_t first_position = 0;  // A recording's points before it have expired; `length` counts them.
};

// A condition on labels and tags. A missing tag, or one of the other type, fails a test on it.
struct Filter {
  struct LabelIn {
    std::vector<std::string> labels;
  };
  struct TagIn {
    std::string key;
    std::vector<TagValue> values;
  };
  struct TagRange {
    using Bound = std::variant<double, int64_t>;

    std::string key;
    std::optional<Bound> min;
    std::optional<Bound> max;
    bool min_exclusive = false;
    bool max_exclusive = false;
  };
  struct All {
    std::vector<Filter> parts;
  };
  struct Any {
    std::vector<Filter> parts;
  };
  struct None {
    std::vector<Filter> parts;
  };
  // A condition in words, such as "label in (a, b) and age >= 30", which the server reads.
  struct Text {
    std::string text;
  };

  // Whether it is anything but the default, which matches everything.
  bool is_set() const {
    const auto* all = std::get_if<All>(&condition);
    return all == nullptr || !all->parts.empty();
  }

  std::variant<All, Any, None, LabelIn, TagIn, TagRange, Text> condition;
};

}  // namespace warpkin
