#include "server/db/filter_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/db/filter_size.h"

namespace warpkin::server::db {
namespace {

using core::Filter;

// More than a filter within the limits can have, even with every part in the most parentheses.
constexpr size_t kMaxTokens = 100'000;
constexpr std::string_view kBlanks = " \t\r\n";
constexpr std::string_view kWordEnds = " \t\r\n()=!<>,&|'\"";

struct Token {
  enum class Kind : uint8_t { kWord, kQuoted, kSymbol, kEnd };

  Kind kind;
  std::string text;
  size_t position;
};

absl::Status ErrorAt(size_t position, std::string_view message) {
  return absl::InvalidArgumentError(
      absl::StrCat("in the filter, at character ", position + 1, ": ", std::string(message)));
}

// Escaped and cut short, so that it is safe in a log or on a terminal.
std::string InSingleQuotes(std::string_view text) {
  std::string quoted = core::Quoted(text);
  quoted.front() = '\'';
  quoted[quoted.rfind('"')] = '\'';
  return quoted;
}

// Moves `at` past the closing quote. A doubled quote stands for itself.
absl::StatusOr<std::string> ReadQuoted(std::string_view text, size_t& at) {
  const size_t start = at;
  const char quote = text[at];
  std::string content;
  for (;;) {
    const size_t close = text.find(quote, at + 1);
    if (close == std::string_view::npos) return ErrorAt(start, "this quote is never closed");
    content += text.substr(at + 1, close - at - 1);
    at = close + 1;
    if (at == text.size() || text[at] != quote) return content;
    content += quote;
  }
}

// Reads the token that starts at `at`, and moves `at` past it.
absl::StatusOr<Token> ReadToken(std::string_view text, size_t& at) {
  Token token{Token::Kind::kWord, "", at};
  if (text[at] == '"' || text[at] == '\'') {
    token.kind = Token::Kind::kQuoted;
    WK_ASSIGN_OR_RETURN(token.text, ReadQuoted(text, at));
    return token;
  }
  size_t end = text.find_first_of(kWordEnds, at);
  if (end == at) {
    token.kind = Token::Kind::kSymbol;
    end = std::max(at + 1, text.find_first_not_of("=!<>&|", at));
  }
  token.text = text.substr(at, end - at);
  at += token.text.size();
  return token;
}

// The last token is of the kind kEnd.
absl::StatusOr<std::vector<Token>> Tokenize(std::string_view text) {
  std::vector<Token> tokens;
  size_t at = text.find_first_not_of(kBlanks);
  while (at != std::string_view::npos) {
    if (tokens.size() == kMaxTokens) return FilterTooLarge();
    WK_ASSIGN_OR_RETURN(Token token, ReadToken(text, at));
    tokens.push_back(std::move(token));
    at = text.find_first_not_of(kBlanks, at);
  }
  tokens.push_back({Token::Kind::kEnd, "", text.size()});
  return tokens;
}

// Nothing unless all of `text` is one decimal number that the type holds.
template <class Number>
std::optional<Number> ReadNumber(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

// The digits of a whole number, with a minus if it has one: "+012.0" gives "12".
std::optional<std::string> WholeDigits(std::string_view number) {
  const std::string sign = number.starts_with('-') ? "-" : "";
  if (number.starts_with('-') || number.starts_with('+')) number.remove_prefix(1);
  const size_t end = std::min(number.find_first_not_of("0123456789"), number.size());
  if (end == 0 || number.find_first_not_of(".0", end) != std::string_view::npos) {
    return std::nullopt;
  }
  const size_t first = std::min(number.find_first_not_of('0'), end - 1);
  return sign + std::string(number.substr(first, end - first));
}

// Nothing for a whole number that neither type holds exactly: rounded, it would match other tags.
std::optional<core::TagValue> NumberIn(const Token& token) {
  if (token.kind != Token::Kind::kWord) return std::nullopt;
  const std::optional<double> real = ReadNumber<double>(token.text);
  if (!real || !std::isfinite(*real)) return std::nullopt;
  const std::optional<std::string> digits = WholeDigits(token.text);
  if (!digits || *digits == absl::StrFormat("%.0f", *real)) return *real;
  const std::optional<int64_t> integer = ReadNumber<int64_t>(*digits);
  if (!integer) return std::nullopt;
  return *integer;
}

bool IsLabel(const Token& key) {
  return key.kind == Token::Kind::kWord && absl::AsciiStrToLower(key.text) == "label";
}

Filter Not(Filter filter) {
  Filter::None none;
  none.parts.push_back(std::move(filter));
  return {std::move(none)};
}

// A group of one part is that part.
template <class Group>
Filter Joined(Group group) {
  if (group.parts.size() == 1) return std::move(group.parts.front());
  return {std::move(group)};
}

Filter Membership(const Token& key, const std::vector<Token>& values) {
  Filter::LabelIn labels;
  Filter::TagIn tag = {key.text};
  for (const Token& value : values) {
    labels.labels.insert(value.text);
    tag.values.emplace(value.text);
    if (const auto number = NumberIn(value)) tag.values.insert(*number);
  }
  return IsLabel(key) ? Filter{std::move(labels)} : Filter{std::move(tag)};
}

class Parser {
 public:
  explicit Parser(std::vector<Token> tokens) : tokens_(std::move(tokens)) {}

  absl::StatusOr<Filter> Whole() {
    WK_ASSIGN_OR_RETURN(Filter filter, AnyOf(0));
    if (tokens_[next_].kind != Token::Kind::kEnd) return Expected("'and', 'or' or the end");
    return filter;
  }

 private:
  absl::StatusOr<Filter> AnyOf(int depth) {
    Filter::Any any;
    do {
      WK_ASSIGN_OR_RETURN(Filter part, AllOf(depth));
      any.parts.push_back(std::move(part));
    } while (Take("or"));
    return Joined(std::move(any));
  }

  absl::StatusOr<Filter> AllOf(int depth) {
    Filter::All all;
    do {
      WK_ASSIGN_OR_RETURN(Filter part, One(depth));
      all.parts.push_back(std::move(part));
    } while (Take("and"));
    return Joined(std::move(all));
  }

  absl::StatusOr<Filter> One(int depth) {
    if (depth > kMaxFilterDepth) {
      return ErrorAt(tokens_[next_].position,
                     absl::StrCat("nested more than ", kMaxFilterDepth, " deep"));
    }
    if (Take("not")) {
      WK_ASSIGN_OR_RETURN(Filter inner, One(depth + 1));
      return Not(std::move(inner));
    }
    if (Take("(")) {
      WK_ASSIGN_OR_RETURN(Filter inner, AnyOf(depth + 1));
      if (!Take(")")) return Expected("'and', 'or' or ')'");
      return inner;
    }
    WK_ASSIGN_OR_RETURN(const Token key, Text("'label' or a tag's name"));
    const bool unequal = Take("!=") || Take("<>");
    if (unequal || Take("=") || Take("==")) {
      WK_ASSIGN_OR_RETURN(const Token value, Text("a value"));
      return unequal ? Not(Membership(key, {value})) : Membership(key, {value});
    }
    const bool negated = Take("not");
    WK_ASSIGN_OR_RETURN(Filter test, Take("in") ? List(key) : Range(key));
    return negated ? Not(std::move(test)) : test;
  }

  absl::StatusOr<Filter> List(const Token& key) {
    if (!Take("(")) return Expected("'('");
    std::vector<Token> values;
    do {
      WK_ASSIGN_OR_RETURN(Token value, Text("a value"));
      values.push_back(std::move(value));
    } while (Take(","));
    if (!Take(")")) return Expected("',' or ')'");
    return Membership(key, values);
  }

  absl::StatusOr<Filter> Range(const Token& key) {
    if (IsLabel(key)) return Expected("=, != or 'in' (labels are text)");
    Filter::TagRange range = {key.text};
    if (Take("between")) {
      WK_ASSIGN_OR_RETURN(range.min, Number());
      if (!Take("and")) return Expected("'and'");
      WK_ASSIGN_OR_RETURN(range.max, Number());
    } else if (Take(">")) {
      range.min_exclusive = true;
      WK_ASSIGN_OR_RETURN(range.min, Number());
    } else if (Take(">=")) {
      WK_ASSIGN_OR_RETURN(range.min, Number());
    } else if (Take("<")) {
      range.max_exclusive = true;
      WK_ASSIGN_OR_RETURN(range.max, Number());
    } else if (Take("<=")) {
      WK_ASSIGN_OR_RETURN(range.max, Number());
    } else {
      return Expected("=, !=, <, <=, >, >=, 'in' or 'between'");
    }
    return Filter{std::move(range)};
  }

  absl::StatusOr<Token> Text(std::string_view what) {
    const Token& token = tokens_[next_];
    if (token.kind != Token::Kind::kWord && token.kind != Token::Kind::kQuoted) {
      return Expected(what);
    }
    ++next_;
    return token;
  }

  absl::StatusOr<core::TagValue> Number() {
    const Token& token = tokens_[next_];
    const std::optional<core::TagValue> number = NumberIn(token);
    if (!number && token.kind == Token::Kind::kWord && WholeDigits(token.text)) {
      return Expected("a number that fits 64 bits (longer ones are text, which takes = and 'in')");
    }
    if (!number) return Expected("a number");
    ++next_;
    return *number;
  }

  // Passes over the next token if it is this symbol, or this keyword in any letter case.
  bool Take(std::string_view text) {
    const Token& token = tokens_[next_];
    if (token.kind == Token::Kind::kQuoted || token.text.size() != text.size()) return false;
    if (absl::AsciiStrToLower(token.text) != text) return false;
    ++next_;
    return true;
  }

  absl::Status Expected(std::string_view what) const {
    const Token& token = tokens_[next_];
    std::string found = token.kind == Token::Kind::kEnd ? "the end" : InSingleQuotes(token.text);
    if (token.kind == Token::Kind::kQuoted) found = "the text " + found;
    return ErrorAt(token.position, absl::StrCat("expected ", std::string(what), ", found ", found));
  }

  std::vector<Token> tokens_;
  size_t next_ = 0;
};

}  // namespace

absl::StatusOr<Filter> ParseFilter(std::string_view text) {
  WK_ASSIGN_OR_RETURN(std::vector<Token> tokens, Tokenize(text));
  return Parser(std::move(tokens)).Whole();
}

}  // namespace warpkin::server::db
