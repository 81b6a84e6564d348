#include "server/http/site_check.h"

#include <arpa/inet.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/series/validate.h"

namespace warpkin::server::http {
namespace {

std::string WithoutPort(const std::string& host) {
  return host.ends_with(']') ? host : host.substr(0, host.rfind(':'));
}

bool IsAddress(const std::string& name) {
  in6_addr address{};
  if (!name.starts_with('[')) return inet_pton(AF_INET, name.c_str(), &address) == 1;
  return inet_pton(AF_INET6, name.substr(1, name.size() - 2).c_str(), &address) == 1;
}

}  // namespace

absl::Status SiteCheck::Admit(const std::string& host, const std::string& origin) const {
  const auto is_trusted = [this](const std::string& name) {
    return std::ranges::any_of(
        trusted_names, [&](const std::string& one) { return absl::EqualsIgnoreCase(one, name); });
  };
  const std::string name = WithoutPort(host);
  const bool own = host.empty() || IsAddress(name) || absl::EqualsIgnoreCase(name, "localhost") ||
                   absl::EqualsIgnoreCase(name, listen_name) || is_trusted(name);
  if (checks_host && !own) {
    return absl::PermissionDeniedError(absl::StrCat("this server does not answer to the name ",
                                                    core::Quoted(name), "; see --http-hosts"));
  }
  if (origin.empty()) return absl::OkStatus();
  // The scheme may differ from the server's own, behind a proxy that ends TLS.
  if (origin.starts_with("http://") || origin.starts_with("https://")) {
    const std::string site = origin.substr(origin.find("//") + 2);
    if (absl::EqualsIgnoreCase(site, host) || is_trusted(WithoutPort(site)))
      return absl::OkStatus();
  }
  return absl::PermissionDeniedError(absl::StrCat("a page at ", core::Quoted(origin),
                                                  " may not call this server; see --http-hosts"));
}

}  // namespace warpkin::server::http
