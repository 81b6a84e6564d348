// NumPy arrays with the axes (time), (series, time) or (series, channel, time).
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "client/base/errors.h"
#include "client/formats/cells/cells.h"
#include "client/formats/parser.h"
#include "client/formats/parsers/npy_header.h"
#include "common/status_macros.h"

namespace warpkin::formats {
namespace {

// The array seen as [series][channel][time], with the items between neighbours on each axis.
struct Axes {
  size_t series = 1;
  size_t channels = 1;
  size_t length = 1;
  size_t series_stride = 0;
  size_t channel_stride = 0;
  size_t time_stride = 0;
};

absl::StatusOr<Axes> AxesOf(const NpyHeader& header, FileContext& file) {
  const std::vector<int64_t>& shape = header.shape;
  std::vector<size_t> strides(shape.size());
  size_t stride = 1;
  for (size_t i = 0; i < shape.size(); ++i) {
    const size_t axis = header.fortran_order ? i : shape.size() - 1 - i;
    strides[axis] = stride;
    stride *= static_cast<size_t>(shape[axis]);
  }
  const auto size = [&](size_t axis) { return static_cast<size_t>(shape[axis]); };
  const Layout layout = file.options.layout.value_or(Layout::kRows);
  std::string& described = file.summary.layout;
  if (layout == Layout::kLong || (shape.size() == 3 && layout == Layout::kColumns)) {
    return Invalid("{}: this --layout does not apply to its array", file.input.name());
  }
  if (shape.size() == 1) {
    described = "one series";
    return Axes{1, 1, size(0), 0, 0, 1};
  }
  if (shape.size() == 3) {
    const size_t channel = layout == Layout::kChannels ? 2 : 1;
    const size_t time = 3 - channel;
    described = channel == 1 ? "axes (series, channel, time)" : "axes (series, time, channel)";
    return Axes{size(0), size(channel), size(time), strides[0], strides[channel], strides[time]};
  }
  if (layout == Layout::kChannels) {
    described = "one series, a channel a column";
    return Axes{1, size(1), size(0), 0, strides[1], strides[0]};
  }
  const size_t series = layout == Layout::kRows ? 0 : 1;
  described = series == 0 ? "a series a row" : "a series a column";
  return Axes{size(series), 1, size(1 - series), strides[series], 0, strides[1 - series]};
}

// Reads blocks of whole series, or of one recording's points, and hands them out one by one.
class NpyParser : public Parser {
 public:
  NpyParser(FileContext& file, NpyHeader header, const Axes& axes)
      : file_(file), header_(std::move(header)), axes_(axes) {
    const size_t piece = std::max<size_t>(1, kPieceValues / axes.channels);
    piece_length_ = file.in_pieces ? std::min(axes.length, piece) : axes.length;
    // A small block stays in the cache; a scattered one must be large to need few reads.
    const size_t block_values = Sequential() ? size_t{1} << 13 : size_t{1} << 21;
    if (piece_length_ == axes.length) {
      block_series_ = std::max<size_t>(1, block_values / (axes.channels * axes.length));
    }
  }

  // Whether the blocks follow one another in the file.
  bool Sequential() const {
    const bool whole = piece_length_ == axes_.length;
    return (axes_.time_stride == 1 || axes_.length == 1) &&
           (axes_.channels == 1 || (whole && axes_.channel_stride == axes_.length)) &&
           (axes_.series == 1 || axes_.series_stride == axes_.channels * axes_.length);
  }

  absl::StatusOr<bool> Next(ParsedSeries& parsed) override {
    if (series_ == axes_.series) {
      WK_RETURN_IF_ERROR(CheckEnd());
      return false;
    }
    const size_t length = std::min(piece_length_, axes_.length - time_);
    const size_t size = axes_.channels * length;
    if (taken_ == block_.size()) WK_RETURN_IF_ERROR(ReadBlock(length));
    const std::span<const double> values = std::span(block_).subspan(taken_, size);
    taken_ += size;

    const RowNames& names = file_.row_names;
    if (!names.ids.empty()) parsed.id = names.ids[series_];
    if (!names.labels.empty()) parsed.label = names.labels[series_];
    if (parsed.id.empty()) parsed.id = file_.RowId(static_cast<int64_t>(series_));
    parsed.values = {{values.begin(), values.end()}, static_cast<int>(axes_.channels)};
    parsed.may_continue = time_ > 0;
    const auto bad =
        std::ranges::find_if(values, [](double v) { return std::abs(v) > kMaxMagnitude; });
    if (bad != values.end()) {
      const auto at = static_cast<size_t>(bad - values.begin());
      return Invalid("{}: expected a finite number of magnitude 1e100 at most, found {}",
                     file_.Place(parsed, static_cast<int>(at / length), time_ + at % length), *bad);
    }
    time_ = (time_ + length) % axes_.length;
    if (time_ == 0) ++series_;
    return true;
  }

 private:
  struct Run {
    size_t count;
    size_t file_stride;
    size_t block_stride;
  };

  // Reading past the end also has an archive compare its checksum.
  absl::Status CheckEnd() {
    char byte = 0;
    const uint64_t end = header_.data_offset + header_.data_bytes;
    WK_ASSIGN_OR_RETURN(const bool more, file_.input.ReadAt(end, {&byte, 1}));
    return more ? Invalid("{} goes on after its array", file_.input.name()) : absl::OkStatus();
  }

  absl::Status ReadItems(size_t first, std::span<double> out) {
    std::span<char> bytes(reinterpret_cast<char*>(out.data()), out.size_bytes());
    if (!header_.is_native_double) {
      items_.resize(out.size() * header_.item_bytes);
      bytes = items_;
    }
    const uint64_t offset = header_.data_offset + first * header_.item_bytes;
    WK_ASSIGN_OR_RETURN(const bool whole, file_.input.ReadAt(offset, bytes));
    if (!whole) {
      return Invalid("{} is truncated: it ends before the {} bytes of data that its header claims",
                     file_.input.name(), header_.data_bytes);
    }
    if (!header_.is_native_double) header_.convert(bytes, out);
    return absl::OkStatus();
  }

  absl::Status ReadBlock(size_t length) {
    const size_t count = std::min(block_series_, axes_.series - series_);
    const size_t first = series_ * axes_.series_stride + time_ * axes_.time_stride;
    block_.resize(count * axes_.channels * length);
    taken_ = 0;
    if (Sequential()) return ReadItems(first, block_);

    std::array<Run, 3> runs = {{{count, axes_.series_stride, axes_.channels * length},
                                {axes_.channels, axes_.channel_stride, length},
                                {length, axes_.time_stride, 1}}};
    std::ranges::sort(runs, std::greater(),
                      [](const Run& run) { return run.count == 1 ? SIZE_MAX : run.file_stride; });
    window_.clear();
    const auto& [outer, middle, inner] = runs;
    for (size_t i = 0; i < outer.count; ++i) {
      for (size_t j = 0; j < middle.count; ++j) {
        WK_RETURN_IF_ERROR(Gather(first + i * outer.file_stride + j * middle.file_stride, inner,
                                  i * outer.block_stride + j * middle.block_stride));
      }
    }
    return absl::OkStatus();
  }

  // Copies one run through a window on the file, so that items close together share a read.
  absl::Status Gather(size_t from, const Run& run, size_t to) {
    constexpr size_t kWindowItems = 1'024;
    const size_t items = header_.data_bytes / header_.item_bytes;
    for (size_t k = 0; k < run.count; ++k, from += run.file_stride, to += run.block_stride) {
      if (from < window_start_ || from - window_start_ >= window_.size()) {
        window_start_ = from;
        window_.resize(std::min(kWindowItems, items - from));
        WK_RETURN_IF_ERROR(ReadItems(from, window_));
      }
      block_[to] = window_[from - window_start_];
    }
    return absl::OkStatus();
  }

  FileContext& file_;
  const NpyHeader header_;
  const Axes axes_;
  size_t piece_length_ = 0;
  size_t block_series_ = 1;
  size_t series_ = 0;
  size_t time_ = 0;
  std::vector<double> block_;
  size_t taken_ = 0;
  std::vector<double> window_;
  size_t window_start_ = 0;
  std::vector<char> items_;
};

absl::Status CheckSize(const Input& input, const NpyHeader& header) {
  if (!input.size()) return absl::OkStatus();
  const uint64_t held = *input.size() - std::min(*input.size(), header.data_offset);
  if (held == header.data_bytes) return absl::OkStatus();
  return Invalid("{} {}: its header claims {} bytes of data, and it holds {}", input.name(),
                 held < header.data_bytes ? "is truncated" : "goes on after its array",
                 header.data_bytes, held);
}

absl::Status CheckAxes(const FileContext& file, const NpyHeader& header, const Axes& axes) {
  for (const auto* names : {&file.row_names.ids, &file.row_names.labels}) {
    if (names->empty() || names->size() == axes.series) continue;
    return Invalid("{}: {} ids or labels for {}", file.input.name(), FormatCount(names->size()),
                   Counted(axes.series, "series"));
  }
  if (file.options.layout) return absl::OkStatus();
  WK_RETURN_IF_ERROR(file.CheckChannelsFirst(0, axes.channels, axes.length));
  // A few series of one point may be an example, and an append may add one to many recordings.
  constexpr size_t kFewSeries = 8;
  if (header.shape.size() == 2 && axes.length == 1 && axes.series > kFewSeries &&
      !file.options.append) {
    return Invalid(
        "{} has one column; give --layout columns for one series, or --layout rows for {} of one "
        "point",
        file.input.name(), Counted(axes.series, "series"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Parser>> OpenNpy(FileContext& file) {
  WK_ASSIGN_OR_RETURN(const NpyHeader header, ReadNpyHeader(file.input));
  if (header.convert == nullptr) {
    return Invalid("{}: expected an array of real numbers, found text", file.input.name());
  }
  WK_RETURN_IF_ERROR(CheckSize(file.input, header));
  WK_ASSIGN_OR_RETURN(const Axes axes, AxesOf(header, file));
  WK_RETURN_IF_ERROR(CheckAxes(file, header, axes));
  WK_RETURN_IF_ERROR(
      file.CheckShape(0, static_cast<int64_t>(axes.channels), static_cast<int64_t>(axes.length)));
  file.summary.format =
      "NumPy " + header.type_name + (header.fortran_order ? ", Fortran order" : "");
  auto parser = std::make_unique<NpyParser>(file, header, axes);
  // A whole recording is allocated at once, so a pipe must first show that it holds one.
  if (!parser->Sequential() || (file.recordings && !file.in_pieces)) {
    WK_RETURN_IF_ERROR(file.input.MakeSeekable());
    WK_RETURN_IF_ERROR(CheckSize(file.input, header));
  }
  return parser;
}

}  // namespace warpkin::formats
