#include "server/api/decode.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/series/validate.h"
#include "server/api/parameter_fields.h"
#include "server/db/items.h"

namespace warpkin::server {

absl::Status RequireAtLeast(const char* field, int64_t value, int64_t least) {
  if (value >= least) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(field, " must be at least ", least, ", and is ", value));
}

absl::StatusOr<core::ComparisonChoice> DecodeChoice(const v1::Comparison& wire) {
  core::ComparisonChoice choice;
  if (!wire.measure().empty()) {
    WK_ASSIGN_OR_RETURN(choice.measure, core::Measure::Parse(wire.measure()));
  }
  if (!wire.window().empty()) {
    WK_ASSIGN_OR_RETURN(choice.window, core::Window::Parse(wire.window()));
  }
  const google::protobuf::Reflection& reflection = *v1::Comparison::GetReflection();
  for (const auto* field : ParameterFields()) {
    if (!reflection.HasField(wire, field)) continue;
    choice.parameters.Set(field->name(), reflection.GetDouble(wire, field));
  }
  return choice;
}

absl::StatusOr<core::Comparison> DecodeComparison(const v1::Comparison& wire,
                                                  const core::Settings& settings) {
  WK_ASSIGN_OR_RETURN(const core::ComparisonChoice choice, DecodeChoice(wire));
  return core::Resolve(settings, choice);
}

absl::StatusOr<core::Retention> DecodeRetention(const v1::Retention& wire) {
  const bool seconds = wire.seconds() != 0;
  if (seconds && wire.time() != 0) {
    return absl::InvalidArgumentError("a retention has both `time` and `seconds`; give one");
  }
  const core::Retention retention{wire.points(), seconds ? wire.seconds() : wire.time(), seconds};
  WK_RETURN_IF_ERROR(core::ValidateRetention(retention));
  return retention;
}

absl::StatusOr<std::optional<core::Normalize>> DecodeNormalize(v1::Normalize wire) {
  if (wire == v1::NORMALIZE_UNSPECIFIED) return std::nullopt;
  WK_ASSIGN_OR_RETURN(const auto normalize, DecodeEnum<core::Normalize>(wire, "normalize"));
  return std::optional(normalize);
}

absl::StatusOr<core::Settings> DecodeSettings(const v1::Settings& wire, CollectionKind kind,
                                              core::Settings base) {
  WK_ASSIGN_OR_RETURN(const db::SettingsChange change, SettingsChangeOf(wire));
  if (wire.has_retention()) {
    WK_ASSIGN_OR_RETURN(base.retention, DecodeRetention(wire.retention()));
  }
  if (kind == CollectionKind::kSeries && base.retention != core::Retention()) {
    return absl::InvalidArgumentError("only recordings expire: leave out the retention");
  }
  if (wire.channels() != 0 && wire.channels() != base.channels) {
    base.channels = wire.channels();
    base.channel_names.clear();
  }
  const int names = wire.channel_names_size();
  if (names > 1 && base.channels == 0) base.channels = names;
  if (names > 1 || (names == 1 && base.channels > 1)) base.channel_names = ChannelNamesOf(wire);
  return db::Overlaid(std::move(base), kind, change);
}

absl::StatusOr<core::Snn> DecodeSnn(const v1::Snn& wire, const db::View& view) {
  WK_RETURN_IF_ERROR(RequireAtLeast("s", wire.s(), 1));
  core::Snn snn{static_cast<size_t>(wire.s())};
  WK_RETURN_IF_ERROR(core::ValidateNeighborhoodSize(snn.s, view.size()));
  WK_ASSIGN_OR_RETURN(snn.kind, DecodeEnum<core::SnnKind>(wire.kind(), "the SNN kind"));
  return snn;
}

absl::StatusOr<core::TagValue> DecodeTagValue(const std::string& key, const v1::TagValue& wire) {
  if (wire.has_text()) return wire.text();
  if (wire.has_integer()) return core::TagValue::Whole(wire.integer());
  if (wire.has_number() && std::isfinite(wire.number())) return wire.number();
  return absl::InvalidArgumentError(
      absl::StrCat("the tag ", core::Quoted(key), " needs a text or a finite number"));
}

absl::StatusOr<core::Metadata> DecodeMetadata(const std::string& id, const std::string& label,
                                              const WireTags& tags) {
  core::Metadata metadata{id, label};
  metadata.tags.reserve(tags.size());
  for (const auto& [key, wire] : tags) {
    absl::StatusOr<core::TagValue> value = DecodeTagValue(key, wire);
    if (!value.ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat("series ", core::Quoted(id), ": ", value.status().message()));
    }
    metadata.tags.emplace_back(key, *std::move(value));
  }
  std::ranges::sort(metadata.tags, {}, &core::Tags::value_type::first);
  WK_RETURN_IF_ERROR(core::ValidateMetadata(metadata));
  return metadata;
}

absl::StatusOr<core::SeriesPtr> DecodeSeries(const v1::Series& wire,
                                             const core::ChannelNames& order) {
  WK_ASSIGN_OR_RETURN(core::Metadata metadata,
                      DecodeMetadata(wire.id(), wire.label(), wire.tags()));
  const core::ValuesView values = ValuesOf(wire);
  auto series = std::make_shared<core::Series>(core::Series{
      std::move(metadata), {{values.data.begin(), values.data.end()}, values.channels}});
  WK_RETURN_IF_ERROR(core::ValidateSeries(*series));
  if (wire.channel_names().empty()) return series;
  WK_ASSIGN_OR_RETURN(const auto arranged,
                      ArrangedValuesOf(wire, order, "series " + core::Quoted(wire.id())));
  if (arranged.copy) series->values = *arranged.copy;
  return series;
}

absl::StatusOr<db::Query> DecodeQuery(const v1::Query& wire, const db::View& view,
                                      std::string_view subject) {
  if (wire.id().empty()) {
    WK_ASSIGN_OR_RETURN(auto values, DecodeValues(wire, view.settings(), subject));
    return db::Query{std::move(values)};
  }
  if (!wire.values().empty()) {
    return absl::InvalidArgumentError(std::string(subject) +
                                      " has both an id and values; give one");
  }
  return db::StoredQuery(view, wire.id());
}

absl::StatusOr<std::vector<db::Query>> DecodeQueries(
    const google::protobuf::RepeatedPtrField<v1::Query>& wire, const db::View& view,
    const char* noun, size_t first) {
  if (view.spread()) {
    std::vector<std::string_view> ids;
    for (const v1::Query& query : wire) {
      if (!query.id().empty()) ids.push_back(query.id());
    }
    WK_RETURN_IF_ERROR(view.Prefetch(ids));
  }
  return view.context().Compute([&](core::Job& job) -> absl::StatusOr<std::vector<db::Query>> {
    std::vector<db::Query> queries;
    for (const v1::Query& query : wire) {
      WK_RETURN_IF_ERROR(job.Poll());
      const std::string subject = absl::StrCat(noun, " ", first + queries.size());
      WK_ASSIGN_OR_RETURN(db::Query decoded, DecodeQuery(query, view, subject));
      decoded.label = query.label();
      queries.push_back(std::move(decoded));
    }
    return queries;
  });
}

}  // namespace warpkin::server
