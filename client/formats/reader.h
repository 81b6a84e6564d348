#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/formats/bytes/unpack.h"
#include "client/formats/options.h"
#include "client/formats/summary.h"
#include "warpkin/recording.h"
#include "warpkin/series.h"

namespace warpkin::formats {

// Pulls items from one file. Memory stays level unless the layout spreads a series over the file.
// A bad file gives INVALID_ARGUMENT with its name, the place and what was expected; stop there.
template <class Item>
class Reader {
 public:
  virtual ~Reader() = default;

  // std::nullopt at the end. A file without values is an error.
  virtual absl::StatusOr<std::optional<Item>> Next() = 0;

  virtual const FileSummary& summary() const = 0;

  // From 0 to 1; std::nullopt for a pipe.
  virtual std::optional<double> fraction_read() const = 0;
};

// Of Series, each with an id and finite values; or of RecordingPiece, each with its start. The
// pieces of one recording come in order, but others' may come between.
template <class Item>
absl::StatusOr<std::unique_ptr<Reader<Item>>> OpenReader(PlainFile file,
                                                         const FileOptions& options);

// The whole of a file, which may be packed. The path "-" is standard input.
absl::StatusOr<std::vector<Series>> ReadAllSeries(const std::string& path,
                                                  const FileOptions& options);

}  // namespace warpkin::formats
