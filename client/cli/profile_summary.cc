#include "client/cli/profile_summary.h"

#include <algorithm>
#include <cmath>

#include "client/base/describe.h"
#include "client/base/numbers.h"
#include "client/base/text.h"
#include "client/cli/render/chart.h"
#include "client/cli/render/replies.h"
#include "client/cli/render/table.h"
#include "client/report/axis.h"
#include "fmt/core.h"

namespace warpkin::cli {

// Takes the next start, and judges the one a radius before it.
void ProfileSummary::Slide(double distance) {
  const int64_t index = next_index_;
  ++next_index_;
  if (!std::isnan(distance)) {
    while (!unbeaten_.empty() && unbeaten_.back().distance > distance) unbeaten_.pop_back();
    unbeaten_.push_back({index, distance});
  }
  if (!unbeaten_.empty() && unbeaten_.front().index < index - 2 * radius_) unbeaten_.pop_front();
  if (!unbeaten_.empty() && unbeaten_.front().index == index - radius_) {
    occurrences_.push_back(unbeaten_.front().distance);
  }
}

void ProfileSummary::Add(const Profile& part) {
  if (starts_ == 0) {
    first_ = {.id = part.id,
              .start = part.start,
              .pattern_length = part.pattern_length,
              .settings = part.settings};
    radius_ = (part.pattern_length + 3) / 4;
  }
  report_ += part.report;
  starts_ += part.distances.size();
  for (const double distance : part.distances) {
    if (std::isnan(distance)) ++gaps_;
    greatest_ = std::fmax(greatest_, distance);
    Slide(distance);
  }
  if (part.remaining > 0) return;
  for (int64_t i = 0; i < radius_; ++i) Slide(NAN);
  std::ranges::sort(occurrences_);
}

// Round limits at equal steps, from the first that admits an occurrence to one that admits all.
std::vector<ProfileSummary::Limit> ProfileSummary::Limits() const {
  constexpr int kMostSteps = 25;
  constexpr double kLeastRelativeSpread = 1e-3;
  if (occurrences_.empty()) return {};
  const double worst = occurrences_.back();
  if (worst == 0) return {{0, occurrences_.size()}};
  const double spread = std::max(worst - occurrences_.front(), kLeastRelativeSpread * worst);
  const double step = report::RoundStep(spread / kMostSteps);
  std::vector<Limit> limits;
  auto multiple = static_cast<int64_t>(occurrences_.front() / step);
  while (limits.empty() || limits.back().max_distance < worst) {
    // The limit is the number that its printed form stands for.
    const double product = static_cast<double>(multiple) * step;
    const double limit = ParseReal(fmt::format("{:.6g}", product)).value_or(product);
    const auto within = std::ranges::upper_bound(occurrences_, limit) - occurrences_.begin();
    if (within > 0) limits.push_back({limit, static_cast<uint64_t>(within)});
    ++multiple;
  }
  return limits;
}

std::string ProfileSummary::Render() const {
  constexpr int kBarWidth = 30;
  const std::string heading = fmt::format(
      "{} in {}{}, for a pattern of {}: {}\n", Counted(starts_, "start"), Printable(first_.id),
      gaps_ > 0 ? fmt::format(" ({} with a gap)", FormatCount(gaps_)) : "",
      Counted(first_.pattern_length, "point"), Describe(first_.settings));
  if (occurrences_.empty()) return heading + "The range has no gap-free stretch that long.\n";
  const std::vector<Limit> limits = Limits();
  std::vector<uint64_t> added;
  uint64_t before = 0;
  for (const Limit& limit : limits) {
    added.push_back(limit.occurrences - before);
    before = limit.occurrences;
  }
  const auto most = static_cast<double>(std::ranges::max(added));
  Table table(
      {{"limit", Table::kRight}, {"occurrences", Table::kRight}, {"added", Table::kRight}, {""}});
  for (size_t i = 0; i < limits.size(); ++i) {
    table.Add({fmt::format("{:.6g}", limits[i].max_distance), FormatCount(limits[i].occurrences),
               FormatCount(added[i]), Bar(static_cast<double>(added[i]) / most, kBarWidth)});
  }
  return fmt::format(
      "{}The distances run from {} to {}.\n\n{}\n"
      "A good limit lies where few are added. To get its occurrences, give find\n"
      "--max-distance LIMIT --spacing 25%\n",
      heading, FormatReal(occurrences_.front()), FormatReal(greatest_), table.Render(2));
}

void ProfileSummary::Write(Json& json) const {
  json.Field("id", first_.id)
      .Field("start", first_.start)
      .Field("start_count", starts_)
      .Field("gap_count", gaps_);
  if (!occurrences_.empty()) {
    json.Field("min_distance", occurrences_.front()).Field("max_distance", greatest_);
  }
  json.Array("limits");
  for (const Limit& limit : Limits()) {
    json.Object()
        .Field("max_distance", limit.max_distance)
        .Field("occurrences", limit.occurrences)
        .EndObject();
  }
  json.EndArray();
  WriteStats(json, report_);
  WriteSettings(json, first_.settings);
}

}  // namespace warpkin::cli
