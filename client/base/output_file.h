#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace warpkin {

// A file that takes its name only once it is whole. After a failure or Ctrl-C, whatever had the
// name is untouched and nothing is left behind. "-" is standard output; a device or pipe is written
// in place.
class OutputFile {
 public:
  // The permissions of a file that replaces another: those of the old one, or of any new one.
  enum class Permissions : uint8_t { kKept, kNew };

  static absl::StatusOr<std::unique_ptr<OutputFile>> Open(
      const std::string& path, Permissions permissions = Permissions::kKept);

  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // A terminal gets the bytes made printable, and everything else gets them as they are.
  absl::Status Write(std::string_view bytes);

  // Syncs the file and gives it its name.
  absl::Status Commit();

 private:
  explicit OutputFile(std::string path) : path_(std::move(path)) {}

  absl::Status Failure() const;

  std::string path_;
  std::string draft_path_;  // Empty when writing in place.
  std::FILE* stream_ = nullptr;
  bool terminal_ = false;
};

absl::Status WriteFile(const std::string& path, std::string_view bytes);

// Removes the draft that was opened last, if it is still unfinished. Safe in a signal handler.
void RemoveDraftFile();

}  // namespace warpkin
