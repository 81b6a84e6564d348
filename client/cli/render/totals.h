#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "client/base/json.h"
#include "warpkin/settings.h"

namespace warpkin::cli {

// What a batch of queries came to.
struct Totals {
  uint64_t queries = 0;
  uint64_t resampled = 0;
  Report report;
  Settings settings;
  std::optional<Snn> snn;

  // Takes an Answer, a Classification or Matches.
  template <typename Reply>
  void Add(const Reply& reply) {
    report += reply.report;
    if (queries == 0) settings = reply.settings;
    ++queries;
    if constexpr (requires { reply.snn; }) {
      snn = reply.snn;
      resampled += reply.resampled ? 1 : 0;
    }
  }

  // The count, the settings and the funnel.
  std::string Render() const;
  void Write(Json& json) const;
};

}  // namespace warpkin::cli
