#pragma once

#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <variant>

namespace warpkin {

// Writes one JSON object straight into a reusable buffer. Keys, except in Entry, are
// the program's own and are not escaped. A value is a string, number, bool, or an optional (absent
// is null), variant or range of these. Doubles keep every bit; NaN is null, infinity "Infinity".
class Json {
 public:
  Json() { Reset(); }

  // Starts a new object.
  Json& Reset() {
    size_ = 0;
    return Raw("{");
  }

  Json& Key(std::string_view key) { return Raw("\"").Raw(key).Raw("\":"); }

  template <typename T>
  Json& Field(std::string_view key, const T& value) {
    return Key(key).Value(value);
  }
  // A field whose key is a user's text.
  template <typename T>
  Json& Entry(std::string_view key, const T& value) {
    String(key);
    buffer_[size_ - 1] = ':';
    return Value(value);
  }

  Json& Object() { return Raw("{"); }
  Json& Object(std::string_view key) { return Key(key).Object(); }
  Json& EndObject() { return Close("},"); }
  Json& Array() { return Raw("["); }
  Json& Array(std::string_view key) { return Key(key).Array(); }
  Json& EndArray() { return Close("],"); }

  template <typename T>
  Json& Value(const T& value) {
    if constexpr (std::same_as<T, bool>) {
      return Raw(value ? "true," : "false,");
    } else if constexpr (std::integral<T>) {
      return Number(value);
    } else if constexpr (std::floating_point<T>) {
      return Real(value);
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      return String(value);
    } else if constexpr (std::ranges::range<T>) {
      Array();
      for (const auto& item : value) Value(item);
      return EndArray();
    } else if constexpr (requires { value.has_value(); }) {
      return value.has_value() ? Value(*value) : Raw("null,");
    } else {
      return std::visit([&](const auto& item) -> Json& { return Value(item); }, value);
    }
  }

  // Closes the object, and gives it with its newline. Valid until Reset.
  std::string_view Finish() {
    Close("}\n");
    return {buffer_.data(), size_};
  }

 private:
  static constexpr size_t kLongestNumber = 32;

  char* Room(size_t bytes) {
    if (size_ + bytes > buffer_.size()) buffer_.resize(2 * (size_ + bytes));
    return buffer_.data() + size_;
  }
  Json& Raw(std::string_view text) {
    std::memcpy(Room(text.size()), text.data(), text.size());
    size_ += text.size();
    return *this;
  }
  // Every value is written with a comma after it, which the closing bracket takes back.
  Json& Close(std::string_view bracket) {
    if (buffer_[size_ - 1] == ',') --size_;
    return Raw(bracket);
  }
  template <typename T>
  Json& Number(T number) {
    char* start = Room(kLongestNumber);
    size_ += static_cast<size_t>(std::to_chars(start, start + kLongestNumber, number).ptr - start);
    return Raw(",");
  }
  Json& Real(double number);
  Json& String(std::string_view text);

  std::string buffer_;
  size_t size_ = 0;
};

}  // namespace warpkin
