#include "client/cpp/src/connection.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "absl/strings/str_cat.h"
#include "proto/grpc_lifetime.h"
#include "proto/transport.h"

namespace warpkin {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kLookUpTimeout = std::chrono::minutes(1);
constexpr milliseconds kWorkTimeout = std::chrono::hours(24);
constexpr milliseconds kReconnectWait{50};
constexpr milliseconds kRest{500};
constexpr milliseconds kLongestTimeout = std::chrono::years(10);  // Keeps deadlines from overflow.

grpc::ChannelArguments ArgumentsFor(const transport::Address& address) {
  grpc::ChannelArguments arguments;
  // A proxy from the environment cannot reach this machine's loopback.
  if (address.IsLoopback()) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Retries would keep a copy of everything that a stream sends.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  // A new client must not inherit another's wait before reconnecting.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1'000);
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 5'000);  // In fact the time to connect.
  // Pings notice a server that vanished in the middle of a long call.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 10'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  return arguments;
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> CredentialsFor(
    const ClientOptions& options, const transport::Address& address) {
  if (!options.tls_ca_file.empty()) {
    absl::StatusOr<std::string> roots = transport::ReadFile(options.tls_ca_file);
    if (!roots.ok()) return roots.status();
    return grpc::SslCredentials({.pem_root_certs = *std::move(roots)});
  }
  if (options.tls) return grpc::SslCredentials({});
  if (!options.api_key.empty() && !address.IsLoopback() && !options.allow_plaintext_key) {
    return absl::FailedPreconditionError(
        absl::StrCat("the key would travel to ", options.address,
                     " in clear text; use TLS, or allow a plaintext key explicitly"));
  }
  return grpc::InsecureChannelCredentials();
}

}  // namespace

absl::StatusOr<Connection> Connection::Open(const ClientOptions& options) {
  const absl::StatusOr<transport::Address> address = transport::Address::Parse(options.address);
  if (!address.ok()) return address.status();
  if (absl::Status key = transport::ValidateKey(options.api_key); !key.ok()) return key;
  transport::KeepGrpcStarted();
  const auto credentials = CredentialsFor(options, *address);
  if (!credentials.ok()) return credentials.status();

  Connection connection;
  connection.channel_ =
      grpc::CreateCustomChannel("dns:///" + options.address, *credentials, ArgumentsFor(*address));
  connection.stub_ = v1::Warpkin::NewStub(connection.channel_);
  connection.address_ = options.address;
  if (!options.api_key.empty()) {
    connection.authorization_ = std::string(transport::kKeyPrefix) + options.api_key;
  }
  connection.timeout_ = options.timeout;
  return connection;
}

Connection Connection::WithTimeout(milliseconds timeout) const {
  Connection copy = *this;
  copy.timeout_ = timeout;
  return copy;
}

// Only while somebody waits on it does a channel reconnect, or see that its server has left.
void Connection::Refresh() const {
  const auto now = std::chrono::system_clock::now();
  const bool rested = now - last_used_->exchange(now) > kRest;
  const grpc_connectivity_state state = channel_->GetState(false);
  if (state == GRPC_CHANNEL_TRANSIENT_FAILURE) {
    channel_->WaitForConnected(now + kReconnectWait);
  } else if (state == GRPC_CHANNEL_READY && rested) {
    channel_->WaitForStateChange(state, now + milliseconds(1));
  }
}

void Connection::Configure(grpc::ClientContext& context, Pace pace) const {
  Refresh();
  const milliseconds of_work = pace == Pace::kEndless ? kLongestTimeout : kWorkTimeout;
  const milliseconds timeout = timeout_.value_or(pace == Pace::kLookUp ? kLookUpTimeout : of_work);
  context.set_deadline(std::chrono::system_clock::now() + std::min(timeout, kLongestTimeout));
  if (!authorization_.empty()) context.AddMetadata(transport::kKeyHeader, authorization_);
}

absl::Status Connection::Translate(const grpc::Status& status) const {
  const std::string message = status.error_message();
  if (status.error_code() == grpc::StatusCode::UNAVAILABLE) {
    return absl::UnavailableError(
        absl::StrCat("the server at ", address_, " is not available: ", message));
  }
  return {static_cast<absl::StatusCode>(status.error_code()), message};
}

Client::Client(std::shared_ptr<const Connection> connection) : connection_(std::move(connection)) {}

absl::StatusOr<Client> Client::Connect(const ClientOptions& options) {
  absl::StatusOr<Connection> connection = Connection::Open(options);
  if (!connection.ok()) return connection.status();
  return Client(std::make_shared<Connection>(*std::move(connection)));
}

Client Client::WithTimeout(milliseconds timeout) const {
  return Client(std::make_shared<Connection>(connection_->WithTimeout(timeout)));
}

}  // namespace warpkin
