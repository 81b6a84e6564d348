#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/series/validate.h"
#include "server/http/json.h"

namespace warpkin::server::http {
namespace {

using Field = google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using R = google::protobuf::Reflection;

constexpr int kMaxDepth = 100;  // As in Protobuf's binary parser.

// The names of a message's fields or of an enum's values.
template <class Type, class Member>
std::string NamesIn(const Type& type, int count, const Member* (Type::*member)(int) const) {
  std::string names;
  for (int i = 0; i < count; ++i) {
    absl::StrAppend(&names, i > 0 ? ", " : "", (type.*member)(i)->name());
  }
  return count == 0 ? "none" : names;
}

// What one value of the field looks like.
std::string FormOf(const Field& field) {
  if (field.message_type() != nullptr) return "an object";
  if (const auto* type = field.enum_type()) {
    return "one of " +
           NamesIn(*type, type->value_count(), &google::protobuf::EnumDescriptor::value);
  }
  if (field.type() == Field::TYPE_BYTES) return "a string in Base64";
  if (field.type() == Field::TYPE_STRING) return "a string";
  if (field.type() == Field::TYPE_BOOL) return "true or false";
  if (field.type() == Field::TYPE_DOUBLE) return R"(a number, or "NaN" for a gap)";
  return absl::StrCat("a number of type ", field.type_name());
}

// Fills a message as the parser meets the parts of a text. Each handler returns whether to go on.
class MessageBuilder final : public nlohmann::json::json_sax_t {
 public:
  explicit MessageBuilder(Message& root) : root_(root) {}

  const std::string& fault() const { return fault_; }

  bool null() override { return (!open_.empty() && top().kind == Kind::kMessage) || Mismatch(); }

  bool boolean(bool value) override {
    if (!Expects(Field::CPPTYPE_BOOL)) return Mismatch();
    return Put(&R::SetBool, &R::AddBool, value);
  }

  // This one gets the integers that have a minus sign.
  bool number_integer(int64_t value) override {
    return Number(value == 0 ? -0.0 : static_cast<double>(value), std::to_string(value));
  }

  bool number_unsigned(uint64_t value) override {
    return Number(static_cast<double>(value), std::to_string(value));
  }

  bool number_float(double value, const std::string& text) override {
    constexpr double kMostExact = 0x1p53;
    const bool whole = value == std::trunc(value) && std::abs(value) < kMostExact;
    return whole ? Number(value, std::to_string(std::llround(value))) : Number(value, text);
  }

  bool string(std::string& text) override {
    if (Expects(Field::CPPTYPE_ENUM)) {
      const auto* value = top().field->enum_type()->FindValueByName(text);
      return value != nullptr ? Put(&R::SetEnum, &R::AddEnum, value) : Mismatch();
    }
    if (!Expects(Field::CPPTYPE_STRING)) return NumberIn(text);
    if (top().field->type() == Field::TYPE_BYTES) {
      const std::string coded = std::move(text);
      const bool decoded =
          absl::Base64Unescape(coded, &text) || absl::WebSafeBase64Unescape(coded, &text);
      if (!decoded) return Mismatch();
    }
    const Level& level = top();
    const R& reflection = *level.message->GetReflection();
    if (level.kind == Kind::kList) {
      reflection.AddString(level.message, level.field, std::move(text));
    } else {
      reflection.SetString(level.message, level.field, std::move(text));
    }
    return true;
  }

  bool binary(binary_t& /*value*/) override { return Mismatch(); }

  bool start_object(size_t /*elements*/) override {
    if (open_.empty()) return Enter(&root_);
    Message* message = top().message;
    const Field* field = top().field;
    if (field->is_map()) {
      open_.push_back({.kind = Kind::kMap});
      return true;
    }
    if (!Expects(Field::CPPTYPE_MESSAGE)) return Mismatch();
    const R& reflection = *message->GetReflection();
    return Enter(field->is_repeated() ? reflection.AddMessage(message, field)
                                      : reflection.MutableMessage(message, field));
  }

  bool key(std::string& name) override {
    Level& level = top();
    if (level.kind == Kind::kMap) return AddEntry(name);
    const google::protobuf::Descriptor& type = *level.message->GetDescriptor();
    level.field = type.FindFieldByName(name);
    if (level.field == nullptr) level.field = type.FindFieldByCamelcaseName(name);
    if (level.field == nullptr) {
      return Fail(
          absl::StrCat("has no field ", core::Quoted(name), "; its fields are ",
                       NamesIn(type, type.field_count(), &google::protobuf::Descriptor::field)));
    }
    if (std::ranges::count(level.given, level.field) > 0) return Fail("is given twice");
    level.given.push_back(level.field);
    const auto* choice = level.field->containing_oneof();
    const R& reflection = *level.message->GetReflection();
    level.rival =
        choice == nullptr ? nullptr : reflection.GetOneofFieldDescriptor(*level.message, choice);
    return true;
  }

  bool end_object() override {
    if (top().kind == Kind::kMessage) --depth_;
    open_.pop_back();
    return true;
  }

  bool start_array(size_t /*elements*/) override {
    if (open_.empty() || !AwaitsContainer() || top().field->is_map()) return Mismatch();
    open_.push_back({Kind::kList, top().message, top().field});
    return true;
  }

  bool end_array() override { return end_object(); }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    constexpr size_t kMostQuoted = 2'048;
    const std::string text(std::string_view(error.what()).substr(0, kMostQuoted));
    fault_ = "the request is not one JSON object: " + text.substr(text.find(' ') + 1);
    return false;
  }

 private:
  enum class Kind : uint8_t { kMessage, kList, kMap };

  // An object or array that has begun. The next value goes into `field` of `message`.
  struct Level {
    Kind kind;
    Message* message = nullptr;
    const Field* field = nullptr;
    const Field* rival = nullptr;  // Set in the same oneof, so that `field` can only be null.
    std::vector<const Field*> given;
  };

  Level& top() { return open_.back(); }

  bool AwaitsContainer() { return top().kind == Kind::kMessage && top().field->is_repeated(); }

  bool Expects(Field::CppType type) {
    if (open_.empty() || top().rival != nullptr) return false;
    return top().field->cpp_type() == type && !AwaitsContainer();
  }

  bool Enter(Message* message) {
    if (depth_++ > kMaxDepth) {
      fault_ = absl::StrCat("the request is nested more than ", kMaxDepth, " deep");
      return false;
    }
    open_.push_back({Kind::kMessage, message});
    return true;
  }

  bool AddEntry(const std::string& name) {
    const Level& owner = open_[open_.size() - 2];
    Message* entry = owner.message->GetReflection()->AddMessage(owner.message, owner.field);
    entry->GetReflection()->SetString(entry, entry->GetDescriptor()->map_key(), name);
    top() = {Kind::kMap, entry, entry->GetDescriptor()->map_value()};
    return true;
  }

  template <class Value>
  using Setter = void (R::*)(Message*, const Field*, Value) const;

  template <class Value>
  bool Put(Setter<Value> set, Setter<Value> add, Value value) {
    const Level& level = top();
    const Setter<Value> put = level.kind == Kind::kList ? add : set;
    (level.message->GetReflection()->*put)(level.message, level.field, value);
    return true;
  }

  template <class Value>
  bool Parse(Setter<Value> set, Setter<Value> add, const std::string& text) {
    Value value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size()) return Mismatch();
    return Put(set, add, value);
  }

  bool Number(double value, const std::string& text) {
    if (Expects(Field::CPPTYPE_DOUBLE)) return Put(&R::SetDouble, &R::AddDouble, value);
    return NumberIn(text);
  }

  bool NumberIn(const std::string& text) {
    if (Expects(Field::CPPTYPE_DOUBLE)) return Parse(&R::SetDouble, &R::AddDouble, text);
    if (Expects(Field::CPPTYPE_FLOAT)) return Parse(&R::SetFloat, &R::AddFloat, text);
    if (Expects(Field::CPPTYPE_INT32)) return Parse(&R::SetInt32, &R::AddInt32, text);
    if (Expects(Field::CPPTYPE_INT64)) return Parse(&R::SetInt64, &R::AddInt64, text);
    if (Expects(Field::CPPTYPE_UINT32)) return Parse(&R::SetUInt32, &R::AddUInt32, text);
    if (Expects(Field::CPPTYPE_UINT64)) return Parse(&R::SetUInt64, &R::AddUInt64, text);
    if (Expects(Field::CPPTYPE_ENUM)) return Parse(&R::SetEnumValue, &R::AddEnumValue, text);
    return Mismatch();
  }

  bool Mismatch() {
    if (open_.empty() || top().field->is_map()) return Fail("must be an object");
    if (const Field* rival = top().rival)
      return Fail(absl::StrCat("cannot go with `", rival->name(), "`"));
    return Fail(AwaitsContainer() ? "must be a list" : "must be " + FormOf(*top().field));
  }

  // Names the place, such as `series[2].values[0]`.
  bool Fail(const std::string& fault) {
    std::string path;
    for (const Level& level : open_) {
      if (level.field == nullptr) continue;
      const R& reflection = *level.message->GetReflection();
      if (level.kind == Kind::kList) {
        const int begun = reflection.FieldSize(*level.message, level.field);
        absl::StrAppend(&path, "[", &level == &top() ? begun : begun - 1, "]");
      } else if (level.kind == Kind::kMap) {
        const Field* name = level.message->GetDescriptor()->map_key();
        absl::StrAppend(&path, "[", core::Quoted(reflection.GetString(*level.message, name)), "]");
      } else {
        absl::StrAppend(&path, path.empty() ? "" : ".", level.field->name());
      }
    }
    fault_ = path.empty() ? "the request " + fault : absl::StrCat("`", path, "` ", fault);
    return false;
  }

  Message& root_;
  std::vector<Level> open_;
  int depth_ = 0;
  std::string fault_;
};

// The parser's errors quote all since the last string or number, with eight bytes for each control
// character.
bool HasEndlessBlanks(std::string_view text) {
  constexpr size_t kMostBlanks = 65'536;
  if (text.size() <= kMostBlanks) return false;
  size_t blanks = 0;
  for (const char c : text) {
    if (c == '"' || absl::ascii_isdigit(c)) blanks = 0;
    if (absl::ascii_iscntrl(c) && ++blanks > kMostBlanks) return true;
  }
  return false;
}

}  // namespace

size_t MemoryToParse(std::string_view text) {
  constexpr size_t kLeastWorthScanning = size_t{8} << 10;
  constexpr size_t kScalarBytes = 16;
  constexpr size_t kQuoteBytes = 24;
  constexpr size_t kMessageBytes = 128;
  if (text.size() < kLeastWorthScanning) return 0;
  const auto count = [text](char mark) -> size_t { return std::ranges::count(text, mark); };
  return 2 * text.size() + kScalarBytes * count(',') + kQuoteBytes * count('"') +
         kMessageBytes * count('{');
}

absl::Status ParseJson(std::string_view text, Message& message) {
  if (HasEndlessBlanks(text)) {
    return absl::InvalidArgumentError("the request has over 65,536 line ends or tabs in a row");
  }
  message.Clear();
  MessageBuilder builder(message);
  if (nlohmann::json::sax_parse(text, &builder)) return absl::OkStatus();
  return absl::InvalidArgumentError(builder.fault());
}

}  // namespace warpkin::server::http
