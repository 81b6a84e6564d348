#include "core/subsequence/subsequence_scan.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/status_macros.h"

namespace warpkin::core {
namespace {

constexpr size_t kTableCodes = size_t{1} << 16U;  // Stays in a CPU core's own cache.
constexpr size_t kMostRows = 512;
constexpr size_t kRowsAFeed = 32;
constexpr int kMostRestarts = 4;
constexpr int kSubsequencesWorthARestart = 4;

// The first position from `from` on at which any channel has a gap, or the length.
int NextGap(ValuesView values, int from) {
  int gap = values.length();
  for (int channel = 0; channel < values.channels; ++channel) {
    gap = from + static_cast<int>(FirstNaN(values.channel(channel).subspan(from, gap - from)));
  }
  return gap;
}

// A z-normalised channel of n points has a sum of squares of n, or of 0 if it is flat. Against
// zeros, that sum is the least cost of any path that pairs every point. So all subsequences tie
// with one of a few distances, which a recurrence would only blur by rounding.
std::vector<double> FlatPatternDistances(ValuesView pattern, Normalize normalize,
                                         const MeasureTraits& traits) {
  std::vector<double> distances;
  if (normalize != Normalize::kZ || traits.pair != PairCost::kSquared || traits.skips() ||
      std::ranges::any_of(pattern.data, [](double value) { return value != 0; })) {
    return distances;
  }
  const int width = pattern.length();
  for (int channels = 0; channels <= pattern.channels; ++channels) {
    distances.push_back(traits.distance(channels * width, width, width));
  }
  return distances;
}

}  // namespace

SubsequenceScan::SubsequenceScan(const SearchOptions& options, Normalize normalize,
                                 ValuesView pattern, ResultCollector& collector, SearchStats& stats,
                                 SubsequenceScan* spent)
    : normalize_(normalize),
      stats_(stats),
      flat_pattern_distances_(
          FlatPatternDistances(pattern, normalize, options.comparison.measure.traits())),
      paa_layout_(pattern.length(), pattern.channels),
      memo_(pattern, normalize, collector, stats),
      keys_(std::clamp<size_t>(kTableCodes / pattern.data.size(), kMaxLanes, kMostRows)) {
  if (spent != nullptr) {
    cascade_ = std::move(spent->cascade_);
    values_ = std::move(spent->values_);
    channels_ = std::move(spent->channels_);
    bounds_ = std::move(spent->bounds_);
    codes_ = std::move(spent->codes_);
  }
  channels_.resize(pattern.channels);
  for (int channel = 0; channel < pattern.channels; ++channel) {
    pattern_extents_.push_back(ExtentOf(pattern.channel(channel)));
  }
  cascade_.Start(options, options.pruning, pattern, memo_, stats);
  rows_ = {
      .error = SlidingChannel::kError,
      .channels = pattern.channels,
      .shortest = pattern.length(),
      .longest = pattern.length(),
      .values = codes_.Reserve(3 * keys_.size() * pattern.data.size()),
      .envelope_radius = BandFor(options.comparison, pattern.length(), pattern.length()).before};
  rows_.envelopes = rows_.values + keys_.size() * rows_.row_size();
}

absl::Status SubsequenceScan::Scan(const Recording& recording, int64_t start, int count,
                                   Key first_key, Job& job) {
  const int width = rows_.longest;
  const auto length = static_cast<size_t>(count + width - 1);
  values_.resize(length * rows_.channels);
  for (int channel = 0; channel < rows_.channels; ++channel) {
    recording.Read(channel, start, std::span(values_).subspan(channel * length, length));
  }
  const ValuesView values{.data = values_, .channels = rows_.channels};
  int from = 0;
  while (from < count) {
    const int gap = NextGap(values, from);
    if (gap - from >= width) {
      const Positions run{.first = from, .end = gap - width + 1};
      if (flat_pattern_distances_.empty()) {
        WK_RETURN_IF_ERROR(ScanRun(values, run, first_key, kMostRestarts, job));
      } else {
        ScanRunForFlatPattern(values, run, first_key);
      }
    }
    from = gap + 1;
  }
  return job.Poll();
}

void SubsequenceScan::ScanRunForFlatPattern(ValuesView values, Positions run, Key first_key) {
  const int width = rows_.longest;
  std::vector<int> varying_channels(run.end - run.first);
  for (int channel = 0; channel < values.channels; ++channel) {
    const auto points = values.channel(channel).subspan(run.first);
    int flat_from = 0;
    for (int last = 0; last < run.end - run.first + width - 1; ++last) {
      if (points[last] != points[flat_from]) flat_from = last;
      const int start = last - width + 1;
      if (start >= 0 && start < flat_from) ++varying_channels[start];
    }
  }
  stats_.candidates += varying_channels.size();
  Key key = first_key + run.first;
  for (const int varying : varying_channels) {
    memo_.Settle(key, flat_pattern_distances_[varying]);
    ++key;
  }
}

// Searches a run of gap-free subsequences. Those that its running sums cannot serve are deferred to
// shorter runs of their own, up to `restarts` deep.
absl::Status SubsequenceScan::ScanRun(ValuesView values, Positions run, Key first_key, int restarts,
                                      Job& job) {
  int positions = run.end - run.first;
  std::vector<Extent> extents = pattern_extents_;
  for (int channel = 0; channel < rows_.channels; ++channel) {
    const auto points = values.channel(channel).subspan(run.first, positions + rows_.longest - 1);
    channels_[channel].Start(points, rows_.longest, rows_.envelope_radius, normalize_);
    extents[channel] = extents[channel].Union(channels_[channel].PreparedExtent());
  }
  WK_RETURN_IF_ERROR(UseQuantizers(ChannelQuantizers::Over(extents), job));
  for (int channel = 0; channel < rows_.channels; ++channel) {
    channels_[channel].UseQuantizer(rows_.quantizers[channel]);
  }
  const auto deferred = restarts > 0 ? Untrusted(positions) : std::vector<Positions>();
  Shortlist(positions, deferred);

  for (const auto [first, end] : deferred) positions -= end - first;
  stats_.candidates += positions;
  stats_.PrunedAt(Stage::kPaa) += positions - shortlist_.size();
  WK_RETURN_IF_ERROR(SearchShortlist(values, run.first, first_key + run.first, job));
  for (const auto [first, end] : deferred) {
    const Positions shorter{.first = run.first + first, .end = run.first + end};
    WK_RETURN_IF_ERROR(ScanRun(values, shorter, first_key, restarts - 1, job));
  }
  return absl::OkStatus();
}

// The ranges of neighbouring subsequences that the run's sums cannot serve.
std::vector<SubsequenceScan::Positions> SubsequenceScan::Untrusted(int positions) const {
  std::vector<Positions> untrusted;
  if (std::ranges::all_of(channels_, &SlidingChannel::trusts_all)) return untrusted;
  const auto trusted = [&](int position) {
    return std::ranges::all_of(
        channels_, [&](const SlidingChannel& sliding) { return sliding.Trusts(position); });
  };
  int first = 0;
  while (first < positions) {
    int end = first;
    while (end < positions && !trusted(end)) ++end;
    if (end - first >= kSubsequencesWorthARestart) {
      untrusted.push_back({.first = first, .end = end});
    }
    first = end + 1;
  }
  return untrusted;
}

// Quantises a subsequence of the current run into the next free row.
void SubsequenceScan::AppendRow(Candidate candidate, Key key, bool with_envelope) {
  const size_t size = rows_.row_size();
  Code* row = codes_.data() + used_rows_ * size;
  Code* lower = row + (keys_.size() + used_rows_) * size;
  for (SlidingChannel& sliding : channels_) {
    sliding.QuantizeAt(candidate.index, row, with_envelope ? lower : nullptr, lower + size);
    row += rows_.longest;
    lower += rows_.longest;
  }
  keys_[used_rows_] = key;
  unfed_.push_back({.bound = candidate.bound, .index = used_rows_});
  ++used_rows_;
}

// The shortlist is of the run that begins at `first`, whose key is `first_key`.
absl::Status SubsequenceScan::SearchShortlist(ValuesView values, int first, Key first_key,
                                              Job& job) {
  const bool repeats =
      cascade_.pruning() == Pruning::kCascade && memo_.Begin(values, first, shortlist_, first_key);
  if (!repeats) return FeedShortlist(first_key, job);
  for (memo_.Next(shortlist_); !shortlist_.empty(); memo_.Next(shortlist_)) {
    WK_RETURN_IF_ERROR(FeedShortlist(first_key, job));
    WK_RETURN_IF_ERROR(Finish(job));
    memo_.Learn();
  }
  return absl::OkStatus();
}

// Whether the run's own arrays can give both directions of LB_Keogh, which spares quantising the
// subsequences that those discard. Under a penalty the cascade does better, as it narrows the band.
bool SubsequenceScan::BoundsInPlace() const {
  const QuantizedQuery& query = cascade_.quantized_query();
  return !std::isinf(cascade_.BoundThreshold()) && cascade_.reverses() &&
         query.traits().pair == PairCost::kSquared && !query.traits().skips() &&
         !query.favours_diagonal() && std::ranges::all_of(channels_, &SlidingChannel::trusts_all);
}

void SubsequenceScan::PruneShortlistByWebb() {
  const QuantizedQuery& query = cascade_.quantized_query();
  const float threshold = cascade_.BoundThreshold();
  for (Candidate& candidate : shortlist_) candidate.bound = 0;
  for (int channel = 0; channel < rows_.channels; ++channel) {
    const int at = channel * query.length();
    const auto of_channel = [at](Intervals all) { return Intervals{all.low + at, all.high + at}; };
    const WebbQuery part{.points = query.points() + at,
                         .envelope = of_channel(query.envelope()),
                         .inner_envelope = of_channel(query.inner_envelope())};
    const size_t kept = channels_[channel].PruneByWebb(part, shortlist_, threshold);
    stats_.PrunedAt(Stage::kKeoghReverse) += shortlist_.size() - kept;
    shortlist_.resize(kept);
  }
}

bool SubsequenceScan::IsOverOwnThreshold(Candidate candidate, Key key) const {
  const CodeScale& scale = cascade_.quantized_query().scale();
  return candidate.bound > scale.Threshold(memo_.ThresholdFor(key), rows_.longest);
}

absl::Status SubsequenceScan::FeedShortlist(Key first_key, Job& job) {
  const bool bounded = BoundsInPlace();
  if (bounded) PruneShortlistByWebb();
  const bool by_own = bounded && memo_.has_own_thresholds();
  // Neighbouring positions read the same memory and last about as long in lanes. So they stay in
  // order, unless a first threshold is still to be found.
  if (std::isinf(cascade_.BoundThreshold())) sort_(shortlist_);
  const bool with_envelope = cascade_.reverses() && !bounded;
  float threshold = cascade_.BoundThreshold();
  for (const Candidate candidate : shortlist_) {
    const Key key = first_key + candidate.index;
    if (candidate.bound > threshold || (by_own && IsOverOwnThreshold(candidate, key))) {
      ++stats_.PrunedAt(bounded ? Stage::kKeoghReverse : Stage::kPaa);
      continue;
    }
    AppendRow(candidate, key, with_envelope);
    const bool full = used_rows_ == std::ssize(keys_);
    if (full || unfed_.size() == kRowsAFeed) WK_RETURN_IF_ERROR(Feed(bounded, job));
    if (full) {
      WK_RETURN_IF_ERROR(cascade_.Drain(job));
      used_rows_ = 0;
      threshold = cascade_.BoundThreshold();
    }
  }
  return Feed(bounded, job);
}

absl::Status SubsequenceScan::UseQuantizers(const ChannelQuantizers& quantizers, Job& job) {
  if (entered_ && rows_.quantizers == quantizers && !cascade_.band_changed()) {
    return absl::OkStatus();
  }
  WK_RETURN_IF_ERROR(cascade_.Drain(job));
  used_rows_ = 0;
  entered_ = true;
  rows_.quantizers = quantizers;
  cascade_.Enter(rows_, 0, keys_.data());
  paa_query_.Start(cascade_.quantized_query(), paa_layout_,
                   cascade_.pruning() == Pruning::kCascade);
  return absl::OkStatus();
}

// Sets the shortlist to the positions whose PAA bound is within the threshold.
void SubsequenceScan::Shortlist(int positions, std::span<const Positions> deferred) {
  const std::span<float> bounds(bounds_.Reserve(positions), positions);
  std::ranges::fill(bounds, 0);
  for (const auto [first, end] : deferred) {
    std::ranges::fill(bounds.subspan(first, end - first), NAN);  // Within no threshold.
  }
  const float threshold = paa_query_.Threshold(cascade_.BoundThreshold());
  const int bounded_channels = paa_query_.gives_bounds() ? paa_layout_.channels() : 0;
  for (int channel = 0; channel < bounded_channels; ++channel) {
    const bool ends = channel == 0;
    const ChannelPaaSegments paa_segments{.first = ends ? 0 : paa_layout_.FirstOf(channel),
                                          .ends = ends,
                                          .count = paa_layout_.per_channel()};
    channels_[channel].AddBounds(paa_query_.view(), paa_segments, threshold, bounds);
  }
  shortlist_.clear();
  AppendWithin(bounds, threshold, shortlist_);
}

// Rows that are already `bounded` skip the cascade's LB_Keogh.
absl::Status SubsequenceScan::Feed(bool bounded, Job& job) {
  absl::Status status;
  if (bounded) {
    cascade_.Pool(unfed_);
  } else {
    status = cascade_.Add(unfed_, job);
  }
  unfed_.clear();
  return status;
}

absl::Status SubsequenceScan::Finish(Job& job) {
  WK_RETURN_IF_ERROR(cascade_.Drain(job));
  return cascade_.Finish(job);
}

}  // namespace warpkin::core
