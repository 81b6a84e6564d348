#include "server/api/handlers/ingest.h"

#include "absl/strings/str_cat.h"
#include "core/series/validate.h"
#include "server/api/decode.h"
#include "server/api/describe.h"

namespace warpkin::server::handlers {

absl::StatusOr<Version> BaseOfWrite(const std::string& name, const v1::WriteOptions& options,
                                    StoredKind kind, const Version* current) {
  WK_RETURN_IF_ERROR(ValidateName(name));
  if (current == nullptr) {
    if (!options.create()) return NoSuchCollection(name);
    WK_ASSIGN_OR_RETURN(const core::Settings settings, DecodeSettings(options.settings(), kind));
    return Version::Empty(kind, settings);
  }
  WK_RETURN_IF_ERROR(RequireKind(name, *current, kind));
  WK_ASSIGN_OR_RETURN(const core::Settings asked,
                      DecodeSettings(options.settings(), kind, current->settings()));
  WK_ASSIGN_OR_RETURN(Version base, current->WithChannelNames(asked.channel_names));
  const core::Settings& has = base.settings();
  if (DescribeDifference(has, asked).empty()) return base;
  return absl::FailedPreconditionError(
      absl::StrCat("the collection ", core::Quoted(name), " has ", DescribeDifference(has, asked),
                   ", and the write asks for ", DescribeDifference(asked, has),
                   "; leave the setting out or use another collection"));
}

absl::Status NeverCommitted() {
  return absl::InvalidArgumentError(
      "nothing was written: the stream ended before a message with `commit` set");
}

}  // namespace warpkin::server::handlers
