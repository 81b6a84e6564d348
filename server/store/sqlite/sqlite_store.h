#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/store/store.h"

namespace warpkin::server {

// The file that holds a store, inside its folder. A backup is a copy of this file.
inline constexpr std::string_view kStoreFileName = "warpkin.db";

// Quickly opens the store in `folder`, creating both if missing, and locks the folder until the
// store is destroyed. A folder in use or in a newer format is FAILED_PRECONDITION, and untouched.
// An older format is upgraded, which reads the whole file once. docs/storage.md has the format.
//
// Writes take turns, and the commits of all collections share one sequence. A large write goes
// straight into the file instead of through its log, which saves writing it twice and costs a few
// more syncs. A backup is staged in the folder, so it needs that much free space, and only one runs
// at a time.
absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::filesystem::path& folder);

}  // namespace warpkin::server
