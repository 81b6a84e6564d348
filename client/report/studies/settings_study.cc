#include "client/report/studies/settings_study.h"

#include <string>

#include "client/base/describe.h"
#include "client/base/text.h"
#include "fmt/core.h"

namespace warpkin::report {

void AddSettingsStudy(const MeasureComparison& result, Page& page) {
  if (result.candidates.empty()) return;
  page.Section("Normalisations, measures and parameters");
  page.Paragraph(fmt::format(
      "Each measure's best under each normalisation that makes a difference, of {} tried. The "
      "smoothed error also counts how narrowly each query is right or wrong, and decides. A "
      "setting with fewer queries was stopped early, as clearly worse than another.",
      Counted(result.candidates.size(), "setting")));
  DataTable table{"settings",
                  {{"comparison", "Measure"},
                   {"normalize", "Normalize"},
                   {"query_count", "Queries"},
                   {"loo_error", "Error"},
                   {"smoothed_error", "Smoothed"}}};
  for (const Candidate& candidate : BestOfEachMeasure(result.candidates)) {
    table.rows.push_back({Describe(candidate.comparison), std::string(NameOf(candidate.normalize)),
                          Whole(candidate.query_count), Percent(candidate.loo_error),
                          Percent(candidate.smoothed_error)});
  }
  page.Add(table);

  const Candidate& best = result.candidates.front();
  if (best.normalize == result.measures.front().alone.settings.normalize) return;
  page.Note(fmt::format(
      "Another normalisation classifies best: {} with normalize {} has an error of {}, against {} "
      "under the collection's. tune --all --apply changes the collection to it.",
      Describe(best.comparison), NameOf(best.normalize), Percent(best.loo_error).text,
      Percent(result.for_classifying.loo_error).text));
}

}  // namespace warpkin::report
