#include "client/formats/parsers/declarations.h"

#include "client/base/errors.h"
#include "client/formats/cells/cells.h"
#include "common/status_macros.h"

namespace warpkin::formats {

absl::StatusOr<bool> NextStatement(Input& input, std::string_view& line) {
  while (true) {
    WK_ASSIGN_OR_RETURN(const bool more, input.NextLine(line));
    if (!more) return false;
    const std::string_view text = Trim(line);
    if (!text.empty() && text[0] != '#' && text[0] != '%') return true;
  }
}

absl::Status ReadDeclarations(
    FileContext& file,
    const std::function<absl::Status(const std::string&, std::string_view)>& take) {
  while (true) {
    std::string_view line;
    WK_ASSIGN_OR_RETURN(const bool more, NextStatement(file.input, line));
    if (!more) return Invalid("{} ends before its @data line", file.input.name());
    line = Trim(line);
    if (!line.starts_with('@')) {
      return Invalid("{}: expected a header line or @data", file.Place(file.input.line_number()));
    }
    const std::string key = Lowercase(TakeUntil(line, " \t"));
    if (key == "@data") return absl::OkStatus();
    WK_RETURN_IF_ERROR(take(key, Trim(line)));
  }
}

}  // namespace warpkin::formats
