#include "server/grpc/request_parser.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <grpcpp/support/proto_buffer_reader.h>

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

absl::Status ParseRequest(grpc::ByteBuffer& bytes, Transport::Reserve reserve,
                          google::protobuf::Message& request) {
  WK_RETURN_IF_ERROR(reserve(MemoryToParse(bytes, *request.GetDescriptor())));
  grpc::ProtoBufferReader reader(&bytes);
  if (request.ParseFromZeroCopyStream(&reader)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "a request is malformed, is nested too deeply, or holds text that is not UTF-8");
}

}  // namespace warpkin::server
