#include "proto/transport.h"

#include <arpa/inet.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"

namespace warpkin::transport {

absl::StatusOr<Address> Address::Parse(const std::string& text) {
  constexpr int kMaxPort = 65535;
  const size_t colon = text.rfind(':');
  Address address{text.substr(0, colon)};
  const bool bracketed = address.host.starts_with('[') && address.host.ends_with(']');
  if (colon == std::string::npos || address.host.empty() ||
      (!bracketed && address.host.find_first_of(":/") != std::string::npos) ||
      !absl::SimpleAtoi(text.substr(colon + 1), &address.port) || address.port < 0 ||
      address.port > kMaxPort) {
    return absl::InvalidArgumentError(absl::StrCat("the address \"", absl::CHexEscape(text),
                                                   "\" is not HOST:PORT, as in 127.0.0.1:7411"));
  }
  return address;
}

bool Address::IsLoopback() const {
  if (in_addr v4{}; inet_pton(AF_INET, host.c_str(), &v4) == 1) {
    return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  }
  return host == "[::1]" || absl::EqualsIgnoreCase(host, "localhost");
}

absl::Status ValidateKey(std::string_view key) {
  constexpr size_t kMaxKeyBytes = 1024;
  if (key.size() <= kMaxKeyBytes && std::ranges::all_of(key, absl::ascii_isgraph)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      "a key must be at most 1,024 printable ASCII characters, without spaces");
}

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return absl::ErrnoToStatus(errno, absl::StrCat("cannot read ", path));
  std::ostringstream content;
  if (!(content << file.rdbuf())) {
    return absl::InvalidArgumentError(absl::StrCat(path, " is empty or not a file"));
  }
  return std::move(content).str();
}

absl::StatusOr<std::string> ReadKey(const std::string& file, const char* variable) {
  if (file.empty()) {
    const char* key = std::getenv(variable);
    return key == nullptr ? "" : key;
  }
  absl::StatusOr<std::string> key = ReadFile(file);
  if (!key.ok()) return key;
  absl::StripAsciiWhitespace(&*key);
  if (key->empty()) return absl::InvalidArgumentError(absl::StrCat(file, " holds no key"));
  return key;
}

void TurnOffDeadlockDetection() {
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
}

}  // namespace warpkin::transport
