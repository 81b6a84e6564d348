#include "client/formats/parser.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>
#include <utility>

#include "client/base/errors.h"
#include "client/formats/cells/cells.h"
#include "common/status_macros.h"

namespace warpkin::formats {
namespace {

constexpr size_t kSniffBytes = 4'096;

// A format that is not read, known by its first bytes or its extension.
struct ForeignFormat {
  std::string_view mark;
  std::string_view extension;
  std::string_view advice;
};

absl::Status RefuseForeignFile(const Input& input, std::string_view start) {
  static constexpr std::array<ForeignFormat, 13> kFormats = {{
      {"PAR1\x15", ".parquet", "is a Parquet file; save it as CSV or .npy"},
      {"ARROW1", ".feather", "is an Arrow or Feather file; save it as CSV or .npy"},
      {"\x89HDF", ".h5", "is an HDF5 file; save its array as .npy"},
      {"CDF\x01", ".nc", "is a netCDF file; save its array as .npy"},
      {"MATLAB 5.0 MAT", ".mat", "is a MATLAB .mat file; save its array as CSV or .npy"},
      {"MATLAB 7.3 MAT", ".mat", "is a MATLAB .mat file; save its array as CSV or .npy"},
      {"RIFF", ".wav", "is WAV audio or other media; save its samples as .npy"},
      {"fLaC", ".flac", "is FLAC audio; save its samples as .npy"},
      {"\377BIOSEMI", ".bdf", "is an EDF or BDF recording; save its signals as .npy"},
      {"\377BIOSEMI", ".edf", "is an EDF or BDF recording; save its signals as .npy"},
      {"\xd0\xcf\x11\xe0", ".xls", "is an Excel workbook; save the sheet as CSV"},
      {"SQLite format 3", ".sqlite", "is an SQLite database; save the table as CSV"},
      {"\x80", ".pkl", "looks like a Python pickle, which is never read; use numpy.save"},
  }};
  const bool binary = start.find('\0') != std::string_view::npos;
  // An EDF header is text, with the version first and a date and a time at a fixed place.
  const bool edf = start.size() >= 256 && start.starts_with("0       ") && start[170] == '.' &&
                   start[173] == '.' && start.find_first_of("\r\n") >= 256;
  const std::string extension = edf ? ".edf" : ExtensionOf(input.unpacked_name());
  for (const ForeignFormat& format : kFormats) {
    // Text is sometimes saved under these extensions, and a word may begin like a mark.
    const bool marked = start.starts_with(format.mark) && (binary || format.mark != "RIFF");
    const bool named = extension == format.extension && (binary || extension == ".edf");
    if (marked || named) return Invalid("{} {}", input.name(), format.advice);
  }
  return absl::OkStatus();
}

// Leaves the input as UTF-8 without a byte-order mark.
absl::Status PrepareText(FileContext& file, std::string_view start) {
  if (!file.options.encoding.empty()) {
    WK_RETURN_IF_ERROR(RefuseForeignFile(file.input, start));
    WK_RETURN_IF_ERROR(file.input.DecodeFrom(file.options.encoding));
  } else if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    WK_RETURN_IF_ERROR(file.input.DecodeFrom("UTF-16"));
  }
  WK_ASSIGN_OR_RETURN(start, file.input.Peek(kSniffBytes));
  if (start.empty()) return Invalid("{} is empty", file.input.name());
  WK_RETURN_IF_ERROR(RefuseForeignFile(file.input, start));
  if (const size_t zero = start.find('\0'); zero != std::string_view::npos) {
    return Invalid("{}: a NUL byte, so this is neither .npy nor UTF-8 text; see --encoding",
                   file.Place(std::ranges::count(start.substr(0, zero), '\n') + 1));
  }
  if (start.starts_with("\ufeff")) file.input.Skip(3);
  return file.input.SkipLines(file.options.skip_lines);
}

// By the first line that is not a comment.
absl::StatusOr<Format> TextFormat(Input& input) {
  const std::string extension = ExtensionOf(input.unpacked_name());
  if (extension == ".ts") return Format::kTs;
  if (extension == ".tsf") return Format::kTsf;
  if (extension == ".arff") return Format::kArff;
  if (extension == ".jsonl" || extension == ".ndjson") return Format::kJsonLines;
  constexpr size_t kCommentBytes = 8 * kSniffBytes;
  WK_ASSIGN_OR_RETURN(std::string_view text, input.Peek(kCommentBytes));
  while (text.find_first_of("#% \t\r\n") == 0) {
    const bool comment = text[0] == '#' || text[0] == '%';
    text.remove_prefix(comment ? std::min(text.find_first_of("\r\n"), text.size()) : 1);
  }
  if (Lowercase(text.substr(0, 12)) == "@problemname") return Format::kTs;
  const std::string start = Lowercase(text);
  if (start.starts_with("@relation")) {
    return start.find("@attribute series_name ") == std::string::npos ? Format::kArff
                                                                      : Format::kTsf;
  }
  const bool array = text.starts_with('[') && text.find_first_of("-0123456789{[ \r\n", 1) == 1;
  if (array || text.starts_with('{')) return Format::kJsonLines;
  return HasUcrName(input.unpacked_name()) ? Format::kUcr : Format::kCsv;
}

}  // namespace

std::string FileContext::RowId(int64_t row) const {
  std::string id(StemOf(input.unpacked_name()));
  return id.append(":").append(std::to_string(row));
}

std::string FileContext::Place(int64_t line, int64_t column) const {
  std::string place = input.name();
  if (line > 0) place += fmt::format(", line {}", line);
  if (column > 0) place += fmt::format(", column {}", column);
  return place;
}

std::string FileContext::Place(const ParsedSeries& parsed, int channel, size_t position) const {
  const Origin& origin = parsed.origin;
  const bool tall = !origin.lines.empty();
  int64_t column = 0;
  if (!origin.columns.empty()) {
    const size_t index = tall ? static_cast<size_t>(channel) : position;
    const size_t listed = std::min(index, origin.columns.size() - 1);
    column = origin.columns[listed] + static_cast<int64_t>(index - listed);
  }
  return fmt::format("{} ({}{}, position {})",
                     Place(tall ? origin.lines[position] : origin.line, column), Quoted(parsed.id),
                     parsed.values.channels > 1 ? fmt::format(", channel {}", channel) : "",
                     parsed.start.value_or(0) + static_cast<int64_t>(position));
}

absl::Status FileContext::CheckShape(int64_t line, int64_t channels, int64_t length) const {
  if (channels > kMaxChannels) {
    return Invalid("{}: {} channels, and the limit is {}", Place(line), channels, kMaxChannels);
  }
  if (recordings && length > kMaxRecordingLength) {
    return Invalid("{}: a recording of {} points, and the limit is {}", Place(line),
                   FormatCount(length), FormatCount(kMaxRecordingLength));
  }
  if (!recordings && (length > kMaxSeriesLength || length * channels > kMaxSeriesValues)) {
    return Invalid(
        "{}: too long for a series, which holds up to {} points and {} values over all channels; "
        "import it with --recording or --split",
        Place(line), FormatCount(kMaxSeriesLength), FormatCount(kMaxSeriesValues));
  }
  return absl::OkStatus();
}

absl::Status FileContext::CheckChannelsFirst(int64_t line, size_t channels, size_t length) const {
  if (channels <= length || options.layout) return absl::OkStatus();
  return Invalid(
      "{}: this would be {} of {}; give --layout channels if the last axis holds the channels, or "
      "--layout rows if it is time",
      Place(line), Counted(channels, "channel"), Counted(length, "point"));
}

void FileContext::Note(std::string note) {
  constexpr size_t kMostNotes = 20;
  std::vector<std::string>& notes = summary.notes;
  if (notes.size() > kMostNotes || std::ranges::find(notes, note) != notes.end()) return;
  notes.push_back(notes.size() < kMostNotes ? std::move(note) : "further notes are left out");
}

const char* TableFlag(const FileContext& file) {
  const FileOptions& options = file.options;
  const bool array = options.format == Format::kNpy;
  const bool json = options.format == Format::kJsonLines;
  const Layout layout = options.layout.value_or(Layout::kRows);
  if (!array && layout != Layout::kRows && !(json && layout == Layout::kChannels))
    return "--layout";
  if (array && options.skip_lines > 0) return "--skip-lines";
  if (options.header == true) return "--header";
  if (!options.channel_column.empty()) return "--channel-column";
  if (json) return nullptr;
  if (!options.id_columns.empty() && file.row_names.ids.empty()) return "--id-column";
  if (!options.label_column.empty() && file.row_names.labels.empty()) return "--label-column";
  if (!options.time_columns.empty()) return "--time-column";
  if (!options.tag_columns.empty()) return "--tag-columns";
  return options.value_columns.empty() ? nullptr : "--value-columns";
}

absl::Status DoesNotApply(const FileContext& file, std::string_view flag) {
  return Invalid("{}: {} does not apply to this format", file.input.name(), flag);
}

absl::Status PrepareText(FileContext& file) {
  WK_ASSIGN_OR_RETURN(const std::string_view start, file.input.Peek(kSniffBytes));
  return PrepareText(file, start);
}

absl::StatusOr<std::unique_ptr<Parser>> OpenParser(FileContext& file) {
  std::optional<Format>& format = file.options.format;
  WK_ASSIGN_OR_RETURN(const std::string_view start, file.input.Peek(kSniffBytes));
  if (!format &&
      (start.starts_with("\x93NUMPY") || ExtensionOf(file.input.unpacked_name()) == ".npy")) {
    format = Format::kNpy;
  }
  if (format != Format::kNpy) WK_RETURN_IF_ERROR(PrepareText(file, start));
  if (!format) {
    WK_ASSIGN_OR_RETURN(format, TextFormat(file.input));
  }
  if (format == Format::kCsv || format == Format::kUcr) return OpenTable(file);
  if (format == Format::kArff) return OpenArff(file);
  if (const char* flag = TableFlag(file)) return DoesNotApply(file, flag);
  if (format == Format::kNpy) return OpenNpy(file);
  if (format == Format::kTs) return OpenTs(file);
  return format == Format::kTsf ? OpenTsf(file) : OpenJsonLines(file);
}

std::string_view StemOf(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  const size_t dot = path.rfind('.');
  return dot == 0 ? path : path.substr(0, dot);
}

std::string ExtensionOf(const std::string& path) {
  return Lowercase(std::filesystem::path(path).extension().string());
}

bool HasUcrName(const std::string& path) {
  return StemOf(path).ends_with("_TRAIN") || StemOf(path).ends_with("_TEST");
}

Values JoinChannels(std::span<const std::vector<double>> channels) {
  size_t length = 0;
  for (const std::vector<double>& channel : channels) length = std::max(length, channel.size());
  Values values{.channels = static_cast<int>(channels.size())};
  values.data.reserve(length * channels.size());
  for (const std::vector<double>& channel : channels) {
    values.data.insert(values.data.end(), channel.begin(), channel.end());
    values.data.insert(values.data.end(), length - channel.size(), kMissing);
  }
  return values;
}

}  // namespace warpkin::formats
