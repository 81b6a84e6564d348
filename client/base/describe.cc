#include "client/base/describe.h"

#include "client/base/text.h"
#include "fmt/core.h"

namespace warpkin {

std::string Describe(const Comparison& comparison) {
  std::string text = comparison.measure;
  if (!comparison.window.empty()) text += ", window " + comparison.window;
  if (comparison.epsilon) text += fmt::format(", epsilon {}", *comparison.epsilon);
  if (comparison.gap) text += fmt::format(", gap {}", *comparison.gap);
  return Printable(text);
}

std::string Describe(const Settings& settings, const std::optional<Snn>& snn) {
  std::string text = Describe(settings.comparison);
  if (snn)
    text = fmt::format("snn {} ({}) over {}", snn->s, NameOf(kSnnKindNames, snn->kind), text);
  if (settings.normalize) {
    text += fmt::format(", normalize {}", NameOf(kNormalizeNames, *settings.normalize));
  }
  if (settings.lengths == Lengths::kNative) {
    text += ", native lengths";
  } else if (settings.length > 0) {
    text += fmt::format(", length {}", settings.length);
  }
  if (settings.channels > 1) text += ", " + Counted(settings.channels, "channel");
  return text;
}

std::string Describe(const Graph& graph) {
  return fmt::format("s {} over {}; {}", graph.s, Describe(graph.comparison),
                     FormatBytes(graph.memory_bytes));
}

std::string Contents(const Collection& collection) {
  return Counted(collection.series_count,
                 collection.kind == CollectionKind::kSeries ? "series" : "recording");
}

std::string Describe(const Trial& trial) {
  std::string all = fmt::format("{} in {}", Counted(trial.labelled_count, "labelled series"),
                                Counted(trial.class_count, "class"));
  if (!trial.sampled) return all;
  return fmt::format("a sample of {} (seed {}) of {}", FormatCount(trial.query_count), trial.seed,
                     all);
}

}  // namespace warpkin
