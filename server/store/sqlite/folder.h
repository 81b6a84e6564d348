#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "server/store/sqlite/connection.h"

namespace warpkin::server {

// A data folder that this process alone uses until the object is destroyed or the process ends.
class Folder {
 public:
  // Creates the folder, private to the user, if it is missing.
  static absl::StatusOr<Folder> Lock(const std::filesystem::path& path);

  Folder(Folder&& other) noexcept
      : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}
  Folder& operator=(Folder&&) = delete;
  ~Folder();

  // The one connection that writes. Makes an empty store if the folder has none. Closing it leaves
  // the log as it was found. It makes the files private to the user, and frees the reserve.
  absl::StatusOr<std::unique_ptr<Connection>> OpenStore() const;

  // Makes `connection` use the log. Only a sealed store on a full disk is opened without.
  absl::Status StartLog(Connection& connection) const;

  // Marks the closed store's file as complete without any log, in the way that SQLite marks a
  // backup. A log that is found beside such a file, or a copy of it, therefore belongs to another.
  // Does nothing if a log is left. Starting the log removes the mark.
  void Seal() const;

  int64_t FreeBytes() const;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path store_file() const;
  std::filesystem::path log_file() const { return store_file().native() + "-wal"; }
  std::filesystem::path journal_file() const { return store_file().native() + "-journal"; }
  std::filesystem::path counter_file() const { return store_file().native() + "-commits"; }
  std::filesystem::path reserve_file() const { return store_file().native() + "-reserve"; }
  // Where a new store or a backup is put together.
  std::filesystem::path staging_file() const { return store_file().native() + ".partial"; }

  void RemoveStagingFile() const;
  void CreateStagingFile() const;  // Empty, and private to the user.

 private:
  Folder(std::filesystem::path path, int descriptor)
      : path_(std::move(path)), descriptor_(descriptor) {}

  absl::Status CreateStore() const;
  absl::Status RequireNoOtherLog() const;
  void MakeFilesPrivate() const;

  std::filesystem::path path_;
  int descriptor_;
};

// 0 if there is no such file.
int64_t FileBytes(const std::filesystem::path& file);

}  // namespace warpkin::server
