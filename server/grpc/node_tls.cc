#include "server/grpc/node_tls.h"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <array>
#include <memory>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/status_macros.h"
#include "proto/transport.h"
#include "server/grpc/pem.h"

namespace warpkin::server {
namespace {

std::vector<Owned<X509>> ParseCertificates(const std::string& pem) {
  const Owned<BIO> input = ReaderOf(pem);
  std::vector<Owned<X509>> certificates;
  while (X509* next = PEM_read_bio_X509(input.get(), nullptr, nullptr, nullptr)) {
    certificates.emplace_back(next, X509_free);
  }
  ERR_clear_error();  // The end of the text counts as one.
  return certificates;
}

// Whether the first of `chain` leads to one of `trusted`, expired or not.
bool IsTrusted(const std::vector<Owned<X509>>& chain, const std::vector<Owned<X509>>& trusted) {
  const Owned<X509_STORE> store(X509_STORE_new(), X509_STORE_free);
  for (const Owned<X509>& one : trusted) X509_STORE_add_cert(store.get(), one.get());
  X509_STORE_set_flags(store.get(), X509_V_FLAG_NO_CHECK_TIME);
  const Owned<STACK_OF(X509)> links(sk_X509_new_null(),
                                    [](STACK_OF(X509) * all) { sk_X509_free(all); });
  for (const Owned<X509>& one : chain) sk_X509_push(links.get(), one.get());
  const Owned<X509_STORE_CTX> check(X509_STORE_CTX_new(), X509_STORE_CTX_free);
  return X509_STORE_CTX_init(check.get(), store.get(), chain.front().get(), links.get()) == 1 &&
         X509_verify_cert(check.get()) == 1;
}

bool Names(X509& certificate, const std::string& host) {
  const std::string bare = absl::StrReplaceAll(host, {{"[", ""}, {"]", ""}});
  return X509_check_ip_asc(&certificate, bare.c_str(), 0) == 1 ||
         X509_check_host(&certificate, bare.data(), bare.size(), 0, nullptr) == 1;
}

// A host that the certificate is valid for, or empty.
std::string FirstName(X509& certificate) {
  const Owned<GENERAL_NAMES> names(static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(
                                       &certificate, NID_subject_alt_name, nullptr, nullptr)),
                                   GENERAL_NAMES_free);
  std::array<char, 256> text = {};
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    int type = 0;
    const auto* value = static_cast<const ASN1_STRING*>(
        GENERAL_NAME_get0_value(sk_GENERAL_NAME_value(names.get(), i), &type));
    if (type != GEN_DNS && type != GEN_IPADD) continue;
    const auto* bytes = reinterpret_cast<const char*>(ASN1_STRING_get0_data(value));
    const size_t size = ASN1_STRING_length(value);
    if (type == GEN_DNS) return absl::StrReplaceAll({bytes, size}, {{"*", "node"}});
    if (size != sizeof(in_addr) && size != sizeof(in6_addr)) continue;
    inet_ntop(size == sizeof(in_addr) ? AF_INET : AF_INET6, bytes, text.data(), text.size());
    return size == sizeof(in_addr) ? text.data() : absl::StrCat("[", text.data(), "]");
  }
  X509_NAME_get_text_by_NID(X509_get_subject_name(&certificate), NID_commonName, text.data(),
                            text.size());
  return text.data();
}

}  // namespace

absl::StatusOr<NodeTls> NodeTls::Read(const NodeTlsConfig& config) {
  WK_ASSIGN_OR_RETURN(const std::string own, transport::ReadFile(config.cert_file));
  NodeTls tls{.trusted = own};
  if (!config.ca_file.empty()) {
    WK_ASSIGN_OR_RETURN(tls.trusted, transport::ReadFile(config.ca_file));
  }
  const std::vector<Owned<X509>> chain = ParseCertificates(own);
  if (chain.empty())
    return absl::InvalidArgumentError(config.cert_file + " holds no PEM certificate");
  if (!IsTrusted(chain, ParseCertificates(tls.trusted))) {
    return absl::FailedPreconditionError(
        absl::StrCat("the nodes could not trust each other: give --tls-ca a file with the "
                     "authority that signed ",
                     config.cert_file));
  }
  if (!Names(*chain.front(), config.own_host)) tls.shared_name = FirstName(*chain.front());
  return tls;
}

}  // namespace warpkin::server
