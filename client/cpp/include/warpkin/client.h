#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "warpkin/clusters.h"
#include "warpkin/collection.h"
#include "warpkin/discovery.h"
#include "warpkin/evaluation.h"
#include "warpkin/recording.h"
#include "warpkin/relabel.h"
#include "warpkin/search.h"
#include "warpkin/series.h"
#include "warpkin/settings.h"
#include "warpkin/split.h"
#include "warpkin/watch.h"

namespace warpkin {

class Connection;

inline constexpr std::string_view kDefaultAddress = "127.0.0.1:7411";

struct ClientOptions {
  std::string address{kDefaultAddress};  // HOST:PORT.
  std::string api_key;                   // The server's full or read-only key, if it has one.
  bool tls = false;
  std::string tls_ca_file;  // PEM certificates to trust in place of the system's. Implies `tls`.
  bool allow_plaintext_key = false;  // Send the key without TLS to a host other than this one.
  // The deadline of each call. Default: a minute for look-ups, and a day for calls that compute or
  // move data. A server that is gone is noticed long before either.
  std::optional<std::chrono::milliseconds> timeout;
};

// Talks to one server. Thread-safe and cheap to copy; copies share a connection.
//
// Errors carry the server's canonical code and message; UNAVAILABLE means that no server answers.
// A write that returns OK is durable and visible, and one that is refused changes nothing. After
// UNAVAILABLE or DEADLINE_EXCEEDED it has happened wholly or not at all, and may be repeated
// (AppendAtEnd with the same token).
// Sinks run on the calling thread. What a sink has received is complete only if the call returns
// OK.
class Client {
 public:
  // Checks the options. The first call makes the connection.
  static absl::StatusOr<Client> Connect(const ClientOptions& options = {});

  // The same connection with another deadline for each call.
  Client WithTimeout(std::chrono::milliseconds timeout) const;

  // ---- The server

  absl::StatusOr<ServerStatus> GetStatus() const;

  // The measures that the server has. The first is a collection's default.
  absl::StatusOr<std::vector<MeasureInfo>> ListMeasures() const;

  // Hands `sink` the bytes of a consistent copy of the store, in order.
  absl::Status Backup(const Sink<std::string>& sink) const;

  // Loads a backup, whose bytes `source` gives in order, at most 1 MiB at a time. It restores all
  // the chosen collections or none, and returns them.
  absl::StatusOr<std::vector<Collection>> Restore(const Source<std::string>& source,
                                                  const RestoreOptions& options = {}) const;

  // ---- Collections

  absl::StatusOr<Collection> CreateCollection(std::string_view name, const Settings& settings = {},
                                              CollectionKind kind = CollectionKind::kSeries) const;
  absl::StatusOr<std::vector<Collection>> ListCollections() const;
  absl::StatusOr<Collection> GetCollection(std::string_view name) const;
  // Lays `comparison` over the collection's default, durably and without interrupting searches.
  absl::StatusOr<Collection> UpdateCollection(std::string_view name,
                                              const Comparison& comparison) const;
  // The same for all that `settings` sets, except the channels, which cannot change. A retention
  // takes the place of the collection's and applies at once.
  absl::StatusOr<Collection> UpdateSettings(std::string_view name, const Settings& settings) const;
  absl::Status DropCollection(std::string_view name) const;

  // ---- Series

  // Writes all of the series or none. `source` runs on the calling thread.
  absl::StatusOr<WriteResult> Write(std::string_view collection, const Source<Series>& source,
                                    const WriteOptions& options = {}) const;
  absl::StatusOr<WriteResult> Write(std::string_view collection, std::vector<Series> series,
                                    const WriteOptions& options = {}) const;

  // In the order of `ids`. An unknown one is NOT_FOUND.
  absl::StatusOr<std::vector<Series>> Get(std::string_view collection,
                                          const std::vector<std::string>& ids) const;

  // The matching series of one version of the collection, in id order.
  absl::Status Scan(std::string_view collection, const Filter& filter,
                    const Sink<Series>& sink) const;

  // Up to `limit` matching series or recordings without their values, in id order.
  absl::Status List(std::string_view collection, const Filter& filter, const Sink<SeriesInfo>& sink,
                    std::optional<int64_t> limit = std::nullopt) const;

  // Both delete series or recordings, and return how many. An unknown id is NOT_FOUND and deletes
  // nothing, unless `ignore_missing`.
  absl::StatusOr<int64_t> Delete(std::string_view collection, const std::vector<std::string>& ids,
                                 bool ignore_missing = false) const;
  absl::StatusOr<int64_t> DeleteWhere(std::string_view collection, const Filter& filter) const;

  // Both change the labels and tags of series or recordings: all of them or none. An unknown id is
  // NOT_FOUND, unless `ignore_missing`.
  absl::StatusOr<RelabelResult> Relabel(std::string_view collection,
                                        const Source<LabelChange>& changes,
                                        bool ignore_missing = false) const;
  absl::StatusOr<RelabelResult> RelabelWhere(std::string_view collection, const Filter& filter,
                                             const LabelChange& change) const;

  // Both write the days or windows of recordings as series: all of them or none. A series that is
  // there already with the same values stays as it is. `pieces` themselves are not stored.
  absl::StatusOr<SplitResult> Split(std::string_view collection,
                                    const Source<RecordingPiece>& pieces, const SplitRule& rule,
                                    const WriteOptions& options = {}) const;
  absl::StatusOr<SplitResult> SplitStored(std::string_view collection,
                                          const StoredRecordings& source, const SplitRule& rule,
                                          const WriteOptions& options = {}) const;

  // ---- Searching

  absl::StatusOr<Answer> Search(std::string_view collection, const Query& query,
                                const SearchOptions& options = {}) const;

  // Answers queries in order, from one version of the collection. After the first few, `queries`
  // runs on a thread of its own, so that reading, searching and the sinks overlap.
  absl::Status SearchBatch(std::string_view collection, const Source<Query>& queries,
                           const SearchOptions& options, const Sink<Answer>& sink,
                           const ProgressSink& progress = {}) const;

  absl::StatusOr<PairDistance> Distance(std::string_view collection, const Query& a, const Query& b,
                                        const DistanceOptions& options = {}) const;

  // Calls `header` once, and then `row` for each row in order.
  absl::Status DistanceMatrix(std::string_view collection, const MatrixOptions& options,
                              const Sink<MatrixHeader>& header,
                              const Sink<std::vector<double>>& row,
                              const ProgressSink& progress = {}) const;

  // A series as the collection compares it, for drawing.
  absl::StatusOr<Prepared> Prepare(std::string_view collection, const Query& query,
                                   const Comparison& comparison = {}) const;

  // Builds the neighbour graph that SNN searches need, ahead of the first one.
  absl::StatusOr<GraphBuild> BuildGraph(std::string_view collection, int s,
                                        const Comparison& comparison = {},
                                        const ProgressSink& progress = {}) const;

  // Frees the graph of `comparison`, or by default all graphs, and cancels their builds. Returns
  // how many there were.
  absl::StatusOr<int> DropGraphs(std::string_view collection,
                                 const Comparison& comparison = {}) const;

  // ---- Clusters

  // Divides series into groups of like shape. To store the groups, use Relabel.
  absl::StatusOr<Clustering> Cluster(std::string_view collection,
                                     const ClusterOptions& options = {},
                                     const ProgressSink& progress = {}) const;

  // ---- Evaluation

  // Runs `queries` as SearchBatch does.
  absl::Status Classify(std::string_view collection, const Source<Query>& queries,
                        const ClassifyOptions& options, const Sink<Classification>& sink,
                        const ProgressSink& progress = {}) const;

  absl::StatusOr<Evaluation> Evaluate(std::string_view collection,
                                      const EvaluateOptions& options = {},
                                      const ProgressSink& progress = {}) const;

  absl::StatusOr<Tuning> Tune(std::string_view collection, const TuneOptions& options = {},
                              const ProgressSink& progress = {}) const;

  absl::StatusOr<Sweep> SweepSnn(std::string_view collection, const SweepOptions& options = {},
                                 const ProgressSink& progress = {}) const;

  // Scores the measures alone and under SNN, and recommends settings. Fails if none has a score.
  absl::StatusOr<MeasureComparison> CompareMeasures(std::string_view collection,
                                                    const CompareOptions& options = {},
                                                    const ProgressSink& progress = {}) const;

  // ---- Recordings

  // Appends all of the pieces or none. `source` runs on the calling thread. With `replace`, a
  // recording whose first piece starts at 0 becomes exactly what the call sends.
  absl::StatusOr<AppendResult> Append(std::string_view collection,
                                      const Source<RecordingPiece>& source,
                                      const WriteOptions& options = {}) const;
  absl::StatusOr<AppendResult> Append(std::string_view collection, RecordingPiece piece,
                                      const WriteOptions& options = {}) const;

  // The same, but the server places each piece that has no start, so any number of callers may
  // append at once. Points without times go after the recording's last. Points with times go by
  // them: those that the recording holds must be the same, and the rest later than its last.
  absl::StatusOr<AppendResult> AppendAtEnd(std::string_view collection,
                                           const Source<RecordingPiece>& source,
                                           const AppendAtEndOptions& options = {}) const;
  absl::StatusOr<AppendResult> AppendAtEnd(std::string_view collection, RecordingPiece piece,
                                           const AppendAtEndOptions& options = {}) const;

  // Lets the oldest points of recordings expire. No position shifts.
  absl::StatusOr<TrimResult> Trim(std::string_view collection, const TrimOptions& options) const;

  absl::StatusOr<SeriesInfo> GetRecording(std::string_view collection, std::string_view id) const;

  // Hands `sink` a range in consecutive pieces, or returns it as one.
  absl::Status ReadRecording(std::string_view collection, std::string_view id,
                             const ReadOptions& options, const Sink<RecordingPiece>& sink) const;
  absl::StatusOr<RecordingPiece> ReadRecording(std::string_view collection, std::string_view id,
                                               const ReadOptions& options = {}) const;

  // The best subsequences that do not clash. `patterns` runs as SearchBatch's `queries` does.
  absl::StatusOr<Matches> Find(std::string_view collection, Pattern pattern,
                               const FindOptions& options = {}) const;
  absl::Status FindBatch(std::string_view collection, const Source<Pattern>& patterns,
                         const FindOptions& options, const Sink<Matches>& sink) const;

  // The distance from a pattern to the subsequence at every start, in parts or as a whole.
  absl::Status DistanceProfile(std::string_view collection, const Pattern& pattern,
                               const ProfileOptions& options, const Sink<Profile>& sink) const;
  absl::StatusOr<Profile> DistanceProfile(std::string_view collection, const Pattern& pattern,
                                          const ProfileOptions& options = {}) const;

  // Hands `sinks.match` each match of the patterns as points arrive, until `stop` is requested,
  // which returns OK. It begins at `cursor` unless that is empty, and keeps it up to date. Once it
  // has begun, it reconnects by itself for as long as the server is away or has no room for it.
  // Only a timeout that was set limits its time.
  absl::Status Watch(std::string_view collection, const std::vector<Pattern>& patterns,
                     const WatchOptions& options, WatchCursor& cursor, const WatchSinks& sinks,
                     const std::stop_token& stop = {}) const;

  // ---- Motifs and anomalies, among series or the subsequences of recordings

  // The closest pairs.
  absl::StatusOr<Motifs> FindMotifs(std::string_view collection, const MotifOptions& options = {},
                                    const ProgressSink& progress = {}) const;

  // What lies farthest from its nearest neighbour.
  absl::StatusOr<Anomalies> FindAnomalies(std::string_view collection,
                                          const AnomalyOptions& options = {},
                                          const ProgressSink& progress = {}) const;

 private:
  explicit Client(std::shared_ptr<const Connection> connection);

  std::shared_ptr<const Connection> connection_;
};

}  // namespace warpkin
