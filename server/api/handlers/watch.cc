// Beginning or resuming a watch.
#include "server/db/watch.h"

#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/api/decode.h"
#include "server/api/decode_recordings.h"
#include "server/api/encode.h"
#include "server/api/handlers/handlers.h"
#include "server/api/watch_cursor.h"
#include "server/api/watch_stream.h"
#include "server/db/settings_change.h"
#include "server/db/shard.h"

namespace warpkin::server::handlers {
namespace {

using cursor::v1::Header;

// They travel in the cursor's header, which must fit a reply.
constexpr size_t kMaxStoredValues = 250'000;

// All of the spec but its patterns and its settings.
absl::StatusOr<db::WatchSpec> DecodeOptions(const v1::WatchRequest& request) {
  if (!request.has_max_distance() || std::isinf(request.max_distance())) {
    return absl::InvalidArgumentError(
        "a watch needs a finite max_distance; find shows the distances of past matches");
  }
  if (request.patterns().empty() || request.patterns_size() > db::kMaxWatchPatterns) {
    return absl::InvalidArgumentError(absl::StrCat("a watch takes 1 to ", db::kMaxWatchPatterns,
                                                   " patterns, and has ", request.patterns_size()));
  }
  db::WatchSpec spec{.collection = request.collection(),
                     .options = {.max_distance = request.max_distance()},
                     .from_start = request.from_start(),
                     .skip_expired = request.skip_expired()};
  WK_ASSIGN_OR_RETURN(spec.options.filter, FilterOf(request));
  WK_ASSIGN_OR_RETURN(spec.options.pruning,
                      DecodeEnum<core::Pruning>(request.pruning(), "pruning"));
  WK_RETURN_IF_ERROR(core::ValidateOptions(spec.options));
  WK_ASSIGN_OR_RETURN(spec.spacing, core::Spacing::Parse(request.spacing()));
  return spec;
}

// Settles all that must stay as it is while the collection changes.
absl::StatusOr<Header> NewHeader(const v1::WatchRequest& request, const db::View& view,
                                 const Header::Purpose& purpose) {
  Header header;
  header.set_collection_incarnation(view.settings().incarnation);
  *header.mutable_purpose() = purpose;
  WK_ASSIGN_OR_RETURN(const auto comparison,
                      DecodeComparison(request.comparison(), view.settings()));
  Encode(comparison, *header.mutable_comparison());
  header.set_normalize(EncodeEnum<v1::Normalize>(view.settings().normalize));
  size_t values = 0;
  for (int i = 0; i < request.patterns_size(); ++i) {
    if (request.patterns(i).id().empty()) continue;
    WK_ASSIGN_OR_RETURN(const db::Pattern pattern,
                        DecodePattern(request.patterns(i), view, absl::StrCat("pattern ", i)));
    const core::ValuesView read = pattern.values.view;
    values += read.data.size();
    if (values > kMaxStoredValues) {
      return absl::InvalidArgumentError(absl::StrCat("the stored ranges of a watch may hold ",
                                                     kMaxStoredValues,
                                                     " values; send more as values"));
    }
    WK_ASSIGN_OR_RETURN(const db::LocatedRange source,
                        view.shard().Locate({pattern.source_id, pattern.source_start}));
    Header::StoredPattern& stored = *header.add_stored_patterns();
    stored.mutable_values()->Add(read.data.begin(), read.data.end());
    stored.set_channels(read.channels);
    stored.set_incarnation(source.recording.incarnation);
    stored.set_start(pattern.source_start);
  }
  return header;
}

// The collection's settings with the comparison and the normalisation that the watch began with.
absl::StatusOr<core::Settings> SettingsOf(const Header& header, const db::View& view) {
  db::SettingsChange change;
  WK_ASSIGN_OR_RETURN(change.comparison, DecodeChoice(header.comparison()));
  WK_ASSIGN_OR_RETURN(change.normalize, DecodeNormalize(header.normalize()));
  return db::Overlaid(view.settings(), view.kind(), change);
}

absl::StatusOr<Header> SavedHeader(const v1::WatchRequest& request, const db::View& view,
                                   Header::Purpose purpose) {
  WK_ASSIGN_OR_RETURN(Header header, DecodeHeader(request.cursor().header()));
  if (header.collection_incarnation() != view.settings().incarnation) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the cursor belongs to another collection, or to one named ",
        core::Quoted(request.collection()), " that was dropped; begin again without it"));
  }
  WK_ASSIGN_OR_RETURN(core::Settings saved, SettingsOf(header, view));
  const core::Comparison began_with = std::exchange(saved.comparison, view.settings().comparison);
  WK_ASSIGN_OR_RETURN(const core::ComparisonChoice choice, DecodeChoice(request.comparison()));
  const absl::StatusOr<core::Comparison> asked = core::Resolve(saved, choice);
  if (asked.ok() && core::Equivalent(*asked, began_with))
    purpose.set_comparison(header.purpose().comparison());
  WK_RETURN_IF_ERROR(RequireSamePurpose(header.purpose(), purpose));
  return header;
}

// Takes the values of stored ranges from `header`.
absl::Status AddPatterns(const v1::WatchRequest& request, const Header& header,
                         const db::View& view, db::WatchSpec& spec) {
  auto stored = header.stored_patterns().begin();
  size_t total = 0;
  for (const v1::Pattern& wire : request.patterns()) {
    const std::string subject = absl::StrCat("pattern ", spec.patterns.size());
    db::WatchSpec::Pattern& pattern = spec.patterns.emplace_back();
    core::ArrangedValues values;
    if (wire.id().empty()) {
      WK_ASSIGN_OR_RETURN(const db::Pattern decoded, DecodePattern(wire, view, subject));
      values = decoded.values;
      const bool unordered = NamesChannels(wire) && view.settings().channel_names.empty();
      if (unordered) pattern.channel_names = ChannelNamesOf(wire);
    } else {
      if (stored == header.stored_patterns().end() || stored->start() < 0) return DamagedCursor();
      values.view = ValuesOf(*stored);
      if (!core::ValidateValues(values.view, subject).ok()) return DamagedCursor();
      pattern.source_incarnation = stored->incarnation();
      pattern.source_start = stored->start();
      ++stored;
    }
    pattern.values = {{values.view.data.begin(), values.view.data.end()}, values.view.channels};
    total += values.view.data.size();
    if (total > db::kMaxWatchValues) {
      return absl::InvalidArgumentError(
          absl::StrCat("the patterns of a watch may hold ", db::kMaxWatchValues, " values in all"));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<SubscriptionPtr<v1::WatchResponse>> Watch(Call& call,
                                                         const v1::WatchRequest& request,
                                                         Wake wake) {
  WK_ASSIGN_OR_RETURN(const auto view, db::View::OfRecordings(call, request.collection()));
  WK_ASSIGN_OR_RETURN(db::WatchSpec spec, DecodeOptions(request));
  const Header::Purpose purpose = PurposeOf(request, spec.spacing);
  const bool resumes = request.cursor().ByteSizeLong() > 0;
  WK_ASSIGN_OR_RETURN(const Header header, resumes ? SavedHeader(request, view, purpose)
                                                   : NewHeader(request, view, purpose));
  WK_ASSIGN_OR_RETURN(const core::Settings settings, SettingsOf(header, view));
  spec.options.comparison = settings.comparison;
  spec.normalize = settings.normalize;
  WK_RETURN_IF_ERROR(AddPatterns(request, header, view, spec));

  v1::WatchResponse opening;
  Encode(settings, view.kind(), settings.comparison, *opening.mutable_settings());
  if (!resumes) opening.mutable_cursor()->set_header(EncodeHeader(header));
  const CursorCodec codec(resumes ? request.cursor().header() : opening.cursor().header());
  std::optional<db::WatchCursor> saved;
  if (resumes) {
    WK_ASSIGN_OR_RETURN(saved, codec.Decode(request.cursor(), spec));
  }
  WK_ASSIGN_OR_RETURN(auto watch,
                      db::Watch::Open(view, std::move(spec), std::move(saved), std::move(wake)));
  return std::make_unique<WatchStream>(std::move(watch), codec, std::move(opening));
}

}  // namespace warpkin::server::handlers
