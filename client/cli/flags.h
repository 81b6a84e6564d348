#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "client/base/numbers.h"
#include "client/cli/choices.h"
#include "common/status_macros.h"

namespace warpkin::cli {

// One option, switch or positional argument. The setters chain.
struct Flag {
  using Reader = std::function<absl::Status(const std::string&)>;

  Flag& Required() { return Set(required, true); }
  Flag& Repeated() { return Set(repeated, true); }
  // What stands for the value in --help, such as FILE.
  Flag& Value(std::string name) { return Set(value_name, std::move(name)); }
  Flag& Choices(std::vector<std::string> words) { return Set(choices, std::move(words)); }
  // The environment variable that supplies it when it is not given.
  Flag& Variable(std::string name) { return Set(variable, std::move(name)); }
  // `other` is the long name of another flag of the command.
  Flag& Needs(std::string other) { return Append(needs, std::move(other)); }
  Flag& NeedsEither(std::string one, std::string other) {
    needs_either.emplace_back(std::move(one), std::move(other));
    return *this;
  }
  Flag& Excludes(std::string other) { return Append(excludes, std::move(other)); }

  std::string names;
  std::string help;
  Reader read;
  std::string value_name;
  std::string group;
  std::string variable;
  std::vector<std::string> choices;
  std::vector<std::string> needs;
  std::vector<std::pair<std::string, std::string>> needs_either;
  std::vector<std::string> excludes;
  bool is_switch = false;
  bool required = false;
  bool repeated = false;

 private:
  template <typename T>
  Flag& Set(T& field, T value) {
    field = std::move(value);
    return *this;
  }
  Flag& Append(std::vector<std::string>& list, std::string name) {
    list.push_back(std::move(name));
    return *this;
  }
};

// What a command accepts, as plain data, so that only arguments.cc compiles the parser.
class Flags {
 public:
  // `names` is like "-o,--output", or "NAME" for a positional argument. `target` is a bool (a
  // switch), a string, a double, an integer (never negative), or an optional or vector of these.
  // It keeps its value if the flag is absent, and must outlive the parse.
  template <typename T>
  Flag& Add(std::string names, T* target, std::string help) {
    Flag& flag = AddParsed(
        std::move(names), [target](const std::string& text) { return Read(text, *target); },
        std::move(help));
    flag.is_switch = std::same_as<T, bool>;
    flag.repeated = kIsVector<T>;
    return flag;
  }

  // A flag whose text goes to `read`. An error is shown after the flag's name.
  Flag& AddParsed(std::string names, Flag::Reader read, std::string help);

  // A flag that takes one of the words of `choices`, and hands `take` that word's value.
  template <typename T, std::invocable<T> Take>
  Flag& AddChoice(std::string names, const Choices<T>& choices, Take take, std::string help) {
    std::vector<std::string> words;
    for (const Choice<T>& choice : choices) words.emplace_back(choice.word);
    // The parser has refused any other word by the time this runs.
    const auto read = [choices, take](const std::string& text) {
      take(std::ranges::find(choices, text, &Choice<T>::word)->value);
      return absl::OkStatus();
    };
    return AddParsed(std::move(names), read, std::move(help)).Choices(std::move(words));
  }

  // The same, storing the value in `target`.
  template <typename T>
  Flag& AddChoice(std::string names, const Choices<T>& choices, std::optional<T>* target,
                  std::string help) {
    const auto take = [target](T value) { *target = value; };
    return AddChoice(std::move(names), choices, take, std::move(help));
  }

  // Lists the flags that follow under `heading` in --help.
  void Group(std::string heading) { group_ = std::move(heading); }

  // Adds "warpkin `arguments`" to the examples in --help.
  void Example(std::string_view purpose, std::string_view arguments);

  const std::deque<Flag>& all() const { return flags_; }
  const std::string& examples() const { return examples_; }

 private:
  template <typename T>
  static constexpr bool kIsVector = requires(T& list) { list.emplace_back(); };

  template <typename T>
  static absl::Status Read(const std::string& text, T& target) {
    if constexpr (std::same_as<T, bool>) {
      target = true;
    } else if constexpr (std::same_as<T, std::string>) {
      target = text;
    } else if constexpr (std::same_as<T, double>) {
      WK_ASSIGN_OR_RETURN(target, ParseReal(text));
    } else if constexpr (std::integral<T>) {
      constexpr int64_t kMax = sizeof(T) < sizeof(int64_t)
                                   ? static_cast<int64_t>(std::numeric_limits<T>::max())
                                   : std::numeric_limits<int64_t>::max();
      WK_ASSIGN_OR_RETURN(const int64_t number, ParseInteger(text, 0, kMax));
      target = static_cast<T>(number);
    } else if constexpr (kIsVector<T>) {
      return Read(text, target.emplace_back());
    } else {
      return Read(text, target.emplace());
    }
    return absl::OkStatus();
  }

  std::deque<Flag> flags_;
  std::string group_;
  std::string examples_;
};

}  // namespace warpkin::cli
