#include "server/api/decode.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/series/validate.h"
#include "server/api/parameter_fields.h"

namespace warpkin::server {
namespace {

absl::StatusOr<core::TagValue> DecodeTagValue(const std::string& key, const v1::TagValue& wire) {
  if (wire.has_text()) return wire.text();
  if (wire.has_integer()) return core::TagValue::Whole(wire.integer());
  if (wire.has_number() && std::isfinite(wire.number())) return wire.number();
  return absl::InvalidArgumentError(
      absl::StrCat("the tag ", core::Quoted(key), " needs a text or a finite number"));
}

absl::Status DecodeRange(const v1::Filter::TagRange& wire, core::Filter::TagRange& range) {
  if (std::isnan(wire.min()) || std::isnan(wire.max())) {
    return absl::InvalidArgumentError(
        absl::StrCat("the filter's range for the tag ", core::Quoted(wire.key()), " holds NaN"));
  }
  if ((wire.has_min() && wire.has_min_integer()) || (wire.has_max() && wire.has_max_integer())) {
    return absl::InvalidArgumentError(
        absl::StrCat("the filter's range for the tag ", core::Quoted(wire.key()),
                     " gives an end both as a number and as an integer; give one"));
  }
  range.key = wire.key();
  if (wire.has_min()) range.min = wire.min();
  if (wire.has_max()) range.max = wire.max();
  if (wire.has_min_integer()) range.min = wire.min_integer();
  if (wire.has_max_integer()) range.max = wire.max_integer();
  range.min_exclusive = wire.min_exclusive();
  range.max_exclusive = wire.max_exclusive();
  return absl::OkStatus();
}

// Decodes one filter, counting towards the limits.
class FilterDecoder {
 public:
  absl::StatusOr<core::Filter> Decode(const v1::Filter& wire, int depth) {
    values_ += wire.label_in().values_size() + wire.tag_in().values_size();
    if (++parts_ > kMaxFilterParts || depth > kMaxFilterDepth || values_ > kMaxFilterValues) {
      return absl::InvalidArgumentError(absl::StrCat("the filter is too large; the limits are ",
                                                     kMaxFilterParts, " parts, ", kMaxFilterValues,
                                                     " values and a depth of ", kMaxFilterDepth));
    }
    switch (wire.condition_case()) {
      case v1::Filter::kLabelIn: {
        const auto& labels = wire.label_in().values();
        return core::Filter{core::Filter::LabelIn{{labels.begin(), labels.end()}}};
      }
      case v1::Filter::kTagIn:
        return TagIn(wire.tag_in());
      case v1::Filter::kTagRange: {
        core::Filter filter;
        auto& range = filter.condition.emplace<core::Filter::TagRange>();
        WK_RETURN_IF_ERROR(DecodeRange(wire.tag_range(), range));
        return filter;
      }
      case v1::Filter::kAllOf:
        return Group<core::Filter::All>(wire.all_of(), depth);
      case v1::Filter::kAnyOf:
        return Group<core::Filter::Any>(wire.any_of(), depth);
      case v1::Filter::kNoneOf:
        return Group<core::Filter::None>(wire.none_of(), depth);
      case v1::Filter::CONDITION_NOT_SET:
        break;
    }
    return absl::InvalidArgumentError("a filter, and each part of one, needs a condition");
  }

 private:
  static absl::StatusOr<core::Filter> TagIn(const v1::Filter::TagIn& wire) {
    core::Filter::TagIn in{wire.key()};
    for (const v1::TagValue& value : wire.values()) {
      WK_ASSIGN_OR_RETURN(in.values.emplace_back(), DecodeTagValue(wire.key(), value));
    }
    return core::Filter{std::move(in)};
  }

  template <class Kind>
  absl::StatusOr<core::Filter> Group(const v1::Filter::Parts& wire, int depth) {
    Kind group;
    for (const v1::Filter& part : wire.filters()) {
      WK_ASSIGN_OR_RETURN(group.parts.emplace_back(), Decode(part, depth + 1));
    }
    return core::Filter{std::move(group)};
  }

  int parts_ = 0;
  int values_ = 0;
};

}  // namespace

absl::Status UnknownValue(const char* field, int number) {
  return absl::InvalidArgumentError(absl::StrCat(field, " has the unknown value ", number));
}

absl::Status NoSuchId(std::string_view id, StoredKind kind) {
  return absl::NotFoundError(absl::StrCat("the collection has no ",
                                          kind == StoredKind::kSeries ? "series " : "recording ",
                                          core::Quoted(id)));
}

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

absl::StatusOr<core::Settings> DecodeSettings(const v1::Settings& wire, StoredKind kind,
                                              core::Settings base) {
  if (wire.normalize() != v1::NORMALIZE_UNSPECIFIED) {
    WK_ASSIGN_OR_RETURN(base.normalize, DecodeEnum<core::Normalize>(wire.normalize(), "normalize"));
  }
  if (wire.lengths() != v1::LENGTHS_UNSPECIFIED) {
    WK_ASSIGN_OR_RETURN(base.lengths, DecodeEnum<core::Lengths>(wire.lengths(), "lengths"));
  }
  if (kind == StoredKind::kRecordings && (wire.lengths() != 0 || wire.length() != 0)) {
    return absl::InvalidArgumentError(
        "recordings are never resampled: leave out lengths and length");
  }
  if (base.lengths == core::Lengths::kNative && wire.length() != 0) {
    return absl::InvalidArgumentError("native lengths are never resampled: leave out length");
  }
  if (wire.length() != 0) base.length = wire.length();
  if (wire.channels() != 0 && wire.channels() != base.channels) {
    base.channels = wire.channels();
    base.channel_names.clear();
  }
  const int names = wire.channel_names_size();
  if (names > 1 && base.channels == 0) base.channels = names;
  if (names > 1 || (names == 1 && base.channels > 1)) base.channel_names = ChannelNamesOf(wire);
  WK_RETURN_IF_ERROR(core::ValidateSettings(base));
  WK_ASSIGN_OR_RETURN(base.comparison, DecodeComparison(wire.comparison(), base));
  return base;
}

absl::StatusOr<core::Filter> DecodeFilter(const v1::Filter& wire) {
  return FilterDecoder().Decode(wire, 1);
}

absl::StatusOr<core::Snn> DecodeSnn(const v1::Snn& wire, const core::Snapshot& snapshot) {
  WK_RETURN_IF_ERROR(RequireAtLeast("s", wire.s(), 1));
  core::Snn snn{static_cast<size_t>(wire.s())};
  WK_RETURN_IF_ERROR(core::ValidateNeighborhoodSize(snn.s, snapshot.size()));
  WK_ASSIGN_OR_RETURN(snn.kind, DecodeEnum<core::SnnKind>(wire.kind(), "the SNN kind"));
  return snn;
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

absl::StatusOr<core::Query> DecodeQuery(const v1::Query& wire, const core::Snapshot& snapshot,
                                        std::string_view subject) {
  if (wire.id().empty()) {
    WK_ASSIGN_OR_RETURN(auto values, DecodeValues(wire, snapshot.settings(), subject));
    return core::Query{.values = values.view, .owned = std::move(values.copy)};
  }
  if (!wire.values().empty()) {
    return absl::InvalidArgumentError(std::string(subject) +
                                      " has both an id and values; give one");
  }
  const core::SeriesPtr stored = snapshot.Find(wire.id());
  if (!stored) return NoSuchId(wire.id(), StoredKind::kSeries);
  return core::Query::Stored(*stored);
}

absl::StatusOr<std::vector<core::Query>> DecodeQueries(
    const google::protobuf::RepeatedPtrField<v1::Query>& wire, const core::Snapshot& snapshot,
    const char* noun, size_t first) {
  std::vector<core::Query> queries;
  for (const v1::Query& query : wire) {
    const std::string subject = absl::StrCat(noun, " ", first + queries.size());
    WK_ASSIGN_OR_RETURN(queries.emplace_back(), DecodeQuery(query, snapshot, subject));
  }
  return queries;
}

}  // namespace warpkin::server
