#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/formats/bytes/input.h"
#include "client/formats/options.h"

namespace warpkin::formats {

// The ids and labels of an array's rows, from other arrays of its .npz file. Each may be empty.
struct RowNames {
  std::vector<std::string> ids;
  std::vector<std::string> labels;
};

// A file that is not packed.
struct PlainFile {
  Input input;
  RowNames row_names;
};

// Yields a file itself or, if it is compressed or an archive, what it holds. An archive of several
// files is refused unless --member chooses among them.
class Unpacker {
 public:
  // `options` must outlive the unpacker.
  static absl::StatusOr<std::unique_ptr<Unpacker>> Open(Input input, const FileOptions& options);

  virtual ~Unpacker() = default;

  // std::nullopt at the end. A file can be read until the next call.
  virtual absl::StatusOr<std::optional<PlainFile>> Next() = 0;
};

}  // namespace warpkin::formats
