#include "server/db/split.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/db/catalog.h"
#include "server/db/items.h"
#include "server/db/shard.h"

namespace warpkin::server::db {
namespace {

constexpr int kValuesAtOnce = 1 << 16;
constexpr int64_t kLatestStart = int64_t{1} << 53;  // Sums of positions then cannot overflow.

// Runs of times from all over a recording, the first and the last among them. A recording that is
// not long gives all of its times.
template <class Read>
absl::StatusOr<std::vector<double>> SampleTimes(const ItemInfo& recording, const Read& read) {
  constexpr int64_t kRuns = 32;
  const int64_t run_length = std::min(2'048, kValuesAtOnce / recording.channels);
  const int64_t last_start = std::max(recording.first, recording.length - run_length);
  std::vector<double> times;
  int64_t end = recording.first;
  for (int64_t run = 0; run <= kRuns && recording.clock != core::Clock::kNone; ++run) {
    const int64_t wanted = recording.first + (last_start - recording.first) * run / kRuns;
    const int64_t start = std::max(end, wanted);
    end = std::min(recording.length, wanted + run_length);
    if (start >= end) continue;
    WK_ASSIGN_OR_RETURN(const Points points, read(start, static_cast<int>(end - start)));
    times.insert(times.end(), points.times.begin(), points.times.end());
  }
  return times;
}

absl::Status NoWindow(const core::SplitReport& report) {
  const int64_t faulty = report.gapped.count + report.crowded.count;
  if (faulty + report.incomplete.count == 0) {
    return absl::FailedPreconditionError("there is no recording with values to split");
  }
  return absl::FailedPreconditionError(absl::StrCat(
      "no window is whole: ", report.incomplete.count, " are incomplete, ", report.gapped.count,
      " lack values or rows, and ", report.crowded.count,
      " have points less than half a step apart",
      faulty > 0 ? "; set missing to interpolate or skip, or give the time step" : ""));
}

}  // namespace

Split::Split(Context& context, WriteTarget target, const core::SplitRule& rule)
    : context_(context),
      rule_(rule),
      write_(context, std::move(target)),
      sent_share_(context.catalog().budget(), MemoryBudget::Use::kScratch) {
  write_.KeepStoredLabels();
}

absl::Status Split::AddStored(const View& source, const Selection& selection) {
  std::vector<ItemInfo> recordings;
  if (selection.ids.empty()) {
    WK_ASSIGN_OR_RETURN(
        recordings, ListItems(source, selection.filter, "", std::numeric_limits<int32_t>::max()));
  }
  for (const std::string_view id : std::set(selection.ids.begin(), selection.ids.end())) {
    WK_RETURN_IF_ERROR(context_.interruption()());
    WK_ASSIGN_OR_RETURN(LocatedRange located, source.shard().Locate({.id = id}));
    recordings.push_back(std::move(located.recording));
  }
  for (const ItemInfo& recording : recordings) {
    const auto read = [&](int64_t start, int count) {
      return source.shard().Read(recording.metadata->id, start, count);
    };
    WK_RETURN_IF_ERROR(AddRecording(recording, source.settings().channel_names, read));
  }
  return absl::OkStatus();
}

absl::Status Split::AddPieces(size_t count, Make make) {
  WK_RETURN_IF_ERROR(context_.Compute([&](core::Job& job) -> absl::Status {
    for (size_t i = 0; i < count; ++i) {
      WK_RETURN_IF_ERROR(job.Poll());
      WK_ASSIGN_OR_RETURN(const Piece piece, make(i));
      WK_RETURN_IF_ERROR(AddPiece(piece));
    }
    return absl::OkStatus();
  }));
  return sent_share_.Resize(sent_bytes_);
}

absl::Status Split::AddPiece(const Piece& piece) {
  if (!piece.ids.empty())
    return absl::InvalidArgumentError("a piece to split needs `id`, not `ids`");
  const std::string subject = "recording " + core::Quoted(piece.metadata.id);
  auto found = sent_.find(piece.metadata.id);
  if (found == sent_.end()) {
    const core::Clock by_times = piece.times.empty() ? core::Clock::kNone : core::Clock::kNumbers;
    const bool names_clock = piece.clock != core::Clock::kNone && !piece.times.empty();
    Sent sent{.recording = {piece.metadata,
                            piece.values.channels,
                            names_clock ? piece.clock : by_times,
                            {.first = std::min(piece.start.value_or(0), kLatestStart)}}};
    if (piece.NamesChannels()) {
      sent.channel_names = piece.channel_names;
      WK_RETURN_IF_ERROR(
          core::ValidateChannelNames(sent.channel_names, piece.values.channels, subject));
    }
    sent_bytes_ += sent.recording.MemoryBytes();
    found = sent_.emplace(piece.metadata.id, std::move(sent)).first;
  }
  auto& [recording, names] = found->second;
  // Points with times go by those, so the files of several months make one recording.
  if (piece.times.empty() && piece.start.value_or(recording.length()) != recording.length()) {
    return absl::InvalidArgumentError(absl::StrCat(
        subject, ": a piece starts at ", *piece.start, ", and the points before it end at ",
        recording.length(), "; what is split needs each recording once, and in order"));
  }
  WK_ASSIGN_OR_RETURN(const core::ArrangedValues values,
                      core::ArrangeChannels(piece.values, piece.channel_names, names, subject));
  sent_bytes_ -= recording.MemoryBytes();
  WK_RETURN_IF_ERROR(recording.Append(values.view, piece.times));
  sent_bytes_ += recording.MemoryBytes();
  return absl::OkStatus();
}

absl::Status Split::AddRecording(const ItemInfo& recording, const core::ChannelNames& names,
                                 Read read) {
  const std::string subject = "recording " + core::Quoted(recording.metadata->id);
  if (!names.empty() && write_.channel_order().empty()) {
    WK_RETURN_IF_ERROR(write_.ChooseChannelOrder(names, recording.channels, subject));
  }
  core::SplitSource source{.metadata = *recording.metadata,
                           .channels = recording.channels,
                           .clock = recording.clock,
                           .first = recording.first};
  WK_ASSIGN_OR_RETURN(source.sample_times, SampleTimes(recording, read));
  core::Splitter splitter(rule_, std::move(source), report_);
  WK_RETURN_IF_ERROR(splitter.Validate());
  longest_ = std::max(longest_, static_cast<int>(splitter.length()));
  has_dates_ |= recording.clock == core::Clock::kUtc;

  const int64_t points_at_once = kValuesAtOnce / recording.channels;
  for (int64_t start = recording.first; start < recording.length; start += points_at_once) {
    const int64_t end = std::min(recording.length, start + points_at_once);
    WK_ASSIGN_OR_RETURN(const Points points, read(start, static_cast<int>(end - start)));
    std::vector<core::SeriesPtr> series;
    WK_RETURN_IF_ERROR(context_.Compute([&](core::Job& job) -> absl::Status {
      WK_ASSIGN_OR_RETURN(
          const core::ArrangedValues values,
          core::ArrangeChannels(points.values.view(), names, write_.channel_order(), subject));
      WK_RETURN_IF_ERROR(splitter.Add(values.view, points.times, series, job));
      return end == recording.length ? splitter.Finish(series) : absl::OkStatus();
    }));
    windows_ += series.size();
    WK_RETURN_IF_ERROR(write_.Add(series.size(), [&](size_t i) {
      return IncomingSeries{.series = series[i], .named = !names.empty()};
    }));
  }
  return absl::OkStatus();
}

absl::StatusOr<WriteResult> Split::Commit() {
  while (!sent_.empty()) {
    const Sent sent = std::move(sent_.extract(sent_.begin()).mapped());
    const core::Recording& recording = sent.recording;
    const ItemInfo info{.metadata = std::make_shared<core::Metadata>(recording.metadata()),
                        .first = recording.first(),
                        .length = recording.length(),
                        .channels = recording.channels(),
                        .clock = recording.clock()};
    const auto read = [&](int64_t start, int count) -> absl::StatusOr<Points> {
      return Points{start, recording.Read(start, count), recording.ReadTimes(start, count)};
    };
    WK_RETURN_IF_ERROR(AddRecording(info, sent.channel_names, read));
    sent_bytes_ -= recording.MemoryBytes();
    sent_share_.Set(sent_bytes_);
  }
  if (windows_ == 0) return NoWindow(report_);
  write_.PreferLength(longest_);
  return write_.Commit();
}

}  // namespace warpkin::server::db
