#include "server/api/methods.h"

#include <gmock/gmock.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <gtest/gtest.h>

#include <set>
#include <string>

namespace warpkin::server {
namespace {

TEST(Methods, AgreeWithTheServicesDescriptor) {
  const auto* service =
      google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(kServiceName);
  ASSERT_NE(service, nullptr);
  std::set<std::string> names;
  for (const Method& method : Methods()) {
    SCOPED_TRACE(method.name);
    EXPECT_TRUE(names.insert(method.name).second);
    const auto* declared = service->FindMethodByName(method.name);
    ASSERT_NE(declared, nullptr);
    EXPECT_EQ(method.request->GetDescriptor(), declared->input_type());
    EXPECT_EQ(method.response->GetDescriptor(), declared->output_type());
    EXPECT_EQ(method.streams_requests, declared->client_streaming());
    EXPECT_EQ(method.streams_responses, declared->server_streaming());
  }
  for (int i = 0; i < service->method_count(); ++i) {
    EXPECT_THAT(names, testing::Contains(std::string(service->method(i)->name())));
  }
}

}  // namespace
}  // namespace warpkin::server
