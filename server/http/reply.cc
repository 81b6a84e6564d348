#include "server/http/reply.h"

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "common/json_string.h"
#include "server/api/transport_rules.h"

namespace warpkin::server::http {
namespace {

constexpr const char* kCodePayload = "http";

// As google/rpc/code.proto maps them.
int CanonicalCode(absl::StatusCode code) {
  using enum absl::StatusCode;
  switch (code) {
    case kInvalidArgument:
    case kFailedPrecondition:
    case kOutOfRange:
      return 400;
    case kUnauthenticated:
      return 401;
    case kPermissionDenied:
      return 403;
    case kNotFound:
      return 404;
    case kAlreadyExists:
    case kAborted:
      return 409;
    case kResourceExhausted:
      return 429;
    case kCancelled:
      return 499;
    case kUnimplemented:
      return 501;
    case kUnavailable:
      return 503;
    case kDeadlineExceeded:
      return 504;
    default:
      return 500;
  }
}

}  // namespace

absl::Status WithCode(int code, absl::Status status) {
  status.SetPayload(kCodePayload, absl::Cord(absl::AlphaNum(code).Piece()));
  return status;
}

Reply ErrorReply(const absl::Status& status) {
  const auto chosen = status.GetPayload(kCodePayload);
  Reply reply{.code = chosen ? std::stoi(std::string(*chosen)) : CanonicalCode(status.code())};
  reply.body = absl::StrCat(R"({"error":{"code":)", reply.code, R"(,"status":")",
                            absl::StatusCodeToString(status.code()), R"(","message":)",
                            JsonString(TextForCaller(status)), "}}\n");
  if (absl::IsUnauthenticated(status)) reply.headers = "WWW-Authenticate: Bearer\r\n";
  return reply;
}

}  // namespace warpkin::server::http
