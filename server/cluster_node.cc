#include "server/cluster_node.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <spdlog/spdlog.h>

#include <array>
#include <optional>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "proto/transport.h"
#include "server/db/catalog.h"
#include "server/grpc/node_channel.h"

namespace warpkin::server {
namespace {

using transport::Address;

bool IsWildcard(const std::string& host) { return host == "0.0.0.0" || host == "[::]"; }

// The first address of this family at which other machines might reach this one.
std::optional<std::string> InterfaceAddress(int family) {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return std::nullopt;
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> all(first, freeifaddrs);
  for (const ifaddrs* one = first; one != nullptr; one = one->ifa_next) {
    if (one->ifa_addr == nullptr || one->ifa_addr->sa_family != family) continue;
    if ((one->ifa_flags & IFF_UP) == 0 || (one->ifa_flags & IFF_LOOPBACK) != 0) continue;
    std::array<char, NI_MAXHOST> text = {};
    const socklen_t size = family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
    if (getnameinfo(one->ifa_addr, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) !=
        0) {
      continue;
    }
    const std::string host = text.data();
    if (host.starts_with("fe80:")) continue;
    return family == AF_INET ? host : "[" + host + "]";
  }
  return std::nullopt;
}

// The port is 0 unless one was given.
absl::StatusOr<Address> AdvertisedAddress(const Config& config) {
  const std::string& given = config.advertise;
  if (given.empty()) {
    WK_ASSIGN_OR_RETURN(const Address listen, Address::Parse(config.listen));
    if (!IsWildcard(listen.host)) return Address{listen.host};
    return Address{
        InterfaceAddress(AF_INET).value_or(InterfaceAddress(AF_INET6).value_or("127.0.0.1"))};
  }
  const bool bare_ipv6 = !given.starts_with('[') && given.find(':') != given.rfind(':');
  absl::StatusOr<Address> address = Address::Parse(bare_ipv6 ? "[" + given + "]:0" : given);
  if (!address.ok()) address = Address::Parse(given + ":0");
  if (address.ok() && !IsWildcard(address->host)) return address;
  return absl::InvalidArgumentError(
      "--advertise takes the HOST or HOST:PORT at which the other nodes reach this one");
}

}  // namespace

absl::StatusOr<std::unique_ptr<ClusterNode>> ClusterNode::Create(const Config& config,
                                                                 db::Catalog& catalog) {
  WK_ASSIGN_OR_RETURN(const Address address, AdvertisedAddress(config));
  const NodeTlsConfig tls{config.tls_cert_file, config.tls_ca_file, address.host};
  if (!tls.cert_file.empty()) WK_RETURN_IF_ERROR(NodeTls::Read(tls).status());
  return absl::WrapUnique(new ClusterNode(catalog, tls, address.port));
}

ClusterNode::ClusterNode(db::Catalog& catalog, const NodeTlsConfig& tls, int port)
    : catalog_(catalog),
      host_(tls.own_host),
      port_(port),
      channel_(MakeNodeChannel(tls)),
      peers_(*channel_),
      cluster_(catalog, *catalog.node(), peers_) {
  catalog_.set_cluster(&cluster_);
}

ClusterNode::~ClusterNode() { catalog_.set_cluster(nullptr); }

void ClusterNode::Join(int port) {
  const std::string address = absl::StrCat(host_, ":", port_ != 0 ? port_ : port);
  spdlog::info("the other nodes reach this one at {}", address);
  cluster_.Join(address);
}

}  // namespace warpkin::server
