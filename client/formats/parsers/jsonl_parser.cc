// JSON Lines: a series a line, as an object or as a bare list of values.
#include <algorithm>
#include <utility>

#include "client/base/errors.h"
#include "client/formats/cells/cells.h"
#include "client/formats/cells/times.h"
#include "client/formats/parser.h"
#include "client/formats/parsers/json_values.h"
#include "client/formats/parsers/line_times.h"
#include "common/status_macros.h"
#include "nlohmann/json.hpp"

namespace warpkin::formats {
namespace {

using Node = nlohmann::json;

// The parser's complaint without its own prefix and its copy of the text.
std::string Cause(const Node::exception& error) {
  std::string_view text = error.what();
  const size_t dash = text.find(" - ");
  text.remove_prefix(dash != std::string_view::npos ? dash + 3 : text.find(' ') + 1);
  return Printable(text.substr(0, std::min<size_t>(text.find("; last read"), 120)));
}

class JsonLinesParser : public Parser {
 public:
  explicit JsonLinesParser(FileContext& file) : file_(file), options_(file.options) {}

  absl::StatusOr<bool> Next(ParsedSeries& parsed) override {
    std::string_view line;
    do {
      WK_ASSIGN_OR_RETURN(const bool more, file_.input.NextLine(line));
      if (!more) return false;
    } while (Trim(line).empty());
    parsed.origin.line = file_.input.line_number();
    std::vector<std::vector<double>> channels;
    WK_ASSIGN_OR_RETURN(const Node node, ParseAroundValues(line, channels));
    if (node.is_object()) {
      WK_RETURN_IF_ERROR(ReadObject(node, channels, parsed));
    } else if (node.is_array() && (node.empty() || !node[0].is_structured())) {
      if (options_.layout == Layout::kChannels) return DoesNotApply(file_, "--layout");
      WK_RETURN_IF_ERROR(ReadChannel(node, parsed.values.data));
    } else {
      return Error("expected one series a line: an object with \"values\", or a list of numbers");
    }
    if (parsed.id.empty()) parsed.id = file_.RowId(row_);
    ++row_;
    return true;
  }

 private:
  absl::Status Error(std::string_view message) const {
    return Invalid("{}: {}", file_.Place(file_.input.line_number()), message);
  }

  absl::Status Unexpected(std::string_view expected, const Node& found) const {
    return Error(fmt::format(
        "expected {}, found {}", expected,
        found.is_string() ? Quoted(found.get_ref<const std::string&>()) : found.type_name()));
  }

  absl::StatusOr<Node> Parse(std::string_view line) const {
    const std::string repaired = NeedsRepair(line) ? Repaired(line) : "";
    if (!repaired.empty()) line = repaired;
    try {
      return Node::parse(line);
    } catch (const Node::parse_error& error) {
      return Invalid("{}: expected one whole JSON value a line: {}",
                     file_.Place(file_.input.line_number(), static_cast<int64_t>(error.byte)),
                     Cause(error));
    } catch (const Node::exception& error) {
      return Error(Cause(error));
    }
  }

  absl::StatusOr<Node> ParseAroundValues(std::string_view line,
                                         std::vector<std::vector<double>>& channels) const {
    if (!options_.value_columns.empty()) return Parse(line);
    if (const std::optional<std::string> remainder = TakeValues(line, channels)) {
      if (absl::StatusOr<Node> node = Parse(*remainder); node.ok()) return node;
      channels.clear();  // The whole line gives an error its true column.
    }
    return Parse(line);
  }

  // Whether `key` is the one that a flag names, or without the flag the usual one.
  static bool Is(const std::string& key, const std::string& flag, std::string_view usual) {
    return flag.empty() ? Lowercase(key) == usual : key == flag;
  }

  absl::Status ReadObject(const Node& object, std::vector<std::vector<double>>& channels,
                          ParsedSeries& parsed) {
    for (const std::string& key : options_.value_columns) {
      if (!object.contains(key)) return Error("expected the key " + Quoted(key));
      WK_RETURN_IF_ERROR(ReadChannels(object[key], channels));
    }
    if (channels.size() == options_.value_columns.size()) {
      parsed.values.channel_names = options_.value_columns;
    }
    for (const std::string& key : options_.id_columns) {
      std::string part;
      if (object.contains(key) && !object[key].is_null())
        WK_RETURN_IF_ERROR(ReadText(object[key], "an id", part));
      parsed.id += (parsed.id.empty() || part.empty() ? "" : "/") + part;
    }
    for (const auto& [key, node] : object.get_ref<const Node::object_t&>()) {
      if (node.is_null() || std::ranges::count(options_.value_columns, key) > 0) continue;
      if (options_.value_columns.empty() && Is(key, "", "values")) {
        WK_RETURN_IF_ERROR(ReadChannels(node, channels));
      } else {
        WK_RETURN_IF_ERROR(ReadField(key, node, parsed));
      }
    }
    if (channels.empty())
      return Error("expected the key \"values\"; or name it with --value-columns");
    WK_RETURN_IF_ERROR(CheckAxes(object, channels));
    const auto longest = std::ranges::max_element(channels, {}, &std::vector<double>::size);
    if (channels.size() > 1) {
      WK_RETURN_IF_ERROR(
          file_.CheckShape(parsed.origin.line, std::ssize(channels), std::ssize(*longest)));
    }
    parsed.values.channels = static_cast<int>(channels.size());
    parsed.values.data = JoinChannels(channels).data;
    if (parsed.time_kind == TimeKind::kNumber && object.value("clock", Node()) == "utc") {
      parsed.time_kind = TimeKind::kInstant;
    }
    if (!parsed.times.empty() && std::ssize(parsed.times) != parsed.values.length()) {
      return Error(fmt::format("expected a time for each of {}, found {}",
                               Counted(parsed.values.length(), "point"), parsed.times.size()));
    }
    return absl::OkStatus();
  }

  // Under --layout channels the lists are points, and become channels.
  absl::Status CheckAxes(const Node& object, std::vector<std::vector<double>>& lists) const {
    if (options_.layout == Layout::kChannels) {
      std::vector<std::vector<double>> channels(lists[0].size());
      for (const std::vector<double>& point : lists) {
        if (point.size() != channels.size() || point.empty())
          return Error("expected equally many values in each point");
        for (size_t i = 0; i < point.size(); ++i) channels[i].push_back(point[i]);
      }
      lists = std::move(channels);
    }
    constexpr size_t kFewChannels = 4;
    const bool stated = object.contains("channels") || object.contains("channel_names") ||
                        object.contains("start") || !options_.value_columns.empty();
    if (stated || lists.size() <= kFewChannels) return absl::OkStatus();
    return file_.CheckChannelsFirst(file_.input.line_number(), lists.size(), lists[0].size());
  }

  absl::Status ReadField(const std::string& key, const Node& node, ParsedSeries& parsed) {
    const std::vector<std::string>& id = options_.id_columns;
    if (id.empty() && Is(key, "", "id")) return ReadText(node, "an id", parsed.id);
    if (id.size() == 1 && key == id[0]) return absl::OkStatus();
    if (Is(key, options_.label_column, "label")) return ReadText(node, "a label", parsed.label);
    if (Is(key, options_.time_columns.empty() ? "" : options_.time_columns[0], "times")) {
      return ReadTimes(node, parsed);
    }
    if (std::ranges::count(options_.tag_columns, key) > 0) return ReadTag(key, node, parsed.tags);
    if (Is(key, "", "tags")) {
      if (!node.is_object()) return Unexpected("an object of tags", node);
      for (const auto& [name, value] : node.get_ref<const Node::object_t&>()) {
        WK_RETURN_IF_ERROR(ReadTag(name, value, parsed.tags));
      }
    } else if (key == "channel_names" && node.is_array()) {
      for (const Node& name : node) {
        WK_RETURN_IF_ERROR(ReadText(name, "a name", parsed.values.channel_names.emplace_back()));
      }
    } else if (key == "start" && node.is_number_unsigned() && node <= kMaxPosition) {
      parsed.start = node.get<int64_t>();
      parsed.may_continue = *parsed.start > 0;
    } else if (key == "after_expiry" && node.is_boolean()) {
      parsed.after_expiry = node.get<bool>();
    } else if (!DescribesValues(key, node)) {
      return ReadSpare(key, node, parsed);
    }
    return absl::OkStatus();
  }

  static bool DescribesValues(const std::string& key, const Node& node) {
    return (key == "clock" && (node == "utc" || node == "numbers")) ||
           (key == "channels" && node.is_number_unsigned());
  }

  // A key without a role is a tag, unless a flag has said which keys are.
  absl::Status ReadSpare(const std::string& key, const Node& node, ParsedSeries& parsed) const {
    if (node.is_structured() || !options_.tag_columns.empty() || options_.append) {
      file_.Note("not used: the key " + Quoted(key));
      return absl::OkStatus();
    }
    return ReadTag(key, node, parsed.tags);
  }

  absl::Status ReadText(const Node& node, std::string_view what, std::string& text) const {
    if (node.is_structured()) return Unexpected(fmt::format("{} as text or a number", what), node);
    if (node.is_string()) {
      text = node.get<std::string>();
    } else {
      text = node.is_number_float() ? PlainNumber(node.get<double>()) : node.dump();
    }
    return absl::OkStatus();
  }

  absl::Status ReadTag(const std::string& key, const Node& node, Tags& tags) const {
    if (node.is_number_float()) {
      tags[key] = node.get<double>();
    } else if (node.is_number()) {
      tags[key] = TagOf(node.dump(), DecimalMark::kPoint);
    } else if (!node.is_null()) {
      return ReadText(node, "the tag " + Quoted(key), tags[key].emplace<std::string>());
    }
    return absl::OkStatus();
  }

  absl::Status ReadChannels(const Node& list, std::vector<std::vector<double>>& channels) {
    if (!list.is_array() || list.empty() || !list[0].is_array()) {
      return ReadChannel(list, channels.emplace_back());
    }
    for (const Node& channel : list)
      WK_RETURN_IF_ERROR(ReadChannel(channel, channels.emplace_back()));
    return absl::OkStatus();
  }

  absl::Status ReadChannel(const Node& list, std::vector<double>& values) {
    if (!list.is_array()) return Unexpected("a list of values", list);
    values.reserve(list.size());
    for (const Node& node : list) {
      double value = node.is_number() ? node.get<double>() : kMissing;
      const bool read = node.is_string() ? numbers_.Read(node.get_ref<const std::string&>(), value)
                                         : node.is_number() || node.is_null();
      if (!read || std::abs(value) > kMaxMagnitude) {
        return Unexpected(
            fmt::format("a number of magnitude 1e100 at most at position {}", values.size()), node);
      }
      values.push_back(value);
    }
    return absl::OkStatus();
  }

  absl::Status ReadTimes(const Node& list, ParsedSeries& parsed) {
    if (!list.is_array()) return Unexpected("a list of times", list);
    if (!list.empty() && list[0].is_string()) {
      std::vector<std::string_view> texts;
      for (const Node& node : list) {
        if (!node.is_string()) return Unexpected("a time as text, like those before it", node);
        texts.push_back(node.get_ref<const std::string&>());
      }
      return line_times_.Read(texts, parsed);
    }
    TimeReader times(options_, file_.recordings, {}, DecimalMark::kPoint);
    for (const Node& node : list) {
      if (!node.is_number()) return Unexpected("a time as a number", node);
      const std::optional<double> time = node.is_number_float()
                                             ? times.ReadNumber(node.get<double>())
                                             : times.ReadWhole(node.get<int64_t>());
      if (!time) return Error(times.complaint());
      parsed.times.push_back(*time);
    }
    parsed.time_kind = times.kind();
    return absl::OkStatus();
  }

  FileContext& file_;
  const FileOptions& options_;
  LineTimes line_times_{file_};
  NumberReader numbers_{DecimalMark::kPoint};
  int64_t row_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Parser>> OpenJsonLines(FileContext& file) {
  file.summary.format = "JSON Lines";
  file.summary.layout = "a series a line";
  return std::make_unique<JsonLinesParser>(file);
}

}  // namespace warpkin::formats
