#include "warpkin/settings.h"

#include <algorithm>

namespace warpkin {

bool Comparison::operator==(const Comparison& other) const {
  const auto same_value = [&](const ParameterField& field) {
    return this->*field.member == other.*field.member;
  };
  return measure == other.measure && window == other.window &&
         std::ranges::all_of(kParameterFields, same_value);
}

bool Settings::operator==(const Settings& other) const {
  return comparison == other.comparison && normalize == other.normalize &&
         lengths == other.lengths && length == other.length && channels == other.channels &&
         channel_names == other.channel_names && retention == other.retention;
}

}  // namespace warpkin
