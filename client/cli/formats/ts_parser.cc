// The .ts format of aeon and sktime: a header of @ lines, then a series a line.
#include <algorithm>
#include <utility>

#include "client/cli/errors.h"
#include "client/cli/flags.h"
#include "client/cli/formats/cells.h"
#include "client/cli/formats/parser.h"
#include "client/cli/formats/times.h"
#include "core/base/status_macros.h"

namespace warpkin::cli {
namespace {

// Removes the text before the first of `ends` from `rest`, and returns it trimmed.
std::string_view TakeUntil(std::string_view& rest, std::string_view ends) {
  const auto end = std::ranges::find_first_of(rest, ends);
  const std::string_view text(rest.begin(), end);
  rest.remove_prefix(text.size());
  return Trim(text);
}

class TsParser : public Parser {
 public:
  explicit TsParser(Job& job) : job_(job) {}

  absl::Status ReadHeader() {
    while (true) {
      WK_ASSIGN_OR_RETURN(const bool more, NextLine());
      if (!more) return Invalid("{} ends before its @data line", job_.input.name());
      std::string_view rest = Trim(line_);
      if (!rest.starts_with('@')) return Error(rest, "expected a header line or @data");
      const std::string key = Lowercase(TakeUntil(rest, " \t"));
      if (key == "@data") return absl::OkStatus();
      rest = Trim(rest);
      WK_RETURN_IF_ERROR(ReadSetting(key, TakeUntil(rest, " \t")));
      while (key == "@classlabel" && !(rest = Trim(rest)).empty()) {
        classes_.push_back(Lowercase(LabelOf(TakeUntil(rest, " \t"), DecimalMark::kPoint)));
      }
      std::ranges::sort(classes_);
    }
  }

  absl::StatusOr<bool> Next(Stretch& stretch) override {
    WK_ASSIGN_OR_RETURN(const bool more, NextLine());
    if (!more) return false;
    stretch.id = job_.RowId(row_++);
    stretch.origin.line = job_.input.line_number();
    std::string_view rest = line_;
    if (labelled_.value_or(true)) WK_RETURN_IF_ERROR(TakeLabel(rest, stretch));

    std::vector<std::vector<double>> channels;
    int64_t longest = 0;
    do {
      const std::string_view start = rest;
      std::vector<double> times;
      WK_RETURN_IF_ERROR(TakeChannel(rest, channels.emplace_back(), times, stretch.clock));
      if (channels.size() > 1 && times != stretch.times) {
        return Error(start, "expected the same timestamps as in the first channel");
      }
      stretch.times = std::move(times);
      longest = std::max(longest, std::ssize(channels.back()));
      WK_RETURN_IF_ERROR(job_.CheckShape(stretch.origin.line, std::ssize(channels),
                                         channels.size() > 1 ? longest : 0));
    } while (TakeToken(rest, ":"));
    if (!rest.empty()) return Error(rest, "expected a comma or a colon");
    if (channels_ != 0 && std::ssize(channels) != channels_) {
      return Invalid("{}: expected {} as the header says, found {}",
                     job_.Place(stretch.origin.line), Counted(channels_, "channel"),
                     channels.size());
    }
    if (equal_length_ && length_ != 0 && longest != length_) {
      return Invalid("{}: expected {} as @seriesLength says, found {}",
                     job_.Place(stretch.origin.line), Counted(length_, "point"), longest);
    }
    stretch.values = JoinChannels(channels);
    return true;
  }

 private:
  // Passes over blank lines and comments.
  absl::StatusOr<bool> NextLine() {
    while (true) {
      WK_ASSIGN_OR_RETURN(const bool more, job_.input.NextLine(line_));
      if (!more) return false;
      const std::string_view text = Trim(line_);
      if (!text.empty() && text[0] != '#' && text[0] != '%') return true;
    }
  }

  // `at` is a part of the current line.
  absl::Status Error(std::string_view at, std::string_view message) const {
    return Invalid("{}: {}", job_.Place(job_.input.line_number(), at.data() - line_.data() + 1),
                   message);
  }

  absl::Status ReadSetting(const std::string& key, std::string_view text) {
    if (key == "@dimensions" || key == "@dimension" || key == "@serieslength") {
      int64_t& count = key == "@serieslength" ? length_ : channels_;
      count = text.empty() ? 0 : ParseInteger(text, 0, INT64_MAX).value_or(-1);
      return count >= 0 ? absl::OkStatus() : Error(text, "expected a count, found " + Quoted(text));
    }
    const bool label = key == "@classlabel" || key == "@targetlabel";
    if (!label && key != "@timestamps" && key != "@univariate" && key != "@equallength") {
      return absl::OkStatus();
    }
    const bool on = Lowercase(text) == "true";
    if (!on && Lowercase(text) != "false") {
      return Error(text, "expected true or false, found " + Quoted(text));
    }
    if (label) labelled_ = on || labelled_.value_or(false);
    if (key == "@timestamps") timestamps_ = on;
    if (key == "@univariate" && on) channels_ = 1;
    if (key == "@equallength") equal_length_ = on;
    return absl::OkStatus();
  }

  absl::Status TakeLabel(std::string_view& rest, Stretch& stretch) const {
    const size_t colon = rest.rfind(':');
    const std::string_view label = Trim(rest.substr(colon + 1));
    // A label may hold a comma or a bracket only if the header lists it.
    stretch.label = LabelOf(label, DecimalMark::kPoint);
    const bool listed = std::ranges::binary_search(classes_, Lowercase(stretch.label));
    if (colon == std::string_view::npos || (!listed && label.find_first_of(",)") < label.size())) {
      return Error(rest.substr(rest.size()), "expected a colon and the label at the line's end");
    }
    if (!listed && !classes_.empty() && !stretch.label.empty()) {
      return Error(label, "expected a label that @classLabel lists, found " + Quoted(label));
    }
    rest = rest.substr(0, colon);
    return absl::OkStatus();
  }

  absl::Status TakeChannel(std::string_view& rest, std::vector<double>& values,
                           std::vector<double>& times, Clock& clock) {
    do {
      if (timestamps_) {
        if (!TakeToken(rest, "(")) return Error(rest, "expected (time,value)");
        const std::string_view text = TakeUntil(rest, ",)");
        const std::optional<Time> time = ParseTime(text, job_.options.date_order);
        if (!time) return Error(text, TimeComplaint(text, job_.options.date_order));
        if (clock != Clock::kNone && clock != time->clock) {
          return Error(text, "dates and numbers are mixed as times");
        }
        clock = time->clock;
        times.push_back(time->value);
        if (!TakeToken(rest, ",")) return Error(rest, "expected a comma and the value");
      }
      const std::string_view text = TakeUntil(rest, timestamps_ ? ")" : ",:");
      if (!numbers_.Read(text, values.emplace_back())) return Error(text, numbers_.Complaint(text));
      if (timestamps_ && !TakeToken(rest, ")")) return Error(rest, "expected a closing bracket");
    } while (TakeToken(rest, ","));
    return absl::OkStatus();
  }

  Job& job_;
  NumberReader numbers_{DecimalMark::kPoint};
  std::string_view line_;
  int64_t row_ = 0;
  bool timestamps_ = false;
  bool equal_length_ = false;
  std::optional<bool> labelled_;      // A header that does not say stands for true.
  std::vector<std::string> classes_;  // Sorted, in lower case.
  int64_t channels_ = 0;              // This and the next are 0 if the header does not say.
  int64_t length_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Parser>> OpenTs(Job& job) {
  auto parser = std::make_unique<TsParser>(job);
  WK_RETURN_IF_ERROR(parser->ReadHeader());
  job.summary.format = ".ts";
  job.summary.layout = "a series a line";
  return parser;
}

}  // namespace warpkin::cli
