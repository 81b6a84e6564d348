#include "client/report/profile_picture.h"

#include <iterator>

#include "client/base/describe.h"
#include "client/base/text.h"
#include "fmt/core.h"

namespace warpkin::report {

void ProfilePicture::Add(const Profile& part) {
  if (!trace_) {
    trace_.emplace(part.start, std::ssize(part.distances) + part.remaining);
    chart_ = {.title = fmt::format("Distances from a pattern of {} along {} ({})",
                                   Counted(part.pattern_length, "point"), part.id,
                                   Describe(part.settings)),
              .x = AxisOf(part.clock),
              .y = {.label = "distance", .min = 0},
              .width = 1'020};
  }
  trace_->Add(part.distances, part.times);
}

std::string ProfilePicture::ToSvg() const {
  LineChart chart = chart_;
  if (trace_) chart.curves = {{"", Trace(*trace_).Finish(), Color(0), Stroke::kThin}};
  return report::ToSvg(Draw(chart));
}

}  // namespace warpkin::report
