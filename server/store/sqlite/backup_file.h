#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "server/store/store.h"

namespace warpkin::server {

// A backup of any format that a caller has sent, on disk until the object is destroyed. Anybody
// may have made it, so nothing in it is run and all that it yields is valid; whatever is not is
// INVALID_ARGUMENT.
class BackupFile {
 public:
  // Gives the next bytes, or none at the end.
  using Source = absl::FunctionRef<absl::StatusOr<std::string_view>()>;

  // Saves the file in a ScratchFolder within `parent`. RESOURCE_EXHAUSTED if the disk lacks room.
  static absl::StatusOr<std::unique_ptr<BackupFile>> Receive(
      const std::filesystem::path& parent, Source source, const core::Interruption& interruption);

  virtual ~BackupFile() = default;

  // In order of name, without contents. The names are not checked.
  virtual std::vector<StoredCollection> collections() const = 0;

  // Hands `take` the series or recordings of one of those, about `bytes_at_once` at a time, and
  // then returns its receipts.
  virtual absl::StatusOr<std::vector<AppendReceipt>> Read(
      const std::string& name, size_t bytes_at_once,
      absl::FunctionRef<absl::Status(StoredCollection&)> take) = 0;
};

}  // namespace warpkin::server
