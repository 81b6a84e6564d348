#include "server/api/handlers/append_token.h"

#include <map>
#include <optional>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/api/decode.h"
#include "server/store/database.h"
#include "server/store/format.h"

namespace warpkin::server::handlers {
namespace {

int64_t Extended(int64_t digest, const v1::RecordingPiece& piece) {
  const core::ValuesView values = ValuesOf(piece);
  digest = Checksum({digest, piece.id(), piece.label(), piece.has_start() ? piece.start() : -1,
                     EncodeNumbers(values.data), values.channels, EncodeNumbers(TimesOf(piece)),
                     int64_t{piece.clock()}});
  for (const std::string& name : piece.channel_names()) digest = Checksum({digest, name});
  // A message's map has no fixed order.
  std::map<std::string_view, std::string> tags;
  for (const auto& [key, value] : piece.tags()) tags[key] = value.SerializeAsString();
  for (const auto& [key, bytes] : tags) digest = Checksum({digest, key, bytes});
  return digest;
}

}  // namespace

absl::Status AppendToken::Validate() const {
  if (receipt_.token.size() <= kMaxTokenBytes) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("the token has ", receipt_.token.size(),
                                                 " bytes; the limit is ", kMaxTokenBytes));
}

void AppendToken::Add(const v1::AppendRecordingsRequest& request) {
  if (receipt_.token.empty()) return;
  for (const v1::RecordingPiece& piece : request.pieces()) {
    receipt_.digest = Extended(receipt_.digest, piece);
  }
}

absl::StatusOr<bool> AppendToken::IsRemembered(Store& store) const {
  if (receipt_.token.empty()) return false;
  WK_ASSIGN_OR_RETURN(const auto first, store.FindReceipt(collection_, receipt_.token));
  return first.has_value();
}

absl::Status AppendToken::Repeat(Store& store, v1::AppendRecordingsResponse& response) const {
  if (receipt_.token.empty()) return absl::OkStatus();
  WK_ASSIGN_OR_RETURN(const auto first, store.FindReceipt(collection_, receipt_.token));
  if (!first) return absl::OkStatus();
  if (first->digest != receipt_.digest) {
    return absl::AlreadyExistsError(
        absl::StrCat("an earlier append stored other points under the token ",
                     core::Quoted(receipt_.token), "; give each append a token of its own"));
  }
  response.set_added(first->added);
  response.set_extended(first->extended);
  response.set_replaced(first->replaced);
  response.set_unchanged(first->unchanged);
  response.set_points(first->points);
  response.set_repeated(true);
  return absl::OkStatus();
}

absl::Status AppendToken::Record(const v1::AppendRecordingsResponse& response,
                                 Transaction& transaction) const {
  if (receipt_.token.empty() || response.repeated()) return absl::OkStatus();
  return transaction.PutReceipt(
      collection_, {receipt_.token, receipt_.digest, response.added(), response.extended(),
                    response.replaced(), response.unchanged(), response.points()});
}

}  // namespace warpkin::server::handlers
