#include "tests/server/cluster/test_cluster.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/text_format.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/sync_stream.h>

#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "proto/transport.h"
#include "warpkin/v1/warpkin.pb.h"

namespace warpkin {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

void ExpectAddsUp(const v1::Report& report) {
  uint64_t counted = report.completed();
  for (const v1::Report::Stage& stage : report.stages()) counted += stage.pruned();
  EXPECT_EQ(counted, report.candidates());
}

// Clears what may differ between one server and shards.
void KeepComparable(Message& message, bool candidates) {
  const auto& reflection = *message.GetReflection();
  const std::string type(message.GetDescriptor()->name());
  if (type == "Report") ExpectAddsUp(static_cast<const v1::Report&>(message));
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const auto& name = field->name();
    const bool counted = candidates && (name == "candidates" || name == "cells_full");
    const bool of_work = name == "seconds" || name == "progress" || name == "memory_bytes" ||
                         name == "cell_share" || name == "expired_point_count" ||
                         name == "graphs" || name == "totals" || name == "query_count";
    if (of_work || (type.starts_with("Report") && !counted)) {
      reflection.ClearField(&message, field);
    } else if (field->message_type() != nullptr && !field->is_repeated()) {
      KeepComparable(*reflection.MutableMessage(&message, field), candidates);
    } else if (field->message_type() != nullptr && !field->is_map()) {
      for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
        KeepComparable(*reflection.MutableRepeatedMessage(&message, field, i), candidates);
      }
    }
  }
}

std::string Comparable(const Replies& replies, bool candidates) {
  std::string all = absl::StatusCodeToString(replies.status.code());
  for (const std::unique_ptr<Message>& message : replies.messages) {
    KeepComparable(*message, candidates);
    std::string text;
    if (message->ByteSizeLong() < 100'000) {
      google::protobuf::TextFormat::PrintToString(*message, &text);
    } else {
      text = absl::StrCat("hash ", std::hash<std::string>()(message->SerializeAsString()), "\n");
    }
    all += text;
  }
  return all;
}

}  // namespace

Replies CallMethod(const std::string& address, const std::string& method, const std::string& text,
                   const std::string& key) {
  const auto* declared =
      google::protobuf::DescriptorPool::generated_pool()->FindMethodByName(method);
  if (declared == nullptr) throw std::invalid_argument("there is no method " + method);
  const auto make = [](const google::protobuf::Descriptor* type) {
    return std::unique_ptr<Message>(
        google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
  };
  const std::unique_ptr<Message> request = make(declared->input_type());
  if (!google::protobuf::TextFormat::ParseFromString(text, request.get())) {
    throw std::invalid_argument("cannot parse " + text);
  }
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto channel =
      grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
  const std::string path =
      absl::StrCat("/", declared->service()->full_name(), "/", declared->name());
  grpc::ClientContext context;
  if (!key.empty())
    context.AddMetadata(transport::kKeyHeader, std::string(transport::kKeyPrefix) + key);
  const std::unique_ptr<grpc::ClientReaderWriter<Message, Message>> stream(
      grpc::internal::ClientReaderWriterFactory<Message, Message>::Create(
          channel.get(), {path.c_str(), grpc::internal::RpcMethod::BIDI_STREAMING}, &context));
  stream->WriteLast(*request, {});
  Replies replies;
  for (auto reply = make(declared->output_type()); stream->Read(reply.get());
       reply = make(declared->output_type())) {
    replies.messages.push_back(std::move(reply));
  }
  const grpc::Status status = stream->Finish();
  replies.status = {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
  return replies;
}

void ClusterTest::AddNode(const std::string& shard) {
  LocalServer& node = nodes_.emplace_back();
  node.config.store = database_.url();
  node.config.shard = shard;
  node.config.threads = 1;
  node.config.api_key = one_.config.api_key;
  node.config.max_calls = one_.config.max_calls;
  node.Restart();
}

void ClusterTest::AddSet(int count) {
  for (int index = 0; index < count; ++index) AddNode(absl::StrCat(index, "/", count));
}

void ClusterTest::Change(const std::function<absl::Status(const Client&)>& write) {
  ASSERT_OK(write(one_.client()));
  ASSERT_OK(write(nodes_[random_() % nodes_.size()].client()));
}

absl::Status ClusterTest::ExpectSame(const std::string& method, const std::string& text) {
  const std::string name = "warpkin.v1.Warpkin." + method;
  const bool on_graph = method == "BuildGraph" || method == "Cluster";
  const bool candidates = text.find("snn") == std::string::npos && !on_graph;
  const Replies expected = CallMethod(one_.address(), name, text);
  const Replies got = CallMethod(nodes_[turn_++ % nodes_.size()].address(), name, text);
  EXPECT_EQ(Comparable(got, candidates), Comparable(expected, candidates))
      << method << " " << text.substr(0, 1'000) << "\n"
      << got.status << "\n"
      << expected.status;
  return expected.status;
}

}  // namespace warpkin
