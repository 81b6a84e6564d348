// The .ts format of aeon and sktime: a header of @ lines, then a series a line.
#include <algorithm>
#include <utility>

#include "client/base/errors.h"
#include "client/base/numbers.h"
#include "client/formats/cells/cells.h"
#include "client/formats/parser.h"
#include "client/formats/parsers/declarations.h"
#include "client/formats/parsers/line_times.h"
#include "common/status_macros.h"

namespace warpkin::formats {
namespace {

class TsParser : public Parser {
 public:
  explicit TsParser(FileContext& file) : file_(file) {}

  absl::Status ReadHeader() {
    return ReadDeclarations(file_, [this](const std::string& key, std::string_view rest) {
      const absl::Status status = ReadSetting(key, TakeUntil(rest, " \t"));
      for (rest = Trim(rest); key == "@classlabel" && !rest.empty(); rest = Trim(rest)) {
        classes_.emplace_back(TakeUntil(rest, " \t"));
      }
      return status;
    });
  }

  absl::StatusOr<bool> Next(ParsedSeries& parsed) override {
    WK_ASSIGN_OR_RETURN(const bool more, NextStatement(file_.input, line_));
    if (!more) return false;
    parsed.id = file_.RowId(row_);
    ++row_;
    parsed.origin.line = file_.input.line_number();
    std::string_view rest = line_;
    if (labelled_.value_or(true)) WK_RETURN_IF_ERROR(TakeLabel(rest, parsed));

    std::vector<std::vector<double>> channels;
    int64_t longest = 0;
    do {
      const std::string_view start = rest;
      std::vector<std::string_view> times;
      WK_RETURN_IF_ERROR(TakeChannel(rest, channels.emplace_back(), times));
      const std::vector<double> before = std::move(parsed.times);
      WK_RETURN_IF_ERROR(times_.Read(times, parsed));
      if (channels.size() > 1 && before != parsed.times) {
        return Error(start, "expected the same timestamps as in the first channel");
      }
      longest = std::max(longest, std::ssize(channels.back()));
      WK_RETURN_IF_ERROR(file_.CheckShape(parsed.origin.line, std::ssize(channels),
                                          channels.size() > 1 ? longest : 0));
    } while (TakeToken(rest, ":"));
    if (!rest.empty()) return Error(rest, "expected a comma or a colon");
    if (channels_ != 0 && std::ssize(channels) != channels_) {
      return Invalid("{}: expected {} as the header says, found {}",
                     file_.Place(parsed.origin.line), Counted(channels_, "channel"),
                     channels.size());
    }
    if (equal_length_ && length_ != 0 && longest != length_) {
      return Invalid("{}: expected {} as @seriesLength says, found {}",
                     file_.Place(parsed.origin.line), Counted(length_, "point"), longest);
    }
    parsed.values = JoinChannels(channels);
    return true;
  }

 private:
  // `at` is a part of the current line.
  absl::Status Error(std::string_view at, std::string_view message) const {
    return Invalid("{}: {}", file_.Place(file_.input.line_number(), at.data() - line_.data() + 1),
                   message);
  }

  absl::Status ReadSetting(const std::string& key, std::string_view text) {
    if (key == "@dimensions" || key == "@dimension" || key == "@serieslength") {
      int64_t& count = key == "@serieslength" ? length_ : channels_;
      count = text.empty() ? 0 : ParseInteger(text, 0, INT64_MAX).value_or(-1);
      if (count >= 0) return absl::OkStatus();
      return Invalid("{}: expected a count, found {}", file_.Place(file_.input.line_number()),
                     Quoted(text));
    }
    const bool label = key == "@classlabel" || key == "@targetlabel";
    if (!label && key != "@timestamps" && key != "@univariate" && key != "@equallength") {
      return absl::OkStatus();
    }
    const bool on = Lowercase(text) == "true";
    if (!on && Lowercase(text) != "false") {
      return Invalid("{}: expected true or false, found {}", file_.Place(file_.input.line_number()),
                     Quoted(text));
    }
    if (label) labelled_ = on || labelled_.value_or(false);
    if (key == "@timestamps") timestamps_ = on;
    if (key == "@univariate" && on) channels_ = 1;
    if (key == "@equallength") equal_length_ = on;
    return absl::OkStatus();
  }

  // The header's spelling of a label. A line may have it in another case, or 1 as 1.0.
  const std::string* FindClass(std::string_view label) const {
    auto found = std::ranges::find(classes_, label);
    if (found == classes_.end()) {
      const auto plain = [](std::string_view text) { return Lowercase(Respelt(text)); };
      found = std::ranges::find(classes_, plain(label), plain);
    }
    return found == classes_.end() ? nullptr : &*found;
  }

  absl::Status TakeLabel(std::string_view& rest, ParsedSeries& parsed) const {
    const size_t colon = rest.rfind(':');
    const std::string_view label = Trim(rest.substr(colon + 1));
    // A label may hold a comma or a bracket only if the header lists it.
    const std::string* as_listed = FindClass(label);
    const bool listed = as_listed != nullptr;
    parsed.label = LabelOf(listed ? *as_listed : label);
    if (colon == std::string_view::npos || (!listed && label.find_first_of(",)") < label.size())) {
      return Error(rest.substr(rest.size()), "expected a colon and the label at the line's end");
    }
    if (!listed && !classes_.empty() && !parsed.label.empty()) {
      return Error(label, "expected a label that @classLabel lists, found " + Quoted(label));
    }
    rest = rest.substr(0, colon);
    return absl::OkStatus();
  }

  absl::Status TakeChannel(std::string_view& rest, std::vector<double>& values,
                           std::vector<std::string_view>& times) {
    do {
      if (timestamps_) {
        if (!TakeToken(rest, "(")) return Error(rest, "expected (time,value)");
        times.push_back(TakeUntil(rest, ",)"));
        if (!TakeToken(rest, ",")) return Error(rest, "expected a comma and the value");
      }
      const std::string_view text = TakeUntil(rest, timestamps_ ? ")" : ",:");
      if (!numbers_.Read(text, values.emplace_back())) return Error(text, numbers_.Complaint(text));
      if (timestamps_ && !TakeToken(rest, ")")) return Error(rest, "expected a closing bracket");
    } while (TakeToken(rest, ","));
    return absl::OkStatus();
  }

  FileContext& file_;
  LineTimes times_{file_};
  NumberReader numbers_{DecimalMark::kPoint};
  std::string_view line_;
  int64_t row_ = 0;
  bool timestamps_ = false;
  bool equal_length_ = false;
  std::optional<bool> labelled_;  // A header that does not say stands for true.
  std::vector<std::string> classes_;
  int64_t channels_ = 0;  // This and the next are 0 if the header does not say.
  int64_t length_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Parser>> OpenTs(FileContext& file) {
  auto parser = std::make_unique<TsParser>(file);
  WK_RETURN_IF_ERROR(parser->ReadHeader());
  file.summary.format = ".ts";
  file.summary.layout = "a series a line";
  return parser;
}

}  // namespace warpkin::formats
