#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/json_string.h"
#include "server/http/json.h"

namespace warpkin::server::http {
namespace {

using Field = google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

constexpr int kSingular = -1;

void AppendMessage(const Message& message, std::string& out);

void AppendDouble(double value, std::string& out) {
  if (std::isnan(value)) {
    out += R"("NaN")";
  } else if (std::isinf(value)) {
    out += value > 0 ? R"("Infinity")" : R"("-Infinity")";
  } else if (value == 0 && std::signbit(value)) {
    out += "-0.0";  // Many readers take -0 for an integer, and lose its sign.
  } else {
    std::array<char, 32> text{};
    out.append(text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr);
  }
}

// Appends a singular field's value, or the one at `index` of a repeated field.
void AppendValue(const Message& message, const Field* field, int index, std::string& out) {
  const Reflection& reflection = *message.GetReflection();
  const auto get = [&](auto singular, auto repeated) {
    return index == kSingular ? (reflection.*singular)(message, field)
                              : (reflection.*repeated)(message, field, index);
  };
  using R = Reflection;
  switch (field->cpp_type()) {
    case Field::CPPTYPE_DOUBLE:
      return AppendDouble(get(&R::GetDouble, &R::GetRepeatedDouble), out);
    case Field::CPPTYPE_FLOAT:
      return AppendDouble(get(&R::GetFloat, &R::GetRepeatedFloat), out);
    case Field::CPPTYPE_INT32:
      return absl::StrAppend(&out, get(&R::GetInt32, &R::GetRepeatedInt32));
    case Field::CPPTYPE_UINT32:
      return absl::StrAppend(&out, get(&R::GetUInt32, &R::GetRepeatedUInt32));
    case Field::CPPTYPE_INT64:
      return absl::StrAppend(&out, "\"", get(&R::GetInt64, &R::GetRepeatedInt64), "\"");
    case Field::CPPTYPE_UINT64:
      return absl::StrAppend(&out, "\"", get(&R::GetUInt64, &R::GetRepeatedUInt64), "\"");
    case Field::CPPTYPE_BOOL:
      return absl::StrAppend(&out, get(&R::GetBool, &R::GetRepeatedBool) ? "true" : "false");
    case Field::CPPTYPE_ENUM:
      return absl::StrAppend(&out, "\"", get(&R::GetEnum, &R::GetRepeatedEnum)->name(), "\"");
    case Field::CPPTYPE_STRING: {
      const std::string text = get(&R::GetString, &R::GetRepeatedString);
      out += JsonString(field->type() == Field::TYPE_BYTES ? absl::Base64Escape(text) : text);
      return;
    }
    case Field::CPPTYPE_MESSAGE:
      return AppendMessage(index == kSingular
                               ? reflection.GetMessage(message, field)
                               : reflection.GetRepeatedMessage(message, field, index),
                           out);
  }
}

// The keys of the API's maps are all texts. They are sorted, so equal messages read the same.
void AppendMap(const Message& message, const Field* field, std::string& out) {
  std::vector<std::string> entries(message.GetReflection()->FieldSize(message, field));
  int index = 0;
  for (std::string& text : entries) {
    const Message& entry = message.GetReflection()->GetRepeatedMessage(message, field, index++);
    AppendValue(entry, field->message_type()->map_key(), kSingular, text);
    text += ':';
    AppendValue(entry, field->message_type()->map_value(), kSingular, text);
  }
  std::ranges::sort(entries);
  absl::StrAppend(&out, "{", absl::StrJoin(entries, ","), "}");
}

void AppendList(const Message& message, const Field* field, std::string& out) {
  const int size = message.GetReflection()->FieldSize(message, field);
  out += '[';
  for (int i = 0; i < size; ++i) {
    if (i > 0) out += ',';
    AppendValue(message, field, i, out);
  }
  out += ']';
}

void AppendMessage(const Message& message, std::string& out) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  out += '{';
  for (int i = 0; i < type.field_count(); ++i) {
    const Field* field = type.field(i);
    if (field->has_presence() && !message.GetReflection()->HasField(message, field)) continue;
    absl::StrAppend(&out, out.back() == '{' ? "\"" : ",\"", field->name(), "\":");
    if (field->is_map()) {
      AppendMap(message, field, out);
    } else if (field->is_repeated()) {
      AppendList(message, field, out);
    } else {
      AppendValue(message, field, kSingular, out);
    }
  }
  out += '}';
}

}  // namespace

std::string ToJson(const Message& message) {
  std::string out;
  AppendMessage(message, out);
  return out;
}

}  // namespace warpkin::server::http
