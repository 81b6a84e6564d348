#include "client/cli/formats/reader.h"

#include <algorithm>
#include <map>
#include <utility>

#include "client/cli/errors.h"
#include "client/cli/formats/cells.h"
#include "client/cli/formats/files.h"
#include "client/cli/formats/parser.h"
#include "client/cli/formats/tidy.h"
#include "client/cli/formats/time_order.h"
#include "client/src/utf8.h"
#include "core/base/status_macros.h"

namespace warpkin::cli {
namespace {

// What readers of series and of recordings share.
template <class Item>
class FileReader : public Reader<Item> {
 public:
  FileReader(PlainFile file, const FileOptions& options)
      : job_{std::move(file.input), options, std::move(file.row_names)} {
    job_.summary.name = job_.input.name();
    job_.recordings = job_.summary.recordings = std::same_as<Item, RecordingPiece>;
    // These four need to see a recording whole.
    job_.in_pieces = job_.recordings && !options.missing && !options.repeated_times &&
                     !options.time_step && !options.sort_times;
  }

  absl::Status Open() {
    WK_ASSIGN_OR_RETURN(parser_, OpenParser(job_));
    return absl::OkStatus();
  }

  const FileSummary& summary() const override { return job_.summary; }
  std::optional<double> fraction_read() const override { return job_.input.fraction_read(); }

 protected:
  absl::StatusOr<bool> Pull(Stretch& stretch) {
    WK_ASSIGN_OR_RETURN(const bool more, parser_->Next(stretch));
    if (!more && job_.summary.series == 0) return Invalid("{} holds no values", job_.input.name());
    if (!more) return false;
    stretch.id.insert(0, job_.options.id_prefix);
    WK_RETURN_IF_ERROR(NameChannels(stretch));
    WK_RETURN_IF_ERROR(CheckText(stretch));
    const int channels = stretch.values.channels;
    if (job_.summary.channels != 0 && job_.summary.channels != channels) {
      return Invalid("{}: expected {} like the series before it, found {}", Place(stretch),
                     Counted(job_.summary.channels, "channel"), channels);
    }
    job_.summary.channels = channels;
    if (stretch.start > 0 && !job_.in_pieces) {
      return Invalid(
          "{}: a later piece of a recording, which is read only with --recording and "
          "without the flags that change times or missing values",
          Place(stretch));
    }
    return true;
  }

  void CountSeries(const std::string& label) {
    FileSummary& summary = job_.summary;
    ++summary.series;
    if (label.empty()) return;
    if (summary.labels.size() < FileSummary::kMaxLabels || summary.labels.contains(label)) {
      ++summary.labels[label];
    }
  }

  void CountLength(int64_t length) {
    FileSummary& summary = job_.summary;
    summary.shortest = summary.shortest == 0 ? length : std::min(summary.shortest, length);
    summary.longest = std::max(summary.longest, length);
  }

  std::string Place(const Stretch& stretch) const {
    return fmt::format("{} ({})", job_.Place(stretch.origin.line), Quoted(stretch.id));
  }

  Job& job() { return job_; }

 private:
  absl::Status NameChannels(Stretch& stretch) const {
    const std::vector<std::string>& given = job_.options.channel_names;
    std::vector<std::string>& names = stretch.values.channel_names;
    if (!given.empty()) names = given;
    if (given.size() == 1 && given[0] == "none") names.clear();
    if (!names.empty() && std::ssize(names) != stretch.values.channels) {
      return Invalid("{}: {} for {}; see --channel-names", Place(stretch),
                     Counted(names.size(), "name"), Counted(stretch.values.channels, "channel"));
    }
    if (names.size() == 1) names.clear();
    return absl::OkStatus();
  }

  absl::Status CheckText(const Stretch& stretch) const {
    bool valid = IsUtf8(stretch.id) && IsUtf8(stretch.label) &&
                 std::ranges::all_of(stretch.values.channel_names, IsUtf8);
    for (const auto& [key, value] : stretch.tags) {
      const std::string* text = std::get_if<std::string>(&value);
      if (text != nullptr && text->size() > kMaxTagBytes) {
        return Invalid("{}: the tag {} is longer than {} bytes; --tag-columns says which to keep",
                       Place(stretch), Quoted(key), FormatCount(kMaxTagBytes));
      }
      valid = valid && IsUtf8(key) && (text == nullptr || IsUtf8(*text));
    }
    if (stretch.tags.size() > kMaxTags) {
      return Invalid("{}: {} tags, and the limit is {}; --tag-columns says which to keep",
                     Place(stretch), stretch.tags.size(), kMaxTags);
    }
    if (valid) return absl::OkStatus();
    return Invalid("{}: a name, label or tag is not UTF-8; give --encoding, such as windows-1252",
                   Place(stretch));
  }

  Job job_;
  std::unique_ptr<Parser> parser_;
};

class SeriesFile final : public FileReader<Series> {
 public:
  using FileReader::FileReader;

  absl::StatusOr<std::optional<Series>> Next() override {
    Stretch stretch;
    WK_ASSIGN_OR_RETURN(const bool more, Pull(stretch));
    if (!more) return std::nullopt;
    Timeline timeline;
    WK_RETURN_IF_ERROR(OrderByTime(job(), timeline, stretch));
    const auto padding = static_cast<int64_t>(PaddingOf(stretch.values));
    if (padding == stretch.values.length()) return Invalid("{}: no values", Place(stretch));
    job().summary.padding += padding;
    Truncate(stretch, static_cast<size_t>(stretch.values.length() - padding));
    WK_RETURN_IF_ERROR(FillSkippedSteps(job(), stretch));
    MeasureSteps(job(), stretch, timeline);
    WK_RETURN_IF_ERROR(
        job().CheckShape(stretch.origin.line, stretch.values.channels, stretch.values.length()));
    WK_RETURN_IF_ERROR(ResolveGaps(job(), stretch));
    CountSeries(stretch.label);
    CountLength(stretch.values.length());
    job().summary.points += stretch.values.length();
    return std::optional<Series>(std::move(stretch));
  }
};

class RecordingFile final : public FileReader<RecordingPiece> {
 public:
  using FileReader::FileReader;

  absl::StatusOr<std::optional<RecordingPiece>> Next() override {
    while (!waiting_) {
      Stretch stretch;
      WK_ASSIGN_OR_RETURN(const bool more, Pull(stretch));
      if (!more) {
        WK_RETURN_IF_ERROR(Finish());
        return std::nullopt;
      }
      WK_RETURN_IF_ERROR(Take(std::move(stretch)));
    }
    State& state = recordings_[waiting_->id];
    if (state.gap_due > 0) return Emit(state, Gap(state));
    return Emit(state, *std::exchange(waiting_, std::nullopt));
  }

 private:
  struct State {
    int64_t first = 0;  // The position of the first point in this file.
    int64_t end = 0;
    Timeline timeline;
    // Missing points are held back, since they are padding unless a value follows them.
    int64_t held = 0;
    int64_t gap_due = 0;             // Held points that a value did follow.
    std::vector<double> held_times;  // Of the points that are due, then of those held.
  };

  // Leaves the stretch waiting, unless all of it may be padding.
  absl::Status Take(Stretch stretch) {
    const auto [entry, fresh] = recordings_.try_emplace(stretch.id);
    State& state = entry->second;
    if (fresh) {
      state.first = state.end = stretch.start.value_or(0);
      CountSeries(stretch.label);
    } else if (!stretch.may_continue) {
      return Invalid("{}: a second recording with this id", Place(stretch));
    }
    const bool exact = stretch.start.has_value();
    if (exact && *stretch.start != state.end + state.held) {
      return Invalid("{}: expected the start {}, where the piece before it ends", Place(stretch),
                     state.end + state.held);
    }
    stretch.start = state.end + state.held;
    WK_RETURN_IF_ERROR(OrderByTime(job(), state.timeline, stretch));
    WK_RETURN_IF_ERROR(FillSkippedSteps(job(), stretch));
    MeasureSteps(job(), stretch, state.timeline);

    const auto padding = static_cast<int64_t>(exact ? 0 : PaddingOf(stretch.values));
    const int64_t length = stretch.values.length() - padding;
    WK_RETURN_IF_ERROR(
        job().CheckShape(stretch.origin.line, stretch.values.channels, *stretch.start + length));
    if (length > 0) state.gap_due = std::exchange(state.held, 0);
    state.held += padding;
    if (!stretch.times.empty()) {
      state.held_times.insert(state.held_times.end(), stretch.times.begin() + length,
                              stretch.times.end());
    }
    if (length == 0) return absl::OkStatus();
    Truncate(stretch, static_cast<size_t>(length));
    WK_RETURN_IF_ERROR(ResolveGaps(job(), stretch));
    waiting_ = RecordingPiece{std::move(stretch.id),     std::move(stretch.label),
                              std::move(stretch.tags),   std::nullopt,
                              std::move(stretch.values), std::move(stretch.times),
                              ClockOf(stretch.time_kind)};
    return absl::OkStatus();
  }

  // The next piece of the gap that comes before the waiting piece.
  RecordingPiece Gap(State& state) {
    const int channels = waiting_->values.channels;
    const int64_t length = std::min(state.gap_due, static_cast<int64_t>(kPieceValues) / channels);
    state.gap_due -= length;
    job().summary.gaps += length * channels;
    RecordingPiece gap{.id = waiting_->id,
                       .label = waiting_->label,
                       .tags = waiting_->tags,
                       .clock = waiting_->clock};
    gap.values = {std::vector<double>(static_cast<size_t>(length * channels), kMissing), channels,
                  waiting_->values.channel_names};
    const auto end = state.held_times.begin() + std::min(length, std::ssize(state.held_times));
    gap.times.assign(state.held_times.begin(), end);
    state.held_times.erase(state.held_times.begin(), end);
    return gap;
  }

  std::optional<RecordingPiece> Emit(State& state, RecordingPiece piece) {
    piece.start = state.end;
    state.end += piece.values.length();
    job().summary.points += piece.values.length();
    return piece;
  }

  absl::Status Finish() {
    for (const auto& [id, state] : std::exchange(recordings_, {})) {
      if (state.end == state.first) {
        return Invalid("{} ({}): no values", job().input.name(), Quoted(id));
      }
      job().summary.padding += state.held;
      CountLength(state.end - state.first);
    }
    return absl::OkStatus();
  }

  std::map<std::string, State> recordings_;
  std::optional<RecordingPiece> waiting_;
};

}  // namespace

template <class Item>
absl::StatusOr<std::unique_ptr<Reader<Item>>> OpenReader(PlainFile file,
                                                         const FileOptions& options) {
  using File = std::conditional_t<std::same_as<Item, Series>, SeriesFile, RecordingFile>;
  auto reader = std::make_unique<File>(std::move(file), options);
  WK_RETURN_IF_ERROR(reader->Open());
  return reader;
}

template absl::StatusOr<std::unique_ptr<Reader<Series>>> OpenReader(PlainFile, const FileOptions&);
template absl::StatusOr<std::unique_ptr<Reader<RecordingPiece>>> OpenReader(PlainFile,
                                                                            const FileOptions&);

absl::StatusOr<std::vector<Series>> ReadAllSeries(const std::string& path,
                                                  const FileOptions& options) {
  const std::vector<std::string> paths = {path};
  Files<Series> files(paths, options);
  std::vector<Series> all;
  while (true) {
    WK_ASSIGN_OR_RETURN(std::optional<Series> series, files.Next());
    if (!series) return all;
    all.push_back(*std::move(series));
  }
}

}  // namespace warpkin::cli
