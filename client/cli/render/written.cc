#include "client/cli/render/written.h"

#include <algorithm>
#include <array>
#include <span>

#include "absl/strings/str_join.h"
#include "client/base/text.h"
#include "client/cli/render/replies.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

std::string ListIds(const Windows& windows) {
  constexpr size_t kMostShown = 10;
  const auto shown = std::span(windows.ids).first(std::min(kMostShown, windows.ids.size()));
  const int64_t others = windows.count - std::ssize(shown);
  return absl::StrJoin(shown, ", ") + (others > 0 ? " and " + FormatCount(others) + " more" : "");
}

}  // namespace

std::string DescribeOutcome(Json& json, const Collection& collection, bool created,
                            const std::vector<std::pair<const char*, int64_t>>& counts) {
  WriteCollection(json, collection);
  json.Field("created", created);
  std::vector<std::string> changes;
  for (const auto& [name, count] : counts) {
    json.Field(name, count);
    if (count > 0) changes.push_back(FormatCount(count) + " " + name);
  }
  return fmt::format("{}{}: {}\n  holds {} with {}; {}\n", created ? "created " : "",
                     Printable(collection.name), absl::StrJoin(changes, ", "), Contents(collection),
                     Counted(collection.point_count, "point"), Describe(collection.settings));
}

std::string DescribeWrite(Json& json, const WriteResult& result) {
  return DescribeOutcome(json, result.collection, result.created,
                         {{"added", result.added},
                          {"replaced", result.replaced},
                          {"unchanged", result.unchanged},
                          {"resampled", result.resampled}});
}

std::string DescribeSplit(Json& json, Console& console, const SplitResult& result) {
  struct Kind {
    const char* name;
    const Windows& windows;
    const char* fate;
    const char* reason;
  };
  const auto kinds = std::to_array<Kind>({
      {"incomplete", result.incomplete, "left out", "at the start or the end of the data"},
      {"gapped", result.gapped, "left out", "with missing values or rows (see --missing)"},
      {"crowded", result.crowded, "left out", "with points less than half a step apart"},
      {"mended", result.mended, "mended", "with missing values or rows"},
      {"irregular", result.irregular, "kept", "with more or fewer points than usual"},
  });
  std::string outcome = DescribeWrite(json, result.written);
  for (const auto& [name, windows, fate, reason] : kinds) {
    json.Object(name).Field("count", windows.count).Field("ids", windows.ids).EndObject();
    if (windows.count == 0) continue;
    console.Note(fmt::format("{} {} {}: {}", fate, Counted(windows.count, "window"), reason,
                             ListIds(windows)));
  }
  json.Field("time_zone", result.time_zone);
  if (result.time_zone.empty()) return outcome;
  return outcome + fmt::format("  dates are in {}\n", Printable(result.time_zone));
}

}  // namespace warpkin::cli
