#include "client/formats/writers/series_writer.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "client/base/errors.h"
#include "client/base/values.h"
#include "client/formats/cells/cells.h"
#include "client/formats/cells/times.h"
#include "client/formats/parser.h"
#include "client/formats/parsers/npy_header.h"
#include "client/formats/tables/column_names.h"
#include "client/formats/tables/table_times.h"
#include "common/status_macros.h"

namespace warpkin::formats {

namespace {

constexpr auto kWriteFormats = std::to_array<std::pair<std::string_view, WriteFormat>>({
    {"jsonl", WriteFormat::kJsonLines},
    {"npy", WriteFormat::kNpy},
    {"csv", WriteFormat::kCsv},
    {"tsv", WriteFormat::kTsv},
});

// A name that reads back as this channel's.
std::string ColumnOfChannel(const Outline& outline, int channel) {
  if (outline.channels == 1) return "value";
  if (outline.channel_names.empty()) return fmt::format("channel{}", channel);
  const std::string& name = outline.channel_names[static_cast<size_t>(channel)];
  const bool plain = (RoleOf(name) == Role::kUnknown || RoleOf(name) == Role::kTarget) &&
                     !NamesPartOfTime(name) && !ParseAnyTime(name) && !IsMissing(name);
  return plain ? name : std::string(kChannelPrefix) + name;
}

}  // namespace

// A series or a piece of a recording.
struct SeriesWriter::Item {
  const std::string& id;
  const std::string& label;
  const Tags& tags;
  const Values& values;
  std::optional<int64_t> start;
  std::span<const double> times;
  Clock clock = Clock::kNone;
  bool after_expiry = false;

  bool first() const { return start.value_or(0) == 0 || after_expiry; }
};

std::vector<std::string> WriteFormatNames() {
  std::vector<std::string> names;
  names.reserve(kWriteFormats.size());
  for (const auto& [name, format] : kWriteFormats) names.emplace_back(name);
  return names;
}

absl::StatusOr<WriteFormat> ChooseWriteFormat(const std::string& path, const std::string& name) {
  if (name.empty() && path == "-") return WriteFormat::kJsonLines;
  for (const auto& [known, format] : kWriteFormats) {
    if (name.empty() ? ExtensionOf(path) == fmt::format(".{}", known) : name == known)
      return format;
  }
  return Invalid("{}: expected a name that ends in .jsonl, .npy, .csv or .tsv, or --format", path);
}

void Outline::Add(const SeriesInfo& info) {
  ++count;
  longest = std::max(longest, info.length - info.first_position);
  channels = info.channels;
  labels = labels || !info.label.empty();
  for (const auto& [key, value] : info.tags) tag_keys.insert(key);
}

absl::StatusOr<SeriesWriter> SeriesWriter::Open(const std::string& path, WriteFormat format,
                                                Outline outline) {
  SeriesWriter writer;
  if (format == WriteFormat::kNpy) {
    if (outline.recordings && outline.channels > 1) {
      return Invalid("recordings with several channels are saved as .jsonl, .csv or .tsv");
    }
    writer.form_ = Form::kArray;
  } else if (format != WriteFormat::kJsonLines) {
    writer.line_ = CsvLine(format == WriteFormat::kCsv ? ',' : '\t');
    writer.form_ = outline.labels && HasUcrName(path) ? Form::kUcr : Form::kRows;
    if (outline.recordings || outline.channels > 1 || outline.longest == 1)
      writer.form_ = Form::kLong;
  }
  writer.outline_ = std::move(outline);
  WK_ASSIGN_OR_RETURN(writer.file_, OutputFile::Open(path));
  WK_RETURN_IF_ERROR(writer.WriteHeader());
  return writer;
}

absl::Status SeriesWriter::WriteHeader() {
  if (form_ == Form::kJsonLines || form_ == Form::kUcr) return absl::OkStatus();
  if (form_ == Form::kArray) {
    std::vector<int64_t> shape = {outline_.count, outline_.channels, outline_.longest};
    if (outline_.channels == 1) shape.erase(shape.begin() + 1);
    return file_->Write(FormatNpyHeader(shape));
  }
  line_.Text("id");
  if (outline_.labels) line_.Text("label");
  for (const std::string& key : outline_.tag_keys) line_.Text(std::string(kTagPrefix) + key);
  if (form_ == Form::kRows) {
    for (int64_t t = 0; t < outline_.longest; ++t) line_.Text(fmt::format("t{}", t));
  } else {
    line_.Text("time");
    for (int channel = 0; channel < outline_.channels; ++channel) {
      line_.Text(ColumnOfChannel(outline_, channel));
    }
  }
  return file_->Write(line_.Finish());
}

absl::Status SeriesWriter::Add(const Series& series) {
  return Write({series.id, series.label, series.tags, series.values});
}

absl::Status SeriesWriter::Add(const RecordingPiece& piece) {
  return Write({piece.id, piece.label, piece.tags, piece.values, piece.start, piece.times,
                piece.clock, piece.after_expiry});
}

absl::Status SeriesWriter::Write(const Item& item) {
  if (form_ == Form::kJsonLines) return WriteJson(item);
  if (item.first()) ++count_;
  const bool has_rows = form_ != Form::kLong;
  const int64_t room = item.first() ? outline_.longest : padding_due_;
  const auto outlined = [this](const auto& tag) { return outline_.tag_keys.contains(tag.first); };
  if ((has_rows && item.values.length() > room) || item.values.channels != outline_.channels ||
      (!item.label.empty() && !outline_.labels) || !std::ranges::all_of(item.tags, outlined)) {
    return Changed();
  }
  if (form_ == Form::kArray) return WriteArray(item);
  return form_ == Form::kLong ? WritePoints(item) : WriteRow(item);
}

absl::Status SeriesWriter::WriteJson(const Item& item) {
  json_.Reset();
  if (!item.id.empty()) json_.Field("id", item.id);
  if (item.first() && !item.label.empty()) json_.Field("label", item.label);
  if (item.first() && !item.tags.empty()) WriteTags(json_, item.tags);
  if (item.start) json_.Field("start", *item.start);
  if (item.after_expiry) json_.Field("after_expiry", true);
  if (item.clock == Clock::kUtc) json_.Field("clock", "utc");
  if (!item.times.empty()) json_.Field("times", item.times);
  if (!item.values.channel_names.empty()) json_.Field("channel_names", item.values.channel_names);
  // Without this, the reader would ask whether the axes are swapped.
  if (item.values.channels > item.values.length()) json_.Field("channels", item.values.channels);
  WriteValues(json_, item.values);
  return file_->Write(json_.Finish());
}

absl::Status SeriesWriter::PadArray(int64_t count) {
  for (; count > 0; --count) WK_RETURN_IF_ERROR(file_->Write(NpyBytes({&kMissing, 1})));
  return absl::OkStatus();
}

absl::Status SeriesWriter::WriteArray(const Item& item) {
  for (int channel = 0; channel < item.values.channels; ++channel) {
    if (item.first()) {
      WK_RETURN_IF_ERROR(PadArray(padding_due_));
      padding_due_ = outline_.longest;
    }
    WK_RETURN_IF_ERROR(file_->Write(NpyBytes(item.values.channel(channel))));
    padding_due_ -= item.values.length();
  }
  return absl::OkStatus();
}

void SeriesWriter::AddDescription(const Item& item) {
  const auto add = [this](std::string_view text) {
    line_.Text(text);
    respelt_ = respelt_ || Trim(text) != text || text.find('\r') != std::string_view::npos;
  };
  if (form_ != Form::kUcr) add(item.id);
  if (outline_.labels) add(item.label);
  respelt_ = respelt_ || LabelOf(item.label) != item.label;
  if (form_ == Form::kUcr) return;
  for (const std::string& key : outline_.tag_keys) {
    const auto tag = item.tags.find(key);
    if (tag == item.tags.end()) {
      add("");
    } else if (const std::string* text = std::get_if<std::string>(&tag->second)) {
      add(*text);
      respelt_ = respelt_ || text->empty() || TagOf(*text, DecimalMark::kPoint) != tag->second;
    } else if (const auto* integer = std::get_if<int64_t>(&tag->second)) {
      line_.Text(std::to_string(*integer));
    } else {
      line_.Number(std::get<double>(tag->second));
    }
  }
}

absl::Status SeriesWriter::WriteRow(const Item& item) {
  AddDescription(item);
  for (const double value : item.values.data) line_.Number(value);
  for (int64_t t = item.values.length(); t < outline_.longest; ++t) {
    line_.Text(form_ == Form::kUcr ? "NaN" : "");
  }
  return file_->Write(line_.Finish());
}

absl::Status SeriesWriter::WritePoints(const Item& item) {
  for (int64_t t = 0; t < item.values.length(); ++t) {
    AddDescription(item);
    line_.Text(item.times.empty() ? std::to_string(item.start.value_or(0) + t)
                                  : FormatTime(item.times[t], item.clock));
    for (int channel = 0; channel < item.values.channels; ++channel)
      line_.Number(item.values.channel(channel)[t]);
    WK_RETURN_IF_ERROR(file_->Write(line_.Finish()));
  }
  return absl::OkStatus();
}

absl::Status SeriesWriter::Changed() const {
  return absl::AbortedError(
      "the collection changed while it was saved; try again, or save it as .jsonl");
}

absl::Status SeriesWriter::Commit() {
  if (form_ != Form::kJsonLines && count_ != outline_.count) return Changed();
  WK_RETURN_IF_ERROR(PadArray(padding_due_));
  return file_->Commit();
}

std::string SeriesWriter::Losses() const {
  if (form_ == Form::kArray)
    return "an array holds no ids, labels, tags, times or names of channels";
  if (form_ == Form::kUcr) return "UCR text holds no ids or tags";
  if (line_.guarded()) return "text that a spreadsheet would run as a formula has a ' before it";
  if (respelt_)
    return "a table keeps neither spaces around text nor whether 2.0 is text or a number";
  if (form_ == Form::kLong && outline_.recordings) {
    return "a table rounds dates to the microsecond and gives positions as times, and a gap at the "
           "end reads back as padding";
  }
  return "";
}

}  // namespace warpkin::formats
