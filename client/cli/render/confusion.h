#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "client/base/json.h"

namespace warpkin::cli {

// Counts the labels given to queries against their own.
class Confusion {
 public:
  // A query without a label of its own is not counted. An empty `given` is an error.
  void Add(const std::string& own, const std::string& given);

  // Forgets all but the number of queries, and returns a note that gives `reason`.
  std::string Withhold(const std::string& reason);

  bool empty() const { return counts_.empty(); }

  // Such as "8.67% (13 of 150)".
  std::string ErrorRate() const;

  // A matrix for a few labels; for many, a list of the mistakes, commonest first.
  std::string Render() const;

  // Adds "labelled_count", "errors", "error_rate" and "confusion".
  void Write(Json& json) const;

 private:
  double error_rate() const { return static_cast<double>(errors_) / static_cast<double>(total_); }

  std::map<std::pair<std::string, std::string>, uint64_t> counts_;
  uint64_t total_ = 0;
  uint64_t errors_ = 0;
};

}  // namespace warpkin::cli
