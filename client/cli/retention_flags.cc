#include "client/cli/retention_flags.h"

#include <limits>
#include <string>

#include "client/base/numbers.h"
#include "client/cli/file_flags.h"

namespace warpkin::cli {

void AddRetentionFlags(Flags& flags, std::optional<Retention>& retention) {
  const auto kept = [&retention]() -> Retention& {
    return retention ? *retention : retention.emplace();
  };
  const auto read_points = [kept](const std::string& text) -> absl::Status {
    WK_ASSIGN_OR_RETURN(kept().points, ParseInteger(text, 1, std::numeric_limits<int64_t>::max()));
    return absl::OkStatus();
  };
  const auto read_time = [kept](const std::string& text) {
    std::optional<formats::TimeStep> read;
    WK_RETURN_IF_ERROR(ReadStep(text, read));
    const formats::TimeStep span = read.value_or(formats::TimeStep());
    (span.in_seconds ? kept().seconds : kept().time) = span.size;
    return absl::OkStatus();
  };
  flags.AddParsed("--keep-points", read_points, "Keep only each recording's last N points")
      .Value("N");
  flags
      .AddParsed("--keep-time", read_time,
                 "Keep only its last 7d, 12h or 15min; a plain number is in the unit of its times")
      .Value("SPAN");
}

}  // namespace warpkin::cli
