#pragma once

#include <filesystem>

#include "common/status_macros.h"
#include "server/store/sqlite/sqlite_store.h"
#include "tests/server/store/model.h"

namespace warpkin::server {

// What the SQLite store in `folder` holds.
inline absl::StatusOr<Summary> LoadSummary(const std::filesystem::path& folder) {
  WK_ASSIGN_OR_RETURN(const auto store, OpenSqliteStore(folder));
  return LoadSummary(*store);
}

}  // namespace warpkin::server
