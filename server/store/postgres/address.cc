#include "server/store/postgres/address.h"

#include <libpq-fe.h>

#include <memory>

#include "absl/strings/str_cat.h"

namespace warpkin::server::postgres {
namespace {

using Options = std::map<std::string, std::string>;

std::string ValueOf(const Options& options, const std::string& key) {
  const auto found = options.find(key);
  return found == options.end() ? "" : found->second;
}

// libpq splits a URL whose password holds a bare '@' or '/' in the wrong places, and would then
// quote parts of the password as a host, a port, a database or a user.
bool IsSplitWrongly(const std::string& text, const Options& options) {
  constexpr size_t kNowhere = std::string::npos;
  if (ValueOf(options, "port").find_first_not_of("0123456789,") != kNowhere) return true;
  const size_t scheme_end = text.find("://");
  if (scheme_end == kNowhere) return false;
  if (ValueOf(options, "user").find("password=") != kNowhere) return true;
  const size_t login_end = text.find_first_of("@/", scheme_end + 3);
  if (login_end == kNowhere) return false;
  return text.find('@', login_end + 1) < text.find('?', login_end);
}

}  // namespace

absl::StatusOr<Address> Address::Parse(const std::string& text) {
  // libpq's own message is left out, since it quotes the text.
  const absl::Status malformed = absl::InvalidArgumentError(
      "the store's address must look like postgresql://USER:PASSWORD@HOST:PORT/DATABASE?KEY=VALUE, "
      "with libpq's keys; within a part, write @ / ? & % and spaces as %40 %2F %3F %26 %25 %20");
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> parsed(
      PQconninfoParse(text.c_str(), nullptr), PQconninfoFree);
  if (!parsed) return malformed;
  Address address;
  address.options_ = {{"target_session_attrs", "read-write"},
                      {"connect_timeout", "3"},
                      {"keepalives_idle", "2"},
                      {"keepalives_interval", "1"},
                      {"tcp_user_timeout", "10000"}};
  for (const PQconninfoOption* option = parsed.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) address.options_[option->keyword] = option->val;
  }
  if (IsSplitWrongly(text, address.options_)) return malformed;
  return address;
}

std::string Address::Describe() const {
  const std::string host = ValueOf(options_, "host");
  const std::string port = ValueOf(options_, "port");
  return absl::StrCat("postgresql://", host, port.empty() ? "" : ":", port, "/",
                      ValueOf(options_, "dbname"));
}

}  // namespace warpkin::server::postgres
