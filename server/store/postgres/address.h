#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"

namespace warpkin::server::postgres {

// Where a database is and how to log in. No message from here holds a part of the password.
class Address {
 public:
  // Takes a URL or "key=value" pairs, as libpq does.
  static absl::StatusOr<Address> Parse(const std::string& text);

  // For libpq: what was given, over defaults that find the primary and notice its loss.
  const std::map<std::string, std::string>& options() const { return options_; }

  // The hosts, the ports and the database.
  std::string Describe() const;

 private:
  std::map<std::string, std::string> options_;
};

}  // namespace warpkin::server::postgres
