#include "server/api/exchange.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/text_format.h>

#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "proto/transport.h"

namespace warpkin::server {

namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Checks the text fields called `collection` or `..._collection`, here and in the options.
absl::Status RequireOpenCollections(const Call& call, const Message& message) {
  const auto& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->is_repeated()) continue;
    if (field->message_type() != nullptr) {
      WK_RETURN_IF_ERROR(RequireOpenCollections(call, reflection.GetMessage(message, field)));
    } else if (field->type() == FieldDescriptor::TYPE_STRING &&
               absl::EndsWith(field->name(), "collection")) {
      WK_RETURN_IF_ERROR(call.scope().Require(reflection.GetString(message, field)));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<bool> Exchange::Read(Message& request) {
  const auto reserve = [this](size_t bytes) {
    request_share_.reset();
    WK_ASSIGN_OR_RETURN(db::MemoryBudget::Share share, call_.Scratch(bytes));
    request_share_.emplace(std::move(share));
    return absl::OkStatus();
  };
  WK_ASSIGN_OR_RETURN(const bool read, transport_.Read(request, reserve));
  if (read && call_.scope().limited()) WK_RETURN_IF_ERROR(RequireOpenCollections(call_, request));
  return read;
}

absl::Status Exchange::RequireSameOptions(const Message& request) {
  const bool first = !first_fields_;
  if (first) first_fields_.emplace();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  request.GetReflection()->ListFields(request, &fields);
  for (const auto* field : fields) {
    const bool content = field->is_repeated() || field->type() == FieldDescriptor::TYPE_BYTES;
    if (content || field->name() == "commit") continue;
    std::string text;
    google::protobuf::TextFormat::PrintFieldValueToString(request, field, -1, &text);
    std::string& given = (*first_fields_)[field->number()];
    if (first) {
      given = std::move(text);
    } else if (text != given) {
      return absl::InvalidArgumentError(absl::StrCat(
          "`", field->name(), "` differs from the stream's first message, which holds for all"));
    }
  }
  return absl::OkStatus();
}

absl::Status Exchange::Write(const Message& response, bool last) {
  if (response.ByteSizeLong() > transport::kMaxReplyBytes) return ReplyTooLarge();
  return transport_.Write(response, last);
}

}  // namespace warpkin::server
