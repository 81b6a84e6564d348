#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/formats/bytes/input.h"

struct archive;

namespace warpkin::formats {

// Whether a file that starts so is ZIP or tar, or compressed with gzip, Zstandard, bzip2 or xz.
bool IsPacked(std::string_view start);

// One pass over the files in a packed one, through libarchive.
class Archive {
 public:
  // `packed` must be seekable, and outlive the archive.
  explicit Archive(Input& packed);
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  ~Archive();

  // Moves to the next file and returns its path, which is empty if the packed file is merely
  // compressed. std::nullopt at the end.
  absl::StatusOr<std::optional<std::string>> NextFile();

  // The bytes of that file, until the next call of NextFile.
  std::unique_ptr<Input::Stream> Contents();

 private:
  class FileStream;

  absl::Status Start();
  absl::Status ReadBlock();
  absl::Status ReadToEnd();
  absl::Status Failure() const;

  Input& packed_;
  archive* reader_;
  std::unique_ptr<Input::Stream> gunzipped_;  // What libarchive reads, if the file is gzip.
  absl::Status read_status_;
  bool started_ = false;
  int64_t offset_ = 0;
  std::vector<char> block_;
};

}  // namespace warpkin::formats
