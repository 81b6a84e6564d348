#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace warpkin::server::http {

inline constexpr std::string_view kJson = "application/json";
inline constexpr std::string_view kJsonLines = "application/x-ndjson";

// HTTP's own codes, for faults of the request that no canonical code describes.
inline constexpr int kWrongVerb = 405;
inline constexpr int kTooSlow = 408;
inline constexpr int kTooLarge = 413;
inline constexpr int kWrongType = 415;
inline constexpr int kHeadersTooLarge = 431;

struct Reply {
  int code = 200;
  std::string_view content_type = kJson;
  std::string body;
  // In place of `body`: bytes that outlive the server. Stalled readers then hold no copies.
  std::string_view fixed_body;
  std::string_view headers;  // Any further ones, each with its line's end.
};

// `status`, to be sent with `code` in place of its canonical one.
absl::Status WithCode(int code, absl::Status status);

// Its body is one line, and so can also end a stream.
Reply ErrorReply(const absl::Status& status);

}  // namespace warpkin::server::http
