#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/formats/parser.h"

// What .ts, .tsf and ARFF share: comments, and a header of lines such as "@key more" up to "@data".
namespace warpkin::formats {

// Reads the next line that is neither blank nor a comment. False at the end.
absl::StatusOr<bool> NextStatement(Input& input, std::string_view& line);

// Reads the header, and hands `take` each line's key in lower case and the rest of it.
absl::Status ReadDeclarations(
    FileContext& file,
    const std::function<absl::Status(const std::string&, std::string_view)>& take);

}  // namespace warpkin::formats
