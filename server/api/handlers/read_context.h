#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/slices.h"
#include "core/pairwise/align.h"
#include "core/snn/graph_cache.h"
#include "server/api/call.h"
#include "server/api/decode.h"
#include "server/api/encode.h"
#include "server/api/handlers/stream.h"
#include "warpkin/v1/search.pb.h"

namespace warpkin::server::handlers {

// What every question about a collection of series starts from: one version of it, and a distance.
class ReadContext {
 public:
  // `wire` is any message with a `comparison` and perhaps an `snn`.
  template <class Message>
  static absl::StatusOr<ReadContext> Open(Call& call, const std::string& name,
                                          const Message& wire) {
    WK_ASSIGN_OR_RETURN(View view, call.catalog().Read(name, StoredKind::kSeries));
    ReadContext inquiry(call, std::move(view));
    WK_ASSIGN_OR_RETURN(inquiry.comparison,
                        DecodeComparison(wire.comparison(), inquiry.settings()));
    if constexpr (requires { wire.snn(); }) {
      WK_ASSIGN_OR_RETURN(inquiry.snn, SnnOf(wire, inquiry.snapshot()));
    }
    return inquiry;
  }

  Call& call() const { return call_; }
  Collection& collection() const { return *view_.collection; }
  const Version& version() const { return *view_.version; }
  const core::Snapshot& snapshot() const { return version().series(); }
  const core::Settings& settings() const { return version().settings(); }

  template <class Response>
  void EchoInto(Response& response) const {
    Echo(version(), comparison, snn, response);
  }

  // Sets `graph` to one that serves `s`, waiting for its build if need be.
  absl::Status ObtainGraph(size_t s, const ProgressWriter& progress);

  // The same for the s of `snn`. Does nothing without one.
  absl::Status ObtainGraphIfSnn(const ProgressWriter& progress);

  absl::Status Align(core::ValuesView a, core::ValuesView b, v1::Path& path) const;

  // Answers `queries` by compute(slice, job), in slices that bound the memory of their `k` hits,
  // and hands take(query, answer) each answer outside the compute slot.
  template <class Compute, class Take>
  absl::Status Answer(std::span<const core::Query> queries, size_t k, const Compute& compute,
                      const Take& take) {
    constexpr size_t kBytesPerHit = 64;
    const size_t answer_bytes =
        (std::min(k, snapshot().size()) + (snn ? snn->s : 0)) * kBytesPerHit;
    return core::ForEachSlice(queries, call_.ItemsAtOnce(answer_bytes), [&](auto slice) {
      WK_ASSIGN_OR_RETURN(const auto scratch, call_.Scratch(slice.size() * answer_bytes));
      WK_ASSIGN_OR_RETURN(auto answers,
                          call_.Compute([&](core::Job& job) { return compute(slice, job); }));
      answers.front().stats += std::exchange(graph.stats, {});
      call_.Count(collection(), answers);
      for (size_t i = 0; i < slice.size(); ++i) WK_RETURN_IF_ERROR(take(slice[i], answers[i]));
      return absl::OkStatus();
    });
  }

  core::Comparison comparison;
  std::optional<core::Snn> snn;
  core::ObtainedGraph graph;

 private:
  ReadContext(Call& call, View view) : call_(call), view_(std::move(view)) {}

  Call& call_;
  View view_;
};

}  // namespace warpkin::server::handlers
