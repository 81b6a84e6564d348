// Appending to recordings, and trimming them.
#include <random>

#include "absl/strings/str_cat.h"
#include "client/cpp/src/connection.h"
#include "client/cpp/src/convert.h"
#include "client/cpp/src/fill.h"
#include "client/cpp/src/pieces.h"

namespace warpkin {
namespace {

using Stub = Connection::Stub;

// Whether `piece` differs from `first` only in its id, its values and its times.
bool SameForm(const RecordingPiece& first, const RecordingPiece& piece) {
  return piece.values.data.size() == first.values.data.size() &&
         piece.times.size() == first.times.size() &&
         piece.values.channels == first.values.channels && piece.start == first.start &&
         piece.clock == first.clock && piece.after_expiry == first.after_expiry &&
         piece.label == first.label && piece.tags == first.tags &&
         piece.values.channel_names == first.values.channel_names;
}

// Moves pieces into `request` until it is full, and returns whether the source may have more.
// Pieces of one form that follow each other travel as one, with `ids`.
absl::StatusOr<bool> FillPieces(const Source<RecordingPiece>& source,
                                v1::AppendRecordingsRequest& request) {
  std::optional<RecordingPiece> form;
  v1::RecordingPiece* wire = nullptr;
  for (size_t bytes = 0; bytes < transport::kChunkBytes;) {
    absl::StatusOr<std::optional<RecordingPiece>> next = source();
    if (!next.ok()) return next.status();
    std::optional<RecordingPiece>& piece = *next;
    if (!piece) return false;
    if (!form || !SameForm(*form, *piece) || !IsRectangular(*piece)) {
      wire = request.add_pieces();
      EncodePiece(*piece, *wire);
      bytes += wire->ByteSizeLong() + kFramingBytes;
      form = std::move(piece);
      continue;
    }
    if (wire->ids().empty()) wire->add_ids(std::exchange(*wire->mutable_id(), {}));
    const std::vector<double>& values = piece->values.data;
    bytes +=
        piece->id.size() + kFramingBytes + (values.size() + piece->times.size()) * sizeof(double);
    wire->add_ids(std::move(piece->id));
    wire->mutable_values()->Add(values.begin(), values.end());
    wire->mutable_times()->Add(piece->times.begin(), piece->times.end());
  }
  return true;
}

// `first` holds the fields that only the first message has.
absl::StatusOr<AppendResult> SendPieces(const Connection& connection,
                                        v1::AppendRecordingsRequest first,
                                        const Source<RecordingPiece>& source) {
  const Source<RecordingPiece> pieces = InSmallPieces(source);
  const auto response = connection.Upload(
      &Stub::AppendRecordings, std::move(first),
      [&](auto& request) { return FillPieces(pieces, request); }, &Stub::AppendRecordingsUnary);
  if (!response.ok()) return response.status();
  return AppendResult{Decode(response->collection()),
                      response->created(),
                      response->added(),
                      response->extended(),
                      response->replaced(),
                      response->unchanged(),
                      response->points(),
                      response->repeated()};
}

Source<RecordingPiece> Only(RecordingPiece piece) {
  return [next = std::optional(std::move(piece))]() mutable {
    return std::exchange(next, std::nullopt);
  };
}

}  // namespace

std::string NewToken() {
  constexpr int kWords = 4;
  // A seeded generator would repeat itself in a forked process, and the default device, the
  // processor's own, can take longer than the whole call.
  std::random_device random("/dev/urandom");
  std::string token;
  for (int i = 0; i < kWords; ++i) absl::StrAppend(&token, absl::Hex(random(), absl::kZeroPad8));
  return token;
}

absl::StatusOr<AppendResult> Client::Append(std::string_view collection,
                                            const Source<RecordingPiece>& source,
                                            const WriteOptions& options) const {
  auto first = RequestFor<v1::AppendRecordingsRequest>(collection);
  Encode(options, *first.mutable_options());
  return SendPieces(*connection_, std::move(first), source);
}

absl::StatusOr<AppendResult> Client::Append(std::string_view collection, RecordingPiece piece,
                                            const WriteOptions& options) const {
  return Append(collection, Only(std::move(piece)), options);
}

absl::StatusOr<AppendResult> Client::AppendAtEnd(std::string_view collection,
                                                 const Source<RecordingPiece>& source,
                                                 const AppendAtEndOptions& options) const {
  const std::string token = options.token.empty() ? NewToken() : options.token;
  auto first = RequestFor<v1::AppendRecordingsRequest>(collection);
  Encode(WriteOptions{options.create, options.settings}, *first.mutable_options());
  first.set_at_end(true);
  first.set_token(token);
  absl::StatusOr<AppendResult> result = SendPieces(*connection_, std::move(first), source);
  const absl::Status& status = result.status();
  const bool outcome_unknown = absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status);
  if (!outcome_unknown || !options.token.empty()) return result;
  return absl::Status(
      status.code(),
      absl::StrCat(status.message(), "; to add no point twice, repeat it with the token ", token));
}

absl::StatusOr<AppendResult> Client::AppendAtEnd(std::string_view collection, RecordingPiece piece,
                                                 const AppendAtEndOptions& options) const {
  return AppendAtEnd(collection, Only(std::move(piece)), options);
}

absl::StatusOr<TrimResult> Client::Trim(std::string_view collection,
                                        const TrimOptions& options) const {
  auto request = RequestFor<v1::TrimRecordingsRequest>(collection);
  EncodeFilter(options.filter, request);
  if (options.ids) request.mutable_ids()->Add(options.ids->begin(), options.ids->end());
  // No ids would ask for every recording.
  if (options.ids && options.ids->empty()) Encode(Filter{Filter::Any{}}, *request.mutable_filter());
  if (options.before_position) request.set_before_position(*options.before_position);
  if (options.before_time) request.set_before_time(*options.before_time);
  request.set_clock(EncodeEnum(options.clock));
  const auto response = connection_->Call(&Stub::TrimRecordings, request, Connection::Pace::kWork);
  if (!response.ok()) return response.status();
  return TrimResult{Decode(response->collection()), response->trimmed(), response->points()};
}

}  // namespace warpkin
