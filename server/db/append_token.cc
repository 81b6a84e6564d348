#include "server/db/append_token.h"

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/db/catalog.h"
#include "server/store/checksum.h"
#include "server/store/fields.h"

namespace warpkin::server::db {

absl::Status AppendToken::Validate() const {
  if (token_.size() <= kMaxTokenBytes) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the token has ", token_.size(), " bytes; the limit is ", kMaxTokenBytes));
}

void AppendToken::Add(const Piece& piece) {
  if (empty()) return;
  const core::Metadata& metadata = piece.metadata;
  const int64_t form =
      Checksum({metadata.label, Blob{EncodeTags(metadata.tags)}, piece.start.value_or(-1),
                piece.values.channels, kClockNames.Encode(piece.clock),
                Blob{EncodeNames(piece.channel_names)}});
  // The same pieces give the same digest, whether they are sent one by one or as one.
  for (size_t i = 0; i < piece.size(); ++i) {
    digest_ = Checksum({digest_ ^ form, piece.id(i), EncodeNumbers(piece.values_of(i).data),
                        EncodeNumbers(piece.times_of(i))});
  }
}

absl::StatusOr<bool> AppendToken::IsRemembered(const Context& context) const {
  if (empty()) return false;
  WK_ASSIGN_OR_RETURN(const auto first, context.catalog().store().FindReceipt(
                                            collection_, token_, context.interruption()));
  return first.has_value();
}

absl::StatusOr<std::optional<AppendCounts>> AppendToken::FirstCounts(const Context& context) const {
  if (empty()) return std::nullopt;
  WK_ASSIGN_OR_RETURN(const auto first, context.catalog().store().FindReceipt(
                                            collection_, token_, context.interruption()));
  if (!first) return std::nullopt;
  if (first->digest == digest_) return first->counts;
  return absl::AlreadyExistsError(
      absl::StrCat("an earlier append stored other points under the token ", core::Quoted(token_),
                   "; give each append a token of its own"));
}

absl::Status AppendToken::Record(const AppendCounts& counts, Transaction& transaction) const {
  if (empty()) return absl::OkStatus();
  return transaction.PutReceipt(collection_, {token_, digest_, counts});
}

}  // namespace warpkin::server::db
