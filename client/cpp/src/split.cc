// Cutting recordings into series.
#include <utility>

#include "client/cpp/src/connection.h"
#include "client/cpp/src/convert.h"
#include "client/cpp/src/fill.h"
#include "client/cpp/src/pieces.h"
#include "common/status_macros.h"

namespace warpkin {
namespace {

Windows DecodeWindows(const v1::Windows& wire) {
  return {wire.count(), {wire.ids().begin(), wire.ids().end()}};
}

absl::StatusOr<SplitResult> SendSplit(const Connection& connection, v1::SplitRequest first,
                                      const Source<RecordingPiece>& source, const SplitRule& rule,
                                      const WriteOptions& options) {
  Encode(options, *first.mutable_options());
  v1::SplitRule& wire = *first.mutable_rule();
  wire.set_size(rule.size);
  wire.set_time_zone(rule.time_zone);
  if (rule.missing) {
    wire.set_missing(rule.missing == Missing::kSkip ? v1::MISSING_SKIP : v1::MISSING_INTERPOLATE);
  }
  wire.set_time_step(rule.time_step);
  const Source<RecordingPiece> pieces = InSmallPieces(source);
  const auto fill = [&](v1::SplitRequest& request) {
    return Fill(pieces, {}, *request.mutable_pieces(), EncodePiece);
  };
  WK_ASSIGN_OR_RETURN(const v1::SplitResponse response,
                      connection.Upload(&Connection::Stub::Split, std::move(first), fill));
  return SplitResult{.written = Decode(response.written()),
                     .incomplete = DecodeWindows(response.incomplete()),
                     .gapped = DecodeWindows(response.gapped()),
                     .crowded = DecodeWindows(response.crowded()),
                     .mended = DecodeWindows(response.mended()),
                     .irregular = DecodeWindows(response.irregular()),
                     .time_zone = response.time_zone()};
}

}  // namespace

absl::StatusOr<SplitResult> Client::Split(std::string_view collection,
                                          const Source<RecordingPiece>& pieces,
                                          const SplitRule& rule,
                                          const WriteOptions& options) const {
  return SendSplit(*connection_, RequestFor<v1::SplitRequest>(collection), pieces, rule, options);
}

absl::StatusOr<SplitResult> Client::SplitStored(std::string_view collection,
                                                const StoredRecordings& source,
                                                const SplitRule& rule,
                                                const WriteOptions& options) const {
  auto first = RequestFor<v1::SplitRequest>(collection);
  v1::StoredRecordings& wire = *first.mutable_source();
  wire.set_collection(source.collection);
  wire.mutable_ids()->Add(source.ids.begin(), source.ids.end());
  EncodeFilter(source.filter, wire);
  return SendSplit(*connection_, std::move(first), SourceOf<RecordingPiece>({}), rule, options);
}

}  // namespace warpkin
