#include "server/store/sqlite/scratch_folder.h"

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace warpkin::server {

absl::StatusOr<ScratchFolder> ScratchFolder::Make(const std::filesystem::path& parent) {
  std::error_code error;
  const auto place = parent.empty() ? std::filesystem::temp_directory_path(error) : parent;
  std::string path = place / "warpkin-scratch-XXXXXX";
  if (!error && mkdtemp(path.data()) != nullptr) return ScratchFolder(path);
  if (!error) error = {errno, std::generic_category()};
  return absl::FailedPreconditionError(
      absl::StrCat("the server cannot make a scratch folder: ", error.message(),
                   parent.empty() ? "; set its TMPDIR to a folder with room for a backup" : ""));
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
}

}  // namespace warpkin::server
