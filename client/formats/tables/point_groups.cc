#include "client/formats/tables/point_groups.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <map>
#include <utility>

#include "client/formats/cells/cells.h"

namespace warpkin::formats {
namespace {

std::vector<double> Distinct(std::vector<double> times) {
  std::ranges::sort(times);
  times.erase(std::ranges::unique(times).begin(), times.end());
  return times;
}

}  // namespace

void CopyColumns(const PointRows& rows, size_t first, size_t count, ParsedSeries& parsed) {
  parsed.values.channels = static_cast<int>(count);
  parsed.values.data.reserve(count * rows.lines.size());
  if (rows.lines.empty()) return;
  const size_t width = rows.width();
  for (size_t column = first; column < first + count; ++column) {
    for (size_t i = column; i < rows.values.size(); i += width) {
      parsed.values.data.push_back(rows.values[i]);
    }
  }
}

void MarkFilledColumns(const PointRows& rows, std::vector<bool>& filled) {
  for (size_t column = 0; column < filled.size(); ++column) {
    for (size_t i = column; i < rows.values.size() && !filled[column]; i += filled.size()) {
      filled[column] = !std::isnan(rows.values[i]);
    }
  }
}

void DropEmptyChannels(const std::vector<bool>& filled, ParsedSeries& parsed) {
  if (std::ranges::adjacent_find(filled, std::not_equal_to()) == filled.end()) return;
  const Values all = std::exchange(parsed.values, {.channels = 0});
  Values& kept = parsed.values;
  for (int channel = 0; channel < all.channels; ++channel) {
    if (!filled[static_cast<size_t>(channel) % filled.size()]) continue;
    kept.data.insert(kept.data.end(), all.channel(channel).begin(), all.channel(channel).end());
    if (!all.channel_names.empty()) kept.channel_names.push_back(all.channel_names[channel]);
    ++kept.channels;
  }
  parsed.origin.columns = {};
}

void JoinOnTimes(std::span<const ParsedSeries> parts, ParsedSeries& parsed) {
  std::vector<double>& times = parsed.times;
  size_t length = 0;
  parsed.values.channels = 0;
  for (const ParsedSeries& part : parts) {
    std::vector<double> joined;
    std::ranges::set_union(times, part.times, std::back_inserter(joined));
    times = std::move(joined);
    length = std::max({length, times.size(), part.origin.lines.size()});
    parsed.values.channels += part.values.channels;
  }
  parsed.values.data.assign(length * static_cast<size_t>(parsed.values.channels), kMissing);
  parsed.origin.lines.assign(length, 0);
  int first_channel = 0;
  for (const ParsedSeries& part : parts) {
    size_t position = 0;
    for (size_t point = 0; point < part.origin.lines.size(); ++point, ++position) {
      while (!times.empty() && times[position] < part.times[point]) ++position;
      parsed.origin.lines[position] = part.origin.lines[point];
      for (int channel = 0; channel < part.values.channels; ++channel) {
        parsed.values.channel(first_channel + channel)[position] =
            part.values.channel(channel)[point];
      }
    }
    first_channel += part.values.channels;
  }
}

bool ShareTimes(const PointRows& rows) {
  if (std::ranges::adjacent_find(rows.times, std::greater_equal()) == rows.times.end())
    return false;
  return 10 * Distinct(rows.times).size() < 9 * rows.times.size();
}

size_t CountKeyColumns(const PointRows& rows) {
  constexpr size_t kMostKeys = 4;
  const size_t width = rows.width();
  for (size_t count = 1; count < width && count <= kMostKeys; ++count) {
    std::map<std::vector<double>, std::vector<double>> times_by_key;
    for (size_t row = 0; row < rows.times.size(); ++row) {
      const std::span<const double> key = std::span(rows.values).subspan(row * width, count);
      if (key.back() != std::trunc(key.back())) return 0;
      times_by_key[{key.begin(), key.end()}].push_back(rows.times[row]);
    }
    // Measurements that happen to be whole numbers would leave series of a point or so.
    if (2 * times_by_key.size() > rows.times.size()) return 0;
    const bool apart = std::ranges::all_of(times_by_key, [](const auto& entry) {
      return Distinct(entry.second).size() == entry.second.size();
    });
    if (apart) return count;
  }
  return 0;
}

}  // namespace warpkin::formats
