// The stream that loads a backup.
#include "server/db/restore.h"

#include <string>
#include <utility>

#include "common/status_macros.h"
#include "server/api/encode.h"
#include "server/api/handlers/handlers.h"
#include "server/api/handlers/write.h"

namespace warpkin::server::handlers {

absl::Status Restore(Call& call, Reader<v1::RestoreRequest> read, v1::RestoreResponse& response) {
  v1::RestoreRequest request;
  WK_RETURN_IF_ERROR(ReadBeforeCommit(read, request));
  const db::RestoreOptions options{request.only(), request.rename_to(), request.replace()};
  std::string bytes;
  const auto source = [&]() -> absl::StatusOr<std::string_view> {
    while (request.data().empty() && !request.commit())
      WK_RETURN_IF_ERROR(ReadBeforeCommit(read, request));
    bytes = std::exchange(*request.mutable_data(), {});
    if (bytes.empty()) WK_RETURN_IF_ERROR(ReadEnd(read, request));
    return bytes;
  };
  WK_ASSIGN_OR_RETURN(const auto restored, db::Restore(call, options, source));
  for (const db::CollectionInfo& collection : restored) {
    v1::Collection& wire = *response.add_collections();
    Encode(collection, wire);
    wire.mutable_settings()->clear_channel_names();
  }
  return absl::OkStatus();
}

}  // namespace warpkin::server::handlers
