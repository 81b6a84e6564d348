#include "server/store/sqlite/scratch_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <string>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "server/store/sqlite/folder.h"

namespace warpkin::server {

namespace {

namespace fs = std::filesystem;

constexpr char kPrefix[] = "warpkin-scratch-";

// Removes the folders of servers that were killed. One in use is new, or locked.
void RemoveAbandoned(const fs::path& place) {
  const auto lately = fs::file_time_type::clock::now() - std::chrono::minutes(1);
  std::error_code ignored;
  for (fs::directory_iterator entry(place, ignored), end; entry != end; entry.increment(ignored)) {
    struct stat about{};
    const bool ours = entry->path().filename().native().starts_with(kPrefix) &&
                      lstat(entry->path().c_str(), &about) == 0 && S_ISDIR(about.st_mode) &&
                      about.st_uid == geteuid();
    if (ours && entry->last_write_time(ignored) < lately && Folder::Lock(entry->path()).ok()) {
      fs::remove_all(entry->path(), ignored);
    }
  }
}

}  // namespace

absl::StatusOr<ScratchFolder> ScratchFolder::Make(const std::filesystem::path& parent) {
  std::error_code error;
  const auto place = parent.empty() ? std::filesystem::temp_directory_path(error) : parent;
  RemoveAbandoned(place);
  std::string path = place / (std::string(kPrefix) + "XXXXXX");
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
