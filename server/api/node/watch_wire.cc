#include "server/api/node/watch_wire.h"

#include <cmath>
#include <string>
#include <utility>

#include "server/api/decode.h"
#include "server/api/encode.h"
#include "server/db/watch.h"

namespace warpkin::server {
namespace {

using node::v1::AskRequest;
using node::v1::AskResponse;

constexpr size_t kBytesPerMatch = 48;

void EncodeMatch(const core::WatchMatch& match, node::v1::WatchMatch& wire) {
  wire.set_pattern(match.pattern);
  wire.set_start(match.start);
  wire.set_distance(match.distance);
  wire.set_start_time(match.start_time);
  wire.set_end_time(match.end_time);
}

core::WatchMatch DecodeMatch(const node::v1::WatchMatch& wire) {
  return {wire.pattern(), wire.start(), wire.distance(), wire.start_time(), wire.end_time()};
}

template <class Messages>
absl::Status AddLeg(const db::WatchLeg& leg, Messages& messages) {
  WK_RETURN_IF_ERROR(messages.MakeRoom(leg.id.size() + leg.track->held.size() * kBytesPerMatch));
  node::v1::Leg& wire = *messages.message().add_legs();
  wire.set_id(std::string(leg.id));
  wire.set_first(leg.track->first);
  wire.set_passed(leg.track->passed);
  wire.set_until(leg.until);
  for (const core::WatchMatch& held : leg.track->held) EncodeMatch(held, *wire.add_held());
  return absl::OkStatus();
}

core::Track DecodeTrack(const node::v1::Leg& wire) {
  core::Track track{.first = wire.first(), .passed = wire.passed()};
  for (const node::v1::WatchMatch& held : wire.held()) track.held.push_back(DecodeMatch(held));
  return track;
}

bool IsValid(const core::Track& track, int64_t until, const core::Watcher& watcher) {
  int last_pattern = -1;
  for (const core::WatchMatch& held : track.held) {
    const bool known = held.pattern > last_pattern && held.pattern < std::ssize(watcher.patterns());
    if (!known || !IsPosition(held.start) || !(held.distance >= 0)) return false;
    if (held.start + watcher.patterns()[held.pattern].values.length() > track.passed) return false;
    last_pattern = held.pattern;
  }
  return track.first >= 0 && track.first <= track.passed && track.passed <= until &&
         IsPosition(until);
}

absl::StatusOr<core::Watcher> DecodeWatcher(const AskRequest& request, const db::View& view) {
  const v1::FindRequest& wire = request.question().advance();
  WK_ASSIGN_OR_RETURN(const db::DistanceSpec distance, DistanceOf(wire, view));
  WK_ASSIGN_OR_RETURN(const auto options, SearchOptionsOf(wire, distance.comparison));
  WK_ASSIGN_OR_RETURN(const core::Spacing spacing, core::Spacing::Parse(wire.spacing()));
  WK_ASSIGN_OR_RETURN(const auto given, DecodeNodePatterns(request, view));
  if (given.empty() || std::ssize(given) > db::kMaxWatchPatterns ||
      std::ssize(given) != request.source_incarnations_size() || std::isinf(options.max_distance)) {
    return MalformedNodeMessage();
  }
  std::vector<core::WatchPattern> patterns;
  for (const db::Pattern& pattern : given) {
    const core::ValuesView values = pattern.values.view;
    patterns.push_back({{{values.data.begin(), values.data.end()}, values.channels},
                        request.source_incarnations(static_cast<int>(patterns.size())),
                        pattern.source_start});
  }
  WK_ASSIGN_OR_RETURN(const auto normalize, DecodeNormalize(request.normalize()));
  return core::Watcher(std::move(patterns), options, spacing,
                       normalize.value_or(view.settings().normalize));
}

}  // namespace

absl::Status AddStates(std::span<const db::RecordingState> states, NodeReplies& replies) {
  for (const db::RecordingState& state : states) {
    WK_RETURN_IF_ERROR(replies.MakeRoom(state.id.size()));
    node::v1::RecordingState& wire = *replies.message().add_states();
    wire.set_id(state.id);
    wire.set_incarnation(state.incarnation);
    wire.set_first(state.first);
    wire.set_length(state.length);
    wire.set_selected(state.selected);
  }
  return absl::OkStatus();
}

std::vector<db::RecordingState> DecodeStates(const AskResponse& reply) {
  std::vector<db::RecordingState> states;
  for (const node::v1::RecordingState& wire : reply.states()) {
    states.push_back({wire.id(), wire.incarnation(), wire.first(), wire.length(), wire.selected()});
  }
  return states;
}

absl::Status AddAdvance(const core::Watcher& watcher, std::span<const db::WatchLeg> legs,
                        NodeRequests& requests) {
  v1::FindRequest& options = *requests.message().mutable_question()->mutable_advance();
  Encode(watcher.options().comparison, *options.mutable_comparison());
  options.set_max_distance(watcher.options().max_distance);
  options.set_pruning(EncodeEnum<v1::Pruning>(watcher.options().pruning));
  options.set_spacing(watcher.spacing().ToString());
  requests.message().set_normalize(EncodeEnum<v1::Normalize>(watcher.normalize()));
  for (const core::WatchPattern& pattern : watcher.patterns()) {
    const db::Pattern values{.values = {pattern.values.view()},
                             .source_start = pattern.source_start};
    WK_RETURN_IF_ERROR(AddPatterns({&values, 1}, requests));
    requests.message().add_source_incarnations(pattern.source_incarnation);
  }
  for (const db::WatchLeg& leg : legs) WK_RETURN_IF_ERROR(AddLeg(leg, requests));
  return absl::OkStatus();
}

absl::Status AnswerAdvance(const AskRequest& request, const db::View& view, NodeReplies& replies) {
  constexpr int64_t kMostPairs = int64_t{1} << 23;  // Of a pattern and a start. A step has fewer.
  WK_ASSIGN_OR_RETURN(const core::Watcher watcher, DecodeWatcher(request, view));
  std::vector<core::Track> tracks(request.legs_size());
  std::vector<db::WatchLeg> legs;
  int64_t points = 0;
  for (const node::v1::Leg& wire : request.legs()) {
    core::Track& track = tracks[legs.size()];
    track = DecodeTrack(wire);
    if (!IsValid(track, wire.until(), watcher)) return MalformedNodeMessage();
    points += wire.until() - track.passed;
    if (points > kMostPairs / std::ssize(watcher.patterns())) return MalformedNodeMessage();
    legs.push_back({wire.id(), &track, wire.until()});
  }
  WK_ASSIGN_OR_RETURN(const db::WatchReports reports, view.shard().Advance(watcher, legs));
  Encode(reports.stats, 0, *replies.message().mutable_report());
  for (const db::WatchLeg& leg : legs) WK_RETURN_IF_ERROR(AddLeg(leg, replies));
  for (const db::WatchReports::OfLeg& of_leg : reports.legs) {
    for (const core::WatchMatch& match : of_leg.matches) {
      WK_RETURN_IF_ERROR(replies.MakeRoom(of_leg.label.size()));
      node::v1::LegReport& wire = *replies.message().add_leg_reports();
      wire.set_leg(of_leg.leg);
      wire.set_label(of_leg.label);
      wire.set_clock(EncodeEnum<v1::Clock>(of_leg.clock));
      EncodeMatch(match, *wire.mutable_match());
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<db::WatchReports> DecodeAdvance(const AskResponse& reply,
                                               std::span<const db::WatchLeg> legs) {
  if (reply.legs_size() != std::ssize(legs)) return MalformedNodeMessage();
  db::WatchReports reports{.stats = DecodeStats(reply.report())};
  for (const node::v1::LegReport& wire : reply.leg_reports()) {
    if (wire.leg() >= legs.size()) return MalformedNodeMessage();
    if (reports.legs.empty() || reports.legs.back().leg != wire.leg()) {
      WK_ASSIGN_OR_RETURN(const auto clock, DecodeEnum<core::Clock>(wire.clock(), "clock"));
      reports.legs.push_back({wire.leg(), wire.label(), clock});
    }
    reports.legs.back().matches.push_back(DecodeMatch(wire.match()));
  }
  for (int i = 0; i < reply.legs_size(); ++i) *legs[i].track = DecodeTrack(reply.legs(i));
  return reports;
}

}  // namespace warpkin::server
