// Calls the server as a stock gRPC client would, by method name and bytes.
#include <google/protobuf/descriptor.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <functional>
#include <set>

#include "tests/server/fixture.h"
#include "warpkin/v1/warpkin.pb.h"

namespace warpkin {
namespace {

using grpc::StatusCode;

class GrpcTest : public ServerTest {
 protected:
  struct Reply {
    StatusCode code;
    std::string bytes;
  };

  Reply Send(const std::string& path, const std::string& bytes = "", const std::string& key = "") {
    return SendAll(path, {bytes}, key);
  }

  // Sends messages to a method of any shape. `on_reply` returns whether the call should go on.
  Reply SendAll(const std::string& path, const std::vector<std::string>& messages,
                const std::string& key = "",
                const std::function<bool(const std::string&)>& on_reply = {}) {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    grpc::GenericStub stub(
        grpc::CreateCustomChannel(address(), grpc::InsecureChannelCredentials(), arguments));
    grpc::ClientContext context;
    if (!key.empty()) context.AddMetadata("authorization", "Bearer " + key);
    grpc::CompletionQueue queue;
    const auto done = [&queue] {
      void* tag = nullptr;
      bool ok = false;
      return queue.Next(&tag, &ok) && ok;
    };
    const auto call = stub.PrepareCall(&context, path, &queue);
    call->StartCall(this);
    done();
    for (const std::string& bytes : messages) {
      const grpc::Slice request(bytes);
      call->Write(grpc::ByteBuffer(&request, 1), this);
      done();
    }
    call->WritesDone(this);
    done();
    grpc::Slice last;
    for (grpc::ByteBuffer response; call->Read(&response, this), done();) {
      EXPECT_TRUE(response.DumpToSingleSlice(&last).ok());
      if (on_reply && !on_reply({last.begin(), last.end()})) context.TryCancel();
    }
    grpc::Status status;
    call->Finish(&status, this);
    done();
    return {status.error_code(), {last.begin(), last.end()}};
  }

  static std::vector<std::string> Methods() {
    const auto* service =
        google::protobuf::DescriptorPool::generated_pool()->FindServiceByName("warpkin.v1.Warpkin");
    std::vector<std::string> names;
    for (int i = 0; i < service->method_count(); ++i)
      names.emplace_back(service->method(i)->name());
    return names;
  }

  static std::string PathOf(const std::string& method) { return "/warpkin.v1.Warpkin/" + method; }

  void RestartWithKeys() {
    config.api_key = "full-key";
    config.read_key = "read-key";
    Restart();
  }
};

// Writes a self-signed certificate for 127.0.0.1 and its key into one file.
void WriteCertificate(const std::string& path) {
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(X509_new(), X509_free);
  X509* const raw = certificate.get();
  X509_set_version(raw, 2);
  X509_gmtime_adj(X509_getm_notBefore(raw), -3'600);
  X509_gmtime_adj(X509_getm_notAfter(raw), 3'600);
  X509_set_pubkey(raw, key.get());
  X509_NAME_add_entry_by_txt(X509_get_subject_name(raw), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>("test"), -1, -1, 0);
  X509_set_issuer_name(raw, X509_get_subject_name(raw));
  X509_EXTENSION* names =
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, "IP:127.0.0.1");
  X509_add_ext(raw, names, -1);
  X509_EXTENSION_free(names);
  X509_sign(raw, key.get(), EVP_sha256());
  const std::unique_ptr<BIO, decltype(&BIO_free)> file(BIO_new_file(path.c_str(), "w"), BIO_free);
  PEM_write_bio_X509(file.get(), raw);
  PEM_write_bio_PrivateKey(file.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr);
}

TEST_F(GrpcTest, EveryMethodPassesTheGuard) {
  // A new method is closed to the read-only key until it is listed here.
  const std::set<std::string> reading = {
      "GetStatus",  "ListMeasures",    "ListCollections", "GetCollection", "GetSeries",
      "ListSeries", "Search",          "SearchBatch",     "Distance",      "DistanceMatrix",
      "Prepare",    "BuildGraph",      "Classify",        "Evaluate",      "Tune",
      "SweepSnn",   "CompareMeasures", "ReadRecording",   "Find",          "DistanceProfile",
      "Watch",      "Cluster",         "Outline",         "FindMotifs",    "FindAnomalies"};
  RestartWithKeys();
  ASSERT_GT(Methods().size(), reading.size());
  for (const std::string& method : Methods()) {
    SCOPED_TRACE(method);
    const auto code = [&](const std::string& key) { return Send(PathOf(method), "", key).code; };
    const auto let_in = testing::AnyOf(StatusCode::OK, StatusCode::INVALID_ARGUMENT);
    EXPECT_EQ(code(""), StatusCode::UNAUTHENTICATED);
    EXPECT_EQ(code("full-ke"), StatusCode::UNAUTHENTICATED);
    EXPECT_THAT(code("full-key"), let_in);
    EXPECT_EQ(code("read-key"),
              reading.contains(method) ? code("full-key") : StatusCode::PERMISSION_DENIED);
  }
}

TEST_F(GrpcTest, TheReadOnlyKeyTunesButCannotApply) {
  RestartWithKeys();
  Store(Walks(4, 8));
  const Client reader = Connect({.api_key = "read-key"});
  EXPECT_TRUE(reader.GetStatus()->read_only);
  EXPECT_OK(reader.Tune("c"));
  EXPECT_REFUSED(reader.Tune("c", {.apply = true}), kPermissionDenied, "full key");
}

TEST_F(GrpcTest, NothingIsServedWhileLoading) {
  const std::string health = "/grpc.health.v1.Health/Check";
  Restart(false);
  EXPECT_EQ(Send(health).bytes, "\x08\x02");  // NOT_SERVING
  for (const std::string& method : Methods()) {
    EXPECT_EQ(Send(PathOf(method)).code, StatusCode::UNAVAILABLE) << method;
  }
  ASSERT_OK(server().Load());
  EXPECT_EQ(Send(health).bytes, "\x08\x01");  // SERVING
  EXPECT_EQ(Send(health, "\x0a\x12warpkin.v1.Warpkin").bytes, "\x08\x01");
  EXPECT_EQ(Send(health, "\x0a\x01x").code, StatusCode::NOT_FOUND);
}

TEST_F(GrpcTest, AHealthWatchSeesTheLoadEnd) {
  Restart(false);
  std::vector<std::string> seen;
  SendAll("/grpc.health.v1.Health/Watch", {""}, "", [&](const std::string& reply) {
    seen.push_back(reply);
    return seen.size() == 1 && server().Load().ok();
  });
  EXPECT_THAT(seen, testing::ElementsAre("\x08\x02", "\x08\x01"));
}

TEST_F(GrpcTest, NoPartOfAStreamIsIgnored) {
  const auto write = [](const char* collection, const char* id, bool commit) {
    v1::WriteSeriesRequest request;
    request.set_collection(collection);
    request.mutable_options()->set_create(true);
    request.add_series()->set_id(id);
    request.mutable_series(0)->add_values(1);
    request.set_commit(commit);
    return request.SerializeAsString();
  };
  const auto code = [&](const char* method, const std::vector<std::string>& messages) {
    return SendAll(PathOf(method), messages).code;
  };
  constexpr StatusCode kInvalid = StatusCode::INVALID_ARGUMENT;
  EXPECT_EQ(code("WriteSeries", {write("c", "a", true), write("c", "b", true)}), kInvalid);
  EXPECT_EQ(code("WriteSeries", {write("c", "a", false), write("d", "b", true)}), kInvalid);
  EXPECT_EQ(client().GetStatus()->collection_count, 0);
  EXPECT_EQ(code("WriteSeries", {write("c", "a", false), write("c", "b", true)}), StatusCode::OK);

  v1::SearchBatchRequest search;
  search.set_collection("c");
  const std::string first = search.SerializeAsString();
  EXPECT_EQ(code("SearchBatch", {first, first, ""}), StatusCode::OK);
  search.mutable_options()->set_k(2);
  EXPECT_EQ(code("SearchBatch", {first, search.SerializeAsString()}), kInvalid);

  ASSERT_OK(client().CreateCollection("r", {}, CollectionKind::kRecordings));
  v1::FindRequest find;
  find.set_collection("r");
  find.add_patterns()->add_values(1);
  EXPECT_EQ(code("Find", {find.SerializeAsString()}), StatusCode::OK);
  find.mutable_patterns(0)->set_length(1);
  EXPECT_EQ(code("Find", {find.SerializeAsString()}), kInvalid);
}

TEST_F(GrpcTest, ReflectionListsTheService) {
  const std::string list_services = "\x3a\x01*";
  EXPECT_THAT(
      Send("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", list_services).bytes,
      testing::AllOf(testing::HasSubstr("warpkin.v1.Warpkin"),
                     testing::HasSubstr("grpc.health.v1.Health")));
}

TEST_F(GrpcTest, MalformedAndOversizedMessagesAreRefused) {
  for (const std::string& method : Methods()) {
    SCOPED_TRACE(method);
    EXPECT_EQ(Send(PathOf(method), "\x0a\x05x").code, StatusCode::INVALID_ARGUMENT);
  }
  EXPECT_EQ(Send(PathOf("Search"), std::string(17 << 20, 'x')).code,
            StatusCode::RESOURCE_EXHAUSTED);
}

TEST_F(GrpcTest, AMessageThatWouldSwellInMemoryIsRefusedUnparsed) {
  config.memory_budget = 64 << 20;
  Restart();
  std::string empty_queries;
  for (int i = 0; i < 1'000'000; ++i) empty_queries.append("\x1a\x00", 2);
  EXPECT_EQ(Send(PathOf("SearchBatch"), empty_queries).code, StatusCode::RESOURCE_EXHAUSTED);
}

TEST_F(GrpcTest, AWriteWithoutCommitWritesNothing) {
  v1::WriteSeriesRequest request;
  request.set_collection("c");
  request.mutable_options()->set_create(true);
  EXPECT_EQ(Send(PathOf("WriteSeries"), request.SerializeAsString()).code,
            StatusCode::INVALID_ARGUMENT);
  EXPECT_EQ(client().GetStatus()->collection_count, 0);
}

TEST_F(GrpcTest, AUnarySearchRefusesAnAnswerThatStockClientsCouldNotTake) {
  std::vector<Series> series = Walks(20'000, 1);
  for (Series& one : series) one.label.assign(250, 'l');
  Store(series);
  v1::SearchRequest request;
  request.set_collection("c");
  request.mutable_query()->add_values(0);
  request.mutable_options()->set_k(20'000);
  EXPECT_EQ(Send(PathOf("Search"), request.SerializeAsString()).code, StatusCode::OUT_OF_RANGE);
}

TEST_F(GrpcTest, TlsServesOnlyClientsThatTrustIt) {
  config.tls_cert_file = config.tls_key_file = folder() / "server.pem";
  WriteCertificate(config.tls_cert_file);
  WriteCertificate(folder() / "other.pem");
  RestartWithKeys();
  EXPECT_OK(client().GetStatus());
  EXPECT_REFUSED(Connect().GetStatus(), kUnavailable, address());
  EXPECT_REFUSED(Connect({.tls_ca_file = folder() / "other.pem"}).GetStatus(), kUnavailable,
                 address());
}

}  // namespace
}  // namespace warpkin
