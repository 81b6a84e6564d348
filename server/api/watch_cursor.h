#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "server/db/watch.h"
#include "warpkin/cursor/v1/cursor.pb.h"
#include "warpkin/v1/watch.pb.h"

// The opaque bytes of a watch's cursor. They come back from clients, so nothing in them is trusted.
namespace warpkin::server {

// What a cursor is tied to.
cursor::v1::Header::Purpose PurposeOf(const v1::WatchRequest& request, core::Spacing spacing);

// INVALID_ARGUMENT names what differs between a cursor's purpose and a request's.
absl::Status RequireSamePurpose(const cursor::v1::Header::Purpose& saved,
                                const cursor::v1::Header::Purpose& asked);

// For a cursor that no server wrote.
absl::Status DamagedCursor();

std::string EncodeHeader(const cursor::v1::Header& header);
absl::StatusOr<cursor::v1::Header> DecodeHeader(const std::string& bytes);

// The entries of one watch's cursor. Their checksums take in the header and the id, so an entry
// that has strayed is refused.
class CursorCodec {
 public:
  // Takes the bytes from EncodeHeader.
  explicit CursorCodec(const std::string& header);

  std::string Encode(const std::string& id, const db::SavedTrack& saved) const;
  std::string Encode(const std::string& id, const db::Mark& mark) const;

  // Whatever it returns is safe for a watch of `spec`.
  absl::StatusOr<db::WatchCursor> Decode(const v1::WatchCursor& wire,
                                         const db::WatchSpec& spec) const;

 private:
  int64_t seed_;
};

}  // namespace warpkin::server
