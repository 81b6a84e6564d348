#pragma once

#include <optional>
#include <string>

#include "client/report/line_chart.h"
#include "client/report/trace.h"
#include "warpkin/recording.h"

namespace warpkin::report {

// A picture of a distance profile of any length, drawn from its parts in order.
class ProfilePicture {
 public:
  void Add(const Profile& part);

  // Needs a part to have been added.
  std::string ToSvg() const;

 private:
  LineChart chart_;
  std::optional<Trace> trace_;
};

}  // namespace warpkin::report
