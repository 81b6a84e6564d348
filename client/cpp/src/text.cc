#include "client/cpp/src/text.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <string>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "common/utf8.h"

namespace warpkin {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

absl::Status ValidateString(const FieldDescriptor& field, const std::string& text) {
  constexpr size_t kShownBytes = 80;
  if (IsUtf8(text)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("the ", field.name(), " \"",
                                                 absl::CHexEscape(text.substr(0, kShownBytes)),
                                                 "\" is not UTF-8 text"));
}

}  // namespace

absl::Status ValidateText(const Message& message) {
  const auto& type = *message.GetDescriptor();
  const auto& reflection = *message.GetReflection();
  absl::Status status;
  std::string scratch;
  for (int i = 0; i < type.field_count() && status.ok(); ++i) {
    const FieldDescriptor* field = type.field(i);
    const bool is_text = field->type() == FieldDescriptor::TYPE_STRING;
    if (!is_text && field->type() != FieldDescriptor::TYPE_MESSAGE) continue;
    if (field->is_repeated()) {
      for (int j = 0; j < reflection.FieldSize(message, field) && status.ok(); ++j) {
        status = is_text ? ValidateString(*field, reflection.GetRepeatedStringReference(
                                                      message, field, j, &scratch))
                         : ValidateText(reflection.GetRepeatedMessage(message, field, j));
      }
    } else if (reflection.HasField(message, field)) {
      status = is_text
                   ? ValidateString(*field, reflection.GetStringReference(message, field, &scratch))
                   : ValidateText(reflection.GetMessage(message, field));
    }
  }
  return status;
}

}  // namespace warpkin
