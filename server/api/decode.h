#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "common/status_macros.h"
#include "core/index/snapshot.h"
#include "core/knn/search.h"
#include "core/series/validate.h"
#include "core/snn/distance.h"
#include "server/store/store.h"
#include "warpkin/v1/collections.pb.h"
#include "warpkin/v1/common.pb.h"

// From messages to the engine's types. Whatever these return is valid.
namespace warpkin::server {

inline constexpr int kMaxFilterDepth = 32;
inline constexpr int kMaxFilterParts = 1'000;
inline constexpr int kMaxFilterValues = 10'000;

using WireTags = google::protobuf::Map<std::string, v1::TagValue>;

// INVALID_ARGUMENT for an enum number from a newer API.
absl::Status UnknownValue(const char* field, int number);

// The engine's enums have the order of the API's, whose UNSPECIFIED stands for the first.
template <class Enum, class Wire>
absl::StatusOr<Enum> DecodeEnum(Wire value, const char* field) {
  if (google::protobuf::GetEnumDescriptor<Wire>()->FindValueByNumber(value) == nullptr) {
    return UnknownValue(field, value);
  }
  return static_cast<Enum>(value == 0 ? 0 : value - 1);
}

absl::StatusOr<core::ComparisonChoice> DecodeChoice(const v1::Comparison& wire);
absl::StatusOr<core::Comparison> DecodeComparison(const v1::Comparison& wire,
                                                  const core::Settings& settings);

// `base` with every field that `wire` sets.
absl::StatusOr<core::Settings> DecodeSettings(const v1::Settings& wire, StoredKind kind,
                                              core::Settings base = {});

absl::StatusOr<core::Filter> DecodeFilter(const v1::Filter& wire);
absl::StatusOr<core::Snn> DecodeSnn(const v1::Snn& wire, const core::Snapshot& snapshot);
absl::StatusOr<core::Metadata> DecodeMetadata(const std::string& id, const std::string& label,
                                              const WireTags& tags);

// Named channels are put into `order`.
absl::StatusOr<core::SeriesPtr> DecodeSeries(const v1::Series& wire,
                                             const core::ChannelNames& order);

// The result borrows from `wire` or from `snapshot`. `subject` starts any message.
absl::StatusOr<core::Query> DecodeQuery(const v1::Query& wire, const core::Snapshot& snapshot,
                                        std::string_view subject);

// Names the queries "<noun> <first>", "<noun> <first + 1>" and so on.
absl::StatusOr<std::vector<core::Query>> DecodeQueries(
    const google::protobuf::RepeatedPtrField<v1::Query>& wire, const core::Snapshot& snapshot,
    const char* noun, size_t first);

absl::Status NoSuchId(std::string_view id, StoredKind kind);
absl::Status RequireAtLeast(const char* field, int64_t value, int64_t least);

// Not validated.
template <class Message>
core::ValuesView ValuesOf(const Message& wire) {
  return {{wire.values().data(), static_cast<size_t>(wire.values_size())},
          wire.channels() == 0 ? 1 : wire.channels()};
}

template <class Message>
std::span<const double> TimesOf(const Message& wire) {
  return {wire.times().data(), static_cast<size_t>(wire.times_size())};
}

template <class Message>
core::ChannelNames ChannelNamesOf(const Message& wire) {
  return {wire.channel_names().begin(), wire.channel_names().end()};
}

// Whether the message has several channels and names them.
template <class Message>
bool NamesChannels(const Message& wire) {
  return wire.channels() > 1 && !wire.channel_names().empty();
}

// The message's values with their channels in `order`, if both have names. Only the names are
// validated.
template <class Message>
absl::StatusOr<core::ArrangedValues> ArrangedValuesOf(const Message& wire,
                                                      const core::ChannelNames& order,
                                                      std::string_view subject) {
  return core::ArrangeChannels(ValuesOf(wire), ChannelNamesOf(wire), order, subject);
}

// The values of a query or a pattern, with the collection's channels in its order.
template <class Message>
absl::StatusOr<core::ArrangedValues> DecodeValues(const Message& wire,
                                                  const core::Settings& settings,
                                                  std::string_view subject) {
  WK_RETURN_IF_ERROR(core::ValidateValues(ValuesOf(wire), subject));
  WK_ASSIGN_OR_RETURN(auto values, ArrangedValuesOf(wire, settings.channel_names, subject));
  WK_RETURN_IF_ERROR(core::ValidateShape(settings, values.view, subject));
  return values;
}

template <class Message>
absl::StatusOr<core::Filter> FilterOf(const Message& wire) {
  return wire.has_filter() ? DecodeFilter(wire.filter()) : core::Filter{};
}

template <class Message>
absl::StatusOr<std::optional<core::Snn>> SnnOf(const Message& wire,
                                               const core::Snapshot& snapshot) {
  if (!wire.has_snn()) return std::nullopt;
  return DecodeSnn(wire.snn(), snapshot);
}

// From any message with `k`, `filter`, `pruning` and perhaps `max_distance`.
template <class Message>
absl::StatusOr<core::SearchOptions> SearchOptionsOf(const Message& wire,
                                                    const core::Comparison& comparison) {
  core::SearchOptions options{comparison};
  if constexpr (requires { wire.max_distance(); }) {
    if (wire.has_max_distance()) {
      options.max_distance = wire.max_distance();
      options.k = core::SearchOptions::kEverything;
    }
  }
  if (wire.has_k()) {
    WK_RETURN_IF_ERROR(RequireAtLeast("k", wire.k(), 1));
    options.k = wire.k();
  }
  WK_ASSIGN_OR_RETURN(options.filter, FilterOf(wire));
  WK_ASSIGN_OR_RETURN(options.pruning, DecodeEnum<core::Pruning>(wire.pruning(), "pruning"));
  WK_RETURN_IF_ERROR(core::ValidateOptions(options));
  return options;
}

}  // namespace warpkin::server
