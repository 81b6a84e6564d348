#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/base/json.h"
#include "client/base/output_file.h"
#include "client/formats/writers/csv_line.h"
#include "warpkin/recording.h"
#include "warpkin/series.h"

namespace warpkin::formats {

enum class WriteFormat : uint8_t { kJsonLines, kNpy, kCsv, kTsv };

// The names that --format takes when writing.
std::vector<std::string> WriteFormatNames();

// The format with this `name`; if that is empty, the one of the path's extension, or JSON Lines
// for standard output.
absl::StatusOr<WriteFormat> ChooseWriteFormat(const std::string& path, const std::string& name);

// What a table or an array must know before its first series.
struct Outline {
  int64_t count = 0;
  int64_t longest = 0;
  int channels = 1;
  bool recordings = false;
  bool labels = false;
  std::set<std::string> tag_keys;
  std::vector<std::string> channel_names;

  void Add(const SeriesInfo& info);
};

// Saves series or recordings one at a time. Only JSON Lines keeps everything, and only it can do
// without the outline. The file appears on Commit.
class SeriesWriter {
 public:
  static absl::StatusOr<SeriesWriter> Open(const std::string& path, WriteFormat format,
                                           Outline outline);

  absl::Status Add(const Series& series);
  // The pieces of a recording come together and in order, each with its start.
  absl::Status Add(const RecordingPiece& piece);
  absl::Status Commit();

  // What the file does not hold as it was given; empty if nothing.
  std::string Losses() const;

 private:
  struct Item;
  enum class Form : uint8_t { kJsonLines, kArray, kUcr, kRows, kLong };

  SeriesWriter() = default;

  absl::Status WriteHeader();
  absl::Status Write(const Item& item);
  absl::Status WriteJson(const Item& item);
  absl::Status WriteArray(const Item& item);
  absl::Status WriteRow(const Item& item);
  absl::Status WritePoints(const Item& item);
  absl::Status PadArray(int64_t count);
  void AddDescription(const Item& item);
  absl::Status Changed() const;

  std::unique_ptr<OutputFile> file_;
  Form form_ = Form::kJsonLines;
  Outline outline_;
  int64_t count_ = 0;
  int64_t padding_due_ = 0;  // What the array's current row still lacks.
  bool respelt_ = false;     // Whether some text would read back otherwise from a table.
  Json json_;
  CsvLine line_;
};

}  // namespace warpkin::formats
