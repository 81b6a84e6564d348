#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/formats/bytes/input.h"
#include "client/formats/bytes/unpack.h"
#include "client/formats/cells/dates.h"
#include "client/formats/options.h"
#include "client/formats/summary.h"
#include "warpkin/series.h"

// What each format's parser gives the reader. Padding, gaps and time order are the reader's job, so
// that they mean the same in every format.
namespace warpkin::formats {

// The server's limits, checked here too so that a refusal can name the place in the file.
inline constexpr int64_t kMaxSeriesLength = 100'000;
inline constexpr int64_t kMaxSeriesValues = 500'000;
inline constexpr int64_t kMaxChannels = 4'096;
inline constexpr size_t kMaxTags = 64;
inline constexpr size_t kMaxTagBytes = 1'024;
inline constexpr int64_t kMaxRecordingLength = 1'000'000'000;
inline constexpr int64_t kMaxPosition = int64_t{1} << 53;

// About how many values a piece of a recording holds.
inline constexpr size_t kPieceValues = size_t{1} << 17;

// Where a series stands in its file. All count from 1.
struct Origin {
  int64_t line = 0;            // Of the first point; 0 in a binary file.
  std::vector<int64_t> lines;  // One for each point, if each has a line of its own.
  // The column of each channel if there are `lines`, else of each point; empty outside tables.
  // Points past the list's end follow in the next columns.
  std::span<const int> columns;
};

// A series, or a piece of a recording, as the file has it. NaN is a missing value.
struct ParsedSeries : Series {
  std::vector<double> times;  // One for each point, or none.
  TimeKind time_kind = TimeKind::kNone;
  Origin origin;
  bool any_order = false;  // Whether the layout leaves the order of the points open.
  // Set if the file says where the piece lies. Missing values at its end are then gaps.
  std::optional<int64_t> start;
  bool after_expiry = false;  // Whether the recording begins at `start`.
  bool may_continue = false;  // Whether it may follow an earlier piece with the same id.
  bool is_column = false;     // Whether it is passed over if no piece of it has a value.
};

// One file while it is being read: its bytes, its options, and what has been learnt of it.
struct FileContext {
  Input input;
  FileOptions options;
  RowNames row_names;
  bool recordings = false;
  bool in_pieces = false;  // Whether a parser may cut a recording into pieces.
  FileSummary summary;

  // What a refusal of the times may advise; each is empty if the file has no use for it.
  std::string file_order_flags;   // They read the file without its times.
  std::string advice_on_repeats;  // Flags that tell rows with the same time apart.

  // Whether the sizes of the steps in time matter, and not only the order of the points.
  bool uses_steps() const {
    return recordings || options.time_step || options.missing == Missing::kInterpolate;
  }

  // The id of a series that the file gives none.
  std::string RowId(int64_t row) const;
  // "file, line 3, column 2", for the start of a message. Zeros are left out.
  std::string Place(int64_t line, int64_t column = 0) const;
  // The place of one value, with its series and position.
  std::string Place(const ParsedSeries& parsed, int channel, size_t position) const;
  // Refuses a shape that the server would not take.
  absl::Status CheckShape(int64_t line, int64_t channels, int64_t length) const;
  // Refuses more channels than points, which is what swapped axes look like.
  absl::Status CheckChannelsFirst(int64_t line, size_t channels, size_t length) const;
  // Adds a note, unless it is there already or there are too many.
  void Note(std::string note);
};

class Parser {
 public:
  virtual ~Parser() = default;

  // Fills a fresh series, with an id and values within kMaxMagnitude. False at the end.
  virtual absl::StatusOr<bool> Next(ParsedSeries& parsed) = 0;
};

// `file` must outlive the parser. Each fills in the summary's format and layout.
absl::StatusOr<std::unique_ptr<Parser>> OpenNpy(FileContext& file);
absl::StatusOr<std::unique_ptr<Parser>> OpenTs(FileContext& file);
absl::StatusOr<std::unique_ptr<Parser>> OpenTsf(FileContext& file);
absl::StatusOr<std::unique_ptr<Parser>> OpenArff(FileContext& file);
absl::StatusOr<std::unique_ptr<Parser>> OpenJsonLines(FileContext& file);
absl::StatusOr<std::unique_ptr<Parser>> OpenTable(FileContext& file);

// A flag that was given and that only a table can follow, or else null.
const char* TableFlag(const FileContext& file);
absl::Status DoesNotApply(const FileContext& file, std::string_view flag);

// Leaves the input as UTF-8, past its byte-order mark and --skip-lines. Refuses what is not text.
absl::Status PrepareText(FileContext& file);

// Picks the parser by the options, else by the file's first bytes and its name.
absl::StatusOr<std::unique_ptr<Parser>> OpenParser(FileContext& file);

// The file's name without its folder and its extension.
std::string_view StemOf(std::string_view path);

// In lower case, with its dot.
std::string ExtensionOf(const std::string& path);

// Whether the name without its extension ends in _TRAIN or _TEST.
bool HasUcrName(const std::string& path);

// Lays channels end to end, filling the shorter ones with missing values.
Values JoinChannels(std::span<const std::vector<double>> channels);

}  // namespace warpkin::formats
