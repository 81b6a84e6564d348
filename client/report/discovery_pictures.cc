#include "client/report/discovery_pictures.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "client/base/describe.h"
#include "client/base/text.h"
#include "client/base/values.h"
#include "client/report/recording_figures.h"
#include "client/report/trace.h"
#include "common/status_macros.h"
#include "fmt/core.h"

namespace warpkin::report {
namespace {

// For each motif. More would hide the recording.
constexpr size_t kMostOccurrences = 100;

// An item, and the one whose distance from it gave it its rank.
struct Pair {
  Mark mark;
  const Match* other = nullptr;
};

struct Findings {
  std::string_view collection;
  std::string_view other_collection;
  std::string_view other_noun;
  Marks marks;
  std::vector<Pair> pairs;
};

// A chart for each of the first channels.
absl::StatusOr<std::vector<Figure>> DrawSubsequences(const Client& client, const Findings& findings,
                                                     const Pair& pair) {
  const Match& other = *pair.other;
  WK_ASSIGN_OR_RETURN(const RecordingPiece piece,
                      client.ReadRecording(findings.other_collection, other.id,
                                           {other.start, other.end - other.start}));
  std::string name = fmt::format("{} from {}", findings.other_noun, SpellStart(other));
  if (other.id != pair.mark.match->id) name += " in " + other.id;
  std::vector<Figure> figures;
  for (int channel = 0; channel < std::min(piece.values.channels, kCloseUpColumns); ++channel) {
    WK_ASSIGN_OR_RETURN(const LineChart chart,
                        CloseUp(client, findings.collection, findings.marks, pair.mark,
                                {name, piece.values.channel(channel), channel}));
    figures.push_back(Draw(chart));
  }
  return figures;
}

// Likewise, for two series as they were compared.
absl::StatusOr<std::vector<Figure>> DrawSeries(const Client& client, const Findings& findings,
                                               const Pair& pair) {
  const Match& match = *pair.mark.match;
  const Comparison& comparison = findings.marks.settings.comparison;
  Query query{.id = match.id};
  if (findings.other_collection != findings.collection) {
    WK_ASSIGN_OR_RETURN(std::vector<Series> stored, client.Get(findings.collection, {match.id}));
    query = {.values = std::move(stored.front().values)};
  }
  WK_ASSIGN_OR_RETURN(const Prepared item,
                      client.Prepare(findings.other_collection, query, comparison));
  WK_ASSIGN_OR_RETURN(const Prepared other, client.Prepare(findings.other_collection,
                                                           {.id = pair.other->id}, comparison));
  const int channels = std::min({item.values.channels, other.values.channels, kCloseUpColumns});
  std::vector<Figure> figures;
  figures.reserve(channels);
  for (int channel = 0; channel < channels; ++channel) {
    figures.push_back(Draw(LineChart{
        .title = fmt::format("{}. distance {:.4g}", pair.mark.rank + 1, match.distance),
        .x = {.label = "position", .whole = true},
        .y = {.label = ChannelTitle(item.values, channel)},
        .curves = {{match.id, TraceOf(item.values.channel(channel)), Color(pair.mark.rank),
                    Stroke::kBold},
                   {pair.other->id, TraceOf(other.values.channel(channel)), kInk, Stroke::kDashed}},
        .width = kPictureWidth / kCloseUpColumns,
        .height = 140}));
  }
  return figures;
}

Figure Caption(std::string_view text) {
  return {kPictureWidth, 30,
          TextElement(12, 20, text, kPictureWidth - 24, R"(font-weight="bold")")};
}

absl::StatusOr<Figure> DrawFindings(const Client& client, const Findings& findings,
                                    const Coverage& coverage) {
  const size_t count = findings.pairs.size();
  const bool of_series = coverage.length == 0;
  std::vector<Figure> panels;
  if (of_series || count == 0) {
    panels.push_back(Caption(fmt::format("{} in {} ({})", Counted(count, findings.marks.noun),
                                         findings.collection, Describe(coverage.settings))));
  } else {
    WK_ASSIGN_OR_RETURN(panels, DrawOverviews(client, findings.collection, findings.marks));
  }
  std::vector<Figure> close_ups;
  for (size_t rank = 0; rank < std::min(count, kMostCloseUps); ++rank) {
    const auto draw = of_series ? DrawSeries : DrawSubsequences;
    WK_ASSIGN_OR_RETURN(const auto figures, draw(client, findings, findings.pairs[rank]));
    close_ups.insert(close_ups.end(), figures.begin(), figures.end());
  }
  // With several channels, each pair has a row.
  panels.push_back(Grid(close_ups, coverage.settings.channels == 2 ? 2 : kCloseUpColumns));
  return Grid(panels, 1);
}

}  // namespace

absl::StatusOr<Figure> DrawMotifs(const Client& client, std::string_view collection,
                                  const Motifs& found) {
  Findings findings{collection, collection, "again", {"motif", "motifs", found.coverage.settings}};
  for (const Motif& motif : found.motifs) {
    const size_t rank = findings.pairs.size();
    findings.pairs.push_back({{&motif.a, rank}, &motif.b});
    findings.marks.all.push_back({&motif.a, rank});
    findings.marks.all.push_back({&motif.b, rank});
    for (size_t i = 0; i < std::min(motif.occurrences.size(), kMostOccurrences); ++i) {
      findings.marks.all.push_back({&motif.occurrences[i], rank, /*minor=*/true});
    }
  }
  return DrawFindings(client, findings, found.coverage);
}

absl::StatusOr<Figure> DrawAnomalies(const Client& client, std::string_view collection,
                                     const Anomalies& found,
                                     std::string_view reference_collection) {
  Findings findings{collection,
                    reference_collection.empty() ? collection : reference_collection,
                    "neighbour",
                    {"anomaly", "anomalies", found.coverage.settings}};
  for (const Anomaly& anomaly : found.anomalies) {
    const Mark mark{&anomaly.item, findings.pairs.size()};
    findings.pairs.push_back({mark, &anomaly.neighbor});
    findings.marks.all.push_back(mark);
  }
  return DrawFindings(client, findings, found.coverage);
}

}  // namespace warpkin::report
