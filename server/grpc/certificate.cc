// gRPC's C++ credentials either keep their certificate or poll files that nobody has checked. Its C
// interface asks for the certificate at each handshake.
#include "server/grpc/certificate.h"

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#if __has_include(<grpc/credentials.h>)
#include <grpc/credentials.h>
#endif

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "proto/transport.h"
#include "server/grpc/pem.h"

namespace warpkin::server {
namespace {

// What is wrong with the two, or null.
const char* FaultOf(const std::string& chain, const std::string& key) {
  const absl::Cleanup forget_errors = [] { ERR_clear_error(); };
  char no_password = '\0';  // Without one, OpenSSL would ask at the terminal.
  const Owned<BIO> certificates = ReaderOf(chain);
  const auto next = [&] {
    return Owned<X509>(PEM_read_bio_X509(certificates.get(), nullptr, nullptr, &no_password),
                       X509_free);
  };
  const Owned<X509> own = next();
  if (!own) return "the first holds no PEM certificate";
  while (next()) continue;
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) return "the chain is damaged";
  const Owned<EVP_PKEY> parsed(
      PEM_read_bio_PrivateKey(ReaderOf(key).get(), nullptr, nullptr, &no_password), EVP_PKEY_free);
  if (!parsed) return "the second holds no PEM private key without a password";
  if (X509_check_private_key(own.get(), parsed.get()) != 1)
    return "the key is another certificate's";
  return nullptr;
}

// Owns credentials of the C interface.
class WrappedCredentials final : public grpc::ServerCredentials {
 public:
#if __has_include(<grpc/credentials.h>)
  explicit WrappedCredentials(grpc_server_credentials* inner) : ServerCredentials(inner) {}
#else
  explicit WrappedCredentials(grpc_server_credentials* inner)
      : inner_(inner, grpc_server_credentials_release) {}

  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {}

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    return grpc_server_add_http2_port(server, address.c_str(), inner_.get());
  }

  const Owned<grpc_server_credentials> inner_;
#endif
};

}  // namespace

struct CertificateFetcher {
  static grpc_ssl_certificate_config_reload_status Fetch(
      void* source, grpc_ssl_server_certificate_config** config) {
    Certificate& certificate = *static_cast<Certificate*>(source);
    const core::MutexLock lock(certificate.mutex_);
    if (std::exchange(certificate.fetched_, true))
      return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    const grpc_ssl_pem_key_cert_pair pair{certificate.key_.c_str(), certificate.chain_.c_str()};
    // gRPC 1.51 insists on roots for clients' certificates, although it asks for none.
    *config = grpc_ssl_server_certificate_config_create(pair.cert_chain, &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }
};

absl::Status Certificate::Load() {
  WK_ASSIGN_OR_RETURN(std::string chain, transport::ReadFile(chain_file_));
  WK_ASSIGN_OR_RETURN(std::string key, transport::ReadFile(key_file_));
  if (const char* fault = FaultOf(chain, key)) {
    return absl::InvalidArgumentError(absl::StrCat(
        chain_file_, " and ", key_file_, " are not a TLS certificate and its key: ", fault));
  }
  const core::MutexLock lock(mutex_);
  chain_ = std::move(chain);
  key_ = std::move(key);
  fetched_ = false;
  return absl::OkStatus();
}

std::shared_ptr<grpc::ServerCredentials> Certificate::Credentials() {
  return std::make_shared<WrappedCredentials>(grpc_ssl_server_credentials_create_with_options(
      grpc_ssl_server_credentials_create_options_using_config_fetcher(
          GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE, CertificateFetcher::Fetch, this)));
}

}  // namespace warpkin::server
