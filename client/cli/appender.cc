#include "client/cli/appender.h"

#include <map>

#include "client/base/errors.h"
#include "client/base/text.h"
#include "common/status_macros.h"

namespace warpkin::cli {
namespace {

// An id that comes from a file's name would start a new recording beside the one that was meant.
absl::Status RequireMeantId(const Client& client, const std::string& collection,
                            const std::string& id) {
  if (!id.ends_with(":0") || !absl::IsNotFound(client.GetRecording(collection, id).status()) ||
      client.GetCollection(collection).value_or(Collection()).series_count == 0) {
    return absl::OkStatus();
  }
  return absl::NotFoundError(fmt::format(
      "{} has no recording {}; name the one to continue with --id", collection, Quoted(id)));
}

}  // namespace

absl::StatusOr<AppendResult> ContinueRecordings(const Client& client, const std::string& collection,
                                                const Source<RecordingPiece>& source,
                                                const Settings& settings, const Continuation& how) {
  std::map<std::string, int64_t> points_sent;
  const auto next = [&]() -> absl::StatusOr<std::optional<RecordingPiece>> {
    WK_ASSIGN_OR_RETURN(std::optional<RecordingPiece> piece, source());
    if (!piece) return piece;
    int64_t& sent = points_sent[piece->id];
    if (sent == 0 && !how.start && !how.ids_given) {
      WK_RETURN_IF_ERROR(RequireMeantId(client, collection, piece->id));
    }
    piece->start.reset();
    piece->after_expiry = false;
    // Later pieces with times go by those, since files may overlap.
    if (how.start && (sent == 0 || piece->times.empty())) piece->start = *how.start + sent;
    sent += piece->values.length();
    return piece;
  };
  const std::string token = how.token.empty() ? NewToken() : how.token;
  absl::StatusOr<AppendResult> result =
      client.AppendAtEnd(collection, next, {.create = true, .settings = settings, .token = token});
  const absl::Status& status = result.status();
  if (!absl::IsUnavailable(status) && !absl::IsDeadlineExceeded(status)) return result;
  return absl::Status(status.code(),
                      fmt::format("{}; run it again with --token {}, which adds no point twice",
                                  std::string(status.message()), Printable(token)));
}

}  // namespace warpkin::cli
