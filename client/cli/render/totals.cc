#include "client/cli/render/totals.h"

#include "client/base/text.h"
#include "client/cli/render/replies.h"
#include "fmt/core.h"

namespace warpkin::cli {

std::string Totals::Render() const {
  const std::string note =
      resampled > 0 ? fmt::format(" ({} resampled)", FormatCount(resampled)) : "";
  const bool from_graph = snn && report.candidates == 0;
  return fmt::format("{}{}: {}\n{}", Counted(queries, "query"), note, Describe(settings),
                     from_graph ? "  answered from the neighbour graph, without a search\n"
                                : RenderFunnel(report));
}

void Totals::Write(Json& json) const {
  json.Field("query_count", queries).Field("resampled_count", resampled);
  WriteStats(json, report);
  WriteSettings(json, settings, snn);
}

}  // namespace warpkin::cli
