#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/api/decode_filter.h"
#include "server/api/enums.h"
#include "server/db/settings_change.h"
#include "server/db/view.h"
#include "warpkin/v1/collections.pb.h"
#include "warpkin/v1/common.pb.h"

// From messages to the database's types. Whatever these return is valid.
namespace warpkin::server {

using WireTags = google::protobuf::Map<std::string, v1::TagValue>;

absl::StatusOr<core::ComparisonChoice> DecodeChoice(const v1::Comparison& wire);
absl::StatusOr<core::Comparison> DecodeComparison(const v1::Comparison& wire,
                                                  const core::Settings& settings);

absl::StatusOr<core::Retention> DecodeRetention(const v1::Retention& wire);

// Nothing if it is unspecified.
absl::StatusOr<std::optional<core::Normalize>> DecodeNormalize(v1::Normalize wire);

// From any message with `comparison`, `normalize`, `lengths` and `length`.
template <class Message>
absl::StatusOr<db::SettingsChange> SettingsChangeOf(const Message& wire) {
  db::SettingsChange change{.length = wire.length()};
  WK_ASSIGN_OR_RETURN(change.comparison, DecodeChoice(wire.comparison()));
  WK_ASSIGN_OR_RETURN(change.normalize, DecodeNormalize(wire.normalize()));
  if (wire.lengths() != v1::LENGTHS_UNSPECIFIED) {
    WK_ASSIGN_OR_RETURN(change.lengths, DecodeEnum<core::Lengths>(wire.lengths(), "lengths"));
  }
  return change;
}

// `base` with every field that `wire` sets.
absl::StatusOr<core::Settings> DecodeSettings(const v1::Settings& wire, CollectionKind kind,
                                              core::Settings base = {});

absl::StatusOr<core::Snn> DecodeSnn(const v1::Snn& wire, const db::View& view);
absl::StatusOr<core::TagValue> DecodeTagValue(const std::string& key, const v1::TagValue& wire);
absl::StatusOr<core::Metadata> DecodeMetadata(const std::string& id, const std::string& label,
                                              const WireTags& tags);

// Named channels are put into `order`.
absl::StatusOr<core::SeriesPtr> DecodeSeries(const v1::Series& wire,
                                             const core::ChannelNames& order);

// The result borrows from `wire`, and has no label. `subject` starts any message.
absl::StatusOr<db::Query> DecodeQuery(const v1::Query& wire, const db::View& view,
                                      std::string_view subject);

// The same with their labels. Names them "<noun> <first>", "<noun> <first + 1>" and so on.
// It takes a compute slot.
absl::StatusOr<std::vector<db::Query>> DecodeQueries(
    const google::protobuf::RepeatedPtrField<v1::Query>& wire, const db::View& view,
    const char* noun, size_t first);

absl::Status RequireAtLeast(const char* field, int64_t value, int64_t least);

// Not validated.
template <class Message>
core::ValuesView ValuesOf(const Message& wire) {
  return {{wire.values().data(), static_cast<size_t>(wire.values_size())},
          wire.channels() == 0 ? 1 : wire.channels()};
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

// From any message with `ids` and a `filter`. The result borrows from `request`.
template <class Request>
absl::StatusOr<db::Selection> SelectionOf(const Request& request) {
  if (request.has_filter() && !request.ids().empty()) {
    return absl::InvalidArgumentError("give ids or a filter, not both");
  }
  db::Selection selection{.ids = {request.ids().begin(), request.ids().end()}};
  WK_ASSIGN_OR_RETURN(selection.filter, FilterOf(request));
  return selection;
}

// From any message with a `comparison` and perhaps an `snn`.
template <class Message>
absl::StatusOr<db::DistanceSpec> DistanceOf(const Message& wire, const db::View& view) {
  db::DistanceSpec distance;
  WK_ASSIGN_OR_RETURN(distance.comparison, DecodeComparison(wire.comparison(), view.settings()));
  if constexpr (requires { wire.snn(); }) {
    if (wire.has_snn()) {
      WK_ASSIGN_OR_RETURN(distance.snn, DecodeSnn(wire.snn(), view));
    }
  }
  return distance;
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
