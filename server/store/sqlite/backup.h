#pragma once

#include <functional>
#include <istream>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/store/sqlite/connection.h"
#include "server/store/sqlite/folder.h"

// Reading a store beside its writer. All of these give CANCELLED soon after `stop`, if not null,
// returns true.
namespace warpkin::server {

absl::StatusOr<std::unique_ptr<Connection>> OpenReader(const Folder& folder,
                                                       const std::function<bool()>& stop);

// Copies the store into the folder's staging file.
absl::Status StageBackup(const Folder& folder, const std::function<bool()>& stop);

absl::Status SendStagedBackup(std::istream& copy,
                              const std::function<absl::Status(std::string_view)>& send,
                              const std::function<bool()>& stop);

}  // namespace warpkin::server
