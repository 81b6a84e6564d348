#include "client/formats/reader.h"

#include <algorithm>
#include <map>
#include <utility>

#include "client/base/errors.h"
#include "client/formats/cells/cells.h"
#include "client/formats/files.h"
#include "client/formats/parser.h"
#include "client/formats/tidy.h"
#include "client/formats/time_order.h"
#include "common/status_macros.h"
#include "common/utf8.h"

namespace warpkin::formats {
namespace {

// What readers of series and of recordings share.
template <class Item>
class FileReader : public Reader<Item> {
 public:
  FileReader(PlainFile file, const FileOptions& options)
      : context_{std::move(file.input), options, std::move(file.row_names)} {
    context_.summary.name = context_.input.name();
    context_.recordings = std::same_as<Item, RecordingPiece>;
    context_.summary.recordings = context_.recordings;
    // These four need to see a recording whole.
    context_.in_pieces = context_.recordings && !options.missing && !options.repeated_times &&
                         !options.time_step && !options.sort_times;
  }

  absl::Status Open() {
    WK_ASSIGN_OR_RETURN(parser_, OpenParser(context_));
    return absl::OkStatus();
  }

  const FileSummary& summary() const override { return context_.summary; }
  std::optional<double> fraction_read() const override { return context_.input.fraction_read(); }

 protected:
  absl::StatusOr<bool> Pull(ParsedSeries& parsed) {
    WK_ASSIGN_OR_RETURN(const bool more, parser_->Next(parsed));
    if (!more && context_.summary.series == 0)
      return Invalid("{} holds no values", context_.input.name());
    if (!more) return false;
    parsed.id.insert(0, context_.options.id_prefix);
    WK_RETURN_IF_ERROR(NameChannels(parsed));
    WK_RETURN_IF_ERROR(CheckText(parsed));
    const int channels = parsed.values.channels;
    if (context_.summary.channels != 0 && context_.summary.channels != channels) {
      return Invalid("{}: expected {} like the series before it, found {}", Place(parsed),
                     Counted(context_.summary.channels, "channel"), channels);
    }
    context_.summary.channels = channels;
    if (parsed.start > 0 && !context_.in_pieces) {
      return Invalid(
          "{}: a later piece of a recording, which is read only with --recording and "
          "without the flags that change times or missing values",
          Place(parsed));
    }
    return true;
  }

  void CountSeries(const std::string& label) {
    FileSummary& summary = context_.summary;
    ++summary.series;
    if (label.empty()) return;
    if (summary.labels.size() < FileSummary::kMaxLabels || summary.labels.contains(label)) {
      ++summary.labels[label];
    }
  }

  void CountLength(int64_t length) {
    FileSummary& summary = context_.summary;
    summary.shortest = summary.shortest == 0 ? length : std::min(summary.shortest, length);
    summary.longest = std::max(summary.longest, length);
  }

  std::string Place(const ParsedSeries& parsed) const {
    return fmt::format("{} ({})", context_.Place(parsed.origin.line), Quoted(parsed.id));
  }

  FileContext& context() { return context_; }

 private:
  absl::Status NameChannels(ParsedSeries& parsed) const {
    const std::vector<std::string>& given = context_.options.channel_names;
    std::vector<std::string>& names = parsed.values.channel_names;
    if (!given.empty()) names = given;
    if (given.size() == 1 && given[0] == "none") names.clear();
    if (!names.empty() && std::ssize(names) != parsed.values.channels) {
      return Invalid("{}: {} for {}; see --channel-names", Place(parsed),
                     Counted(names.size(), "name"), Counted(parsed.values.channels, "channel"));
    }
    if (names.size() == 1) names.clear();
    return absl::OkStatus();
  }

  absl::Status CheckText(const ParsedSeries& parsed) const {
    bool valid = IsUtf8(parsed.id) && IsUtf8(parsed.label) &&
                 std::ranges::all_of(parsed.values.channel_names, IsUtf8);
    for (const auto& [key, value] : parsed.tags) {
      const std::string* text = std::get_if<std::string>(&value);
      if (text != nullptr && text->size() > kMaxTagBytes) {
        return Invalid("{}: the tag {} is longer than {} bytes; --tag-columns says which to keep",
                       Place(parsed), Quoted(key), FormatCount(kMaxTagBytes));
      }
      valid = valid && IsUtf8(key) && (text == nullptr || IsUtf8(*text));
    }
    if (parsed.tags.size() > kMaxTags) {
      return Invalid("{}: {} tags, and the limit is {}; --tag-columns says which to keep",
                     Place(parsed), parsed.tags.size(), kMaxTags);
    }
    if (valid) return absl::OkStatus();
    return Invalid("{}: a name, label or tag is not UTF-8; give --encoding, such as windows-1252",
                   Place(parsed));
  }

  FileContext context_;
  std::unique_ptr<Parser> parser_;
};

class SeriesFile final : public FileReader<Series> {
 public:
  using FileReader::FileReader;

  absl::StatusOr<std::optional<Series>> Next() override {
    ParsedSeries parsed;
    WK_ASSIGN_OR_RETURN(const bool more, Pull(parsed));
    if (!more) return std::nullopt;
    Timeline timeline;
    WK_RETURN_IF_ERROR(OrderByTime(context(), timeline, parsed));
    const auto padding = static_cast<int64_t>(PaddingOf(parsed.values));
    if (padding == parsed.values.length()) return Invalid("{}: no values", Place(parsed));
    context().summary.padding += padding;
    Truncate(parsed, static_cast<size_t>(parsed.values.length() - padding));
    WK_RETURN_IF_ERROR(FillSkippedSteps(context(), parsed));
    MeasureSteps(context(), parsed, timeline);
    WK_RETURN_IF_ERROR(
        context().CheckShape(parsed.origin.line, parsed.values.channels, parsed.values.length()));
    WK_RETURN_IF_ERROR(ResolveGaps(context(), parsed));
    CountSeries(parsed.label);
    CountLength(parsed.values.length());
    context().summary.points += parsed.values.length();
    return std::optional<Series>(std::move(parsed));
  }
};

class RecordingFile final : public FileReader<RecordingPiece> {
 public:
  using FileReader::FileReader;

  absl::StatusOr<std::optional<RecordingPiece>> Next() override {
    while (!waiting_) {
      ParsedSeries parsed;
      WK_ASSIGN_OR_RETURN(const bool more, Pull(parsed));
      if (!more) {
        WK_RETURN_IF_ERROR(Finish());
        return std::nullopt;
      }
      WK_RETURN_IF_ERROR(Take(std::move(parsed)));
    }
    State& state = recordings_[waiting_->id];
    if (state.gap_due > 0) return Emit(state, Gap(state));
    return Emit(state, *std::exchange(waiting_, std::nullopt));
  }

 private:
  struct State {
    int64_t first = 0;  // The position of the first point in this file.
    int64_t end = 0;
    bool is_column = false;
    Timeline timeline;
    // Missing points are held back, since they are padding unless a value follows them.
    int64_t held = 0;
    int64_t gap_due = 0;             // Held points that a value did follow.
    std::vector<double> held_times;  // Of the points that are due, then of those held.
  };

  // Leaves the series waiting, unless all of it may be padding.
  absl::Status Take(ParsedSeries parsed) {
    const auto [entry, fresh] = recordings_.try_emplace(parsed.id);
    State& state = entry->second;
    if (fresh) {
      state.first = parsed.start.value_or(0);
      state.end = state.first;
      state.is_column = parsed.is_column;
      CountSeries(parsed.label);
    } else if (!parsed.may_continue) {
      return Invalid("{}: a second recording with this id", Place(parsed));
    }
    const bool exact = parsed.start.has_value();
    if (exact && *parsed.start != state.end + state.held) {
      return Invalid("{}: expected the start {}, where the piece before it ends", Place(parsed),
                     state.end + state.held);
    }
    parsed.start = state.end + state.held;
    WK_RETURN_IF_ERROR(OrderByTime(context(), state.timeline, parsed));
    WK_RETURN_IF_ERROR(FillSkippedSteps(context(), parsed));
    MeasureSteps(context(), parsed, state.timeline);

    const auto padding = static_cast<int64_t>(exact ? 0 : PaddingOf(parsed.values));
    const int64_t length = parsed.values.length() - padding;
    WK_RETURN_IF_ERROR(context().CheckShape(parsed.origin.line, parsed.values.channels,
                                            *parsed.start + length - state.first));
    if (length > 0) state.gap_due = std::exchange(state.held, 0);
    state.held += padding;
    if (!parsed.times.empty()) {
      state.held_times.insert(state.held_times.end(), parsed.times.begin() + length,
                              parsed.times.end());
    }
    if (length == 0) return absl::OkStatus();
    Truncate(parsed, static_cast<size_t>(length));
    WK_RETURN_IF_ERROR(ResolveGaps(context(), parsed));
    waiting_ = RecordingPiece{std::move(parsed.id),      std::move(parsed.label),
                              std::move(parsed.tags),    std::nullopt,
                              std::move(parsed.values),  std::move(parsed.times),
                              ClockOf(parsed.time_kind), parsed.after_expiry};
    return absl::OkStatus();
  }

  // The next piece of the gap that comes before the waiting piece.
  RecordingPiece Gap(State& state) {
    const int channels = waiting_->values.channels;
    const int64_t length = std::min(state.gap_due, static_cast<int64_t>(kPieceValues) / channels);
    state.gap_due -= length;
    context().summary.gaps += length * channels;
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
    context().summary.points += piece.values.length();
    return piece;
  }

  absl::Status Finish() {
    for (const auto& [id, state] : std::exchange(recordings_, {})) {
      if (state.end == state.first) {
        if (!state.is_column || --context().summary.series == 0) {
          return Invalid("{} ({}): no values", context().input.name(), Quoted(id));
        }
        context().Note("no values in " + Quoted(id));
        continue;
      }
      context().summary.padding += state.held;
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

}  // namespace warpkin::formats
