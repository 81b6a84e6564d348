#include "server/grpc/request_parser.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/text_format.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include <vector>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"

namespace warpkin::server {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::io::CodedInputStream;

// About what the objects for the fields in `input` take, beyond their bytes. Two bytes on the wire
// can become an object of a hundred. It stops at malformed input, as the parser will.
size_t ObjectBytes(CodedInputStream& input, const Descriptor& type) {
  constexpr size_t kScalarBytes = 16;
  constexpr size_t kStringBytes = 48;
  constexpr size_t kMessageBytes = 128;
  enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };
  size_t bytes = 0;
  while (const uint32_t tag = input.ReadTag()) {
    const uint32_t wire_type = tag % 8;
    uint64_t number = 0;
    bytes += kScalarBytes;
    if (wire_type == kFixed64 && !input.Skip(8)) break;
    if (wire_type == kFixed32 && !input.Skip(4)) break;
    if (wire_type == kVarint && !input.ReadVarint64(&number)) break;
    if (wire_type != kDelimited) continue;
    int size = 0;
    if (!input.ReadVarintSizeAsInt(&size)) break;
    const auto* field = type.FindFieldByNumber(static_cast<int>(tag / 8));
    if (field == nullptr || field->message_type() == nullptr) {
      bytes += kStringBytes;
      if (!input.Skip(size)) break;
      continue;
    }
    const auto [outer_limit, depth_left] = input.IncrementRecursionDepthAndPushLimit(size);
    if (depth_left >= 0) bytes += kMessageBytes + ObjectBytes(input, *field->message_type());
    if (!input.DecrementRecursionDepthAndPopLimit(outer_limit)) break;
  }
  return bytes;
}

size_t MemoryToParse(grpc::ByteBuffer& bytes, const Descriptor& type) {
  constexpr size_t kLeastWorthScanning = size_t{4} << 10;
  if (bytes.Length() < kLeastWorthScanning) return 0;
  grpc::ProtoBufferReader reader(&bytes);
  CodedInputStream input(&reader);
  return 2 * bytes.Length() + ObjectBytes(input, type);
}

}  // namespace

absl::Status RequestParser::Parse(grpc::ByteBuffer& bytes, google::protobuf::Message& request) {
  share_.reset();
  const size_t memory = MemoryToParse(bytes, *request.GetDescriptor());
  WK_ASSIGN_OR_RETURN(MemoryBudget::Share share, call_.Scratch(memory));
  share_.emplace(std::move(share));
  grpc::ProtoBufferReader reader(&bytes);
  if (request.ParseFromZeroCopyStream(&reader)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "a request is malformed, is nested too deeply, or holds text that is not UTF-8");
}

absl::Status RequestParser::RequireSameOptions(const google::protobuf::Message& request) {
  const bool first = !first_fields_;
  if (first) first_fields_.emplace();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  request.GetReflection()->ListFields(request, &fields);
  for (const auto* field : fields) {
    if (field->is_repeated() || field->name() == "commit") continue;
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

}  // namespace warpkin::server
