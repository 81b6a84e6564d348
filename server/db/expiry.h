#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/db/collection_info.h"
#include "server/db/context.h"
#include "server/db/settings_change.h"
#include "server/db/types.h"

// Letting points expire outside an append. Each call changes all of its recordings or none.
namespace warpkin::server::db {

// The points before `time` expire, or without one those before `position`.
struct Cutoff {
  int64_t position = 0;
  std::optional<double> time;
  bool date = false;  // Whether `time` is one.
};

struct Expiry {
  CollectionInfo collection;
  int64_t recordings = 0;  // Those that lost points.
  int64_t points = 0;
};

absl::StatusOr<Expiry> TrimRecordings(Context& context, const std::string& name,
                                      const Selection& selection, const Cutoff& cutoff);

// Gives the collection `retention` and applies it, and makes `change` too.
absl::StatusOr<CollectionInfo> ChangeRetention(Context& context, const std::string& name,
                                               const core::Retention& retention,
                                               const SettingsChange& change);

}  // namespace warpkin::server::db
