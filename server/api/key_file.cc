#include "server/api/key_file.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/status_macros.h"
#include "proto/transport.h"
#include "server/db/catalog.h"

namespace warpkin::server {
namespace {

constexpr size_t kMaxKeys = 1'000;

std::vector<std::string> WordsOf(const std::string& text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \t\r\n\v\f"), absl::SkipEmpty());
}

absl::StatusOr<db::Scope> ParseScope(const std::string& list) {
  std::vector<std::string> patterns = absl::StrSplit(list, ',');
  for (const std::string& pattern : patterns) {
    if (pattern == "*") return db::Scope();
    const std::string name = pattern.substr(0, pattern.size() - (pattern.ends_with('*') ? 1 : 0));
    if (!db::ValidateName(name).ok()) {
      return absl::InvalidArgumentError(
          "collections= takes names with commas between them, and each may end in *");
    }
  }
  return db::Scope(std::move(patterns));
}

absl::StatusOr<KeyLine> ParseLine(const std::vector<std::string>& words) {
  const std::string prefix = "collections=";
  KeyLine line{.key = words[0]};
  WK_RETURN_IF_ERROR(transport::ValidateKey(line.key));
  if (line.key.starts_with(prefix)) {
    return absl::InvalidArgumentError("collections= goes after a key, on the same line");
  }
  if (words.size() == 1) return line;
  if (words.size() > 2 || !words[1].starts_with(prefix)) {
    return absl::InvalidArgumentError(
        "a key has no spaces, and only collections=NAME,NAME may follow it");
  }
  WK_ASSIGN_OR_RETURN(line.scope, ParseScope(words[1].substr(prefix.size())));
  return line;
}

}  // namespace

absl::StatusOr<std::vector<KeyLine>> ReadKeyFile(const std::string& path) {
  WK_ASSIGN_OR_RETURN(const std::string text, transport::ReadFile(path));
  const auto starts_comment = [](const std::string& word) { return word.starts_with('#'); };
  std::vector<KeyLine> keys;
  int number = 0;
  for (const auto& text_line : absl::StrSplit(text, '\n')) {
    const std::string place = absl::StrCat(path, ", line ", ++number, ": ");
    std::vector<std::string> words = WordsOf(std::string(text_line));
    words.erase(std::ranges::find_if(words, starts_comment), words.end());
    if (words.empty()) continue;
    absl::StatusOr<KeyLine> line = ParseLine(words);
    if (!line.ok()) return absl::InvalidArgumentError(absl::StrCat(place, line.status().message()));
    line->place = place;
    keys.push_back(*std::move(line));
  }
  if (keys.empty()) return absl::InvalidArgumentError(absl::StrCat(path, " holds no key"));
  if (keys.size() > kMaxKeys) {
    return absl::InvalidArgumentError(absl::StrCat(path, " holds more than ", kMaxKeys, " keys"));
  }
  return keys;
}

}  // namespace warpkin::server
