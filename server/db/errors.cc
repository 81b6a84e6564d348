#include "server/db/errors.h"

#include "absl/strings/str_cat.h"
#include "core/series/validate.h"

namespace warpkin::server::db {

absl::Status NoSuchCollection(std::string_view name) {
  return absl::NotFoundError(absl::StrCat("there is no collection ", core::Quoted(name)));
}

absl::Status NoSuchId(std::string_view id, CollectionKind kind) {
  const char* noun = kind == CollectionKind::kSeries ? "series " : "recording ";
  return absl::NotFoundError(absl::StrCat("the collection has no ", noun, core::Quoted(id)));
}

absl::Status PastTheEnd(std::string_view id, int64_t length, int64_t start) {
  return absl::OutOfRangeError(absl::StrCat("recording ", core::Quoted(id), " has only ", length,
                                            " points, and the range from ", start,
                                            " goes past its end"));
}

absl::Status RequireKind(std::string_view name, CollectionKind kind, CollectionKind wanted) {
  if (kind == wanted) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "the collection ", core::Quoted(name),
      wanted == CollectionKind::kSeries
          ? " holds recordings, and this call is for series; recordings take append, read and find"
          : " holds series, and this call is for recordings; series take write, get and search"));
}

}  // namespace warpkin::server::db
