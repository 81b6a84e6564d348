#pragma once

#include <filesystem>
#include <utility>

#include "absl/status/statusor.h"

namespace warpkin::server {

// A new folder that only this user can read. It is removed with the object or, if the process
// is killed, by a later Make. So lock it as a Folder.
class ScratchFolder {
 public:
  // Within `parent`, or else in the folder for temporary files.
  static absl::StatusOr<ScratchFolder> Make(const std::filesystem::path& parent = {});

  ScratchFolder(ScratchFolder&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  ScratchFolder& operator=(ScratchFolder&&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  explicit ScratchFolder(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path path_;
};

}  // namespace warpkin::server
