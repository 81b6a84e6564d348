#include "server/api/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <exception>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "proto/transport.h"

namespace warpkin::server {
namespace {

using prometheus::Labels;

// Reads the catalog at each scrape, so that a dropped collection's metrics go with it.
class CatalogMetrics : public prometheus::Collectable {
 public:
  explicit CatalogMetrics(Catalog& catalog) : catalog_(catalog) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    prometheus::Registry registry;
    const auto gauge = [&](const char* name, const char* help, const Labels& labels, auto value) {
      prometheus::BuildGauge().Name(name).Help(help).Register(registry).Add(labels).Set(
          static_cast<double>(value));
    };
    const auto counter = [&](const char* name, const char* help, const Labels& labels, auto value) {
      prometheus::BuildCounter().Name(name).Help(help).Register(registry).Add(labels).Increment(
          static_cast<double>(value));
    };
    gauge("warpkin_memory_bytes", "Memory counted against the budget", {},
          catalog_.budget().Used());
    gauge("warpkin_memory_budget_bytes", "The memory budget", {}, catalog_.budget().limit());
    gauge("warpkin_disk_bytes", "The size of the store's files", {}, catalog_.store().DiskBytes());
    for (const CollectionPtr& collection : catalog_.List()) {
      const Labels named = {{"collection", collection->name()}};
      const VersionPtr version = collection->Current();
      const Totals totals = collection->totals();
      const core::SearchStats& report = totals.report;
      gauge("warpkin_series", "Series or recordings", named, version->size());
      gauge("warpkin_collection_bytes", "Memory without graphs", named, version->MemoryBytes());
      counter("warpkin_queries_total", "Queries answered", named, totals.queries);
      counter("warpkin_candidates_total", "Candidates of all queries", named, report.candidates);
      counter("warpkin_completed_total", "Exact distances finished", named, report.completed);
      for (size_t i = 0; i < report.pruned.size(); ++i) {
        counter("warpkin_pruned_total", "Candidates pruned at each stage",
                {{"collection", collection->name()}, {"stage", core::kStageNames[i]}},
                report.pruned[i]);
      }
    }
    return registry.Collect();
  }

 private:
  Catalog& catalog_;
};

}  // namespace

struct Metrics::State {
  State(Catalog& catalog, const std::string& address)
      : of_catalog(std::make_shared<CatalogMetrics>(catalog)), exposer(address) {
    exposer.RegisterCollectable(registry);
    exposer.RegisterCollectable(of_catalog);
  }

  std::shared_ptr<prometheus::Registry> registry = std::make_shared<prometheus::Registry>();
  prometheus::Family<prometheus::Counter>& calls = prometheus::BuildCounter()
                                                       .Name("warpkin_calls_total")
                                                       .Help("Calls ended")
                                                       .Register(*registry);
  prometheus::Family<prometheus::Histogram>& latency = prometheus::BuildHistogram()
                                                           .Name("warpkin_call_seconds")
                                                           .Help("The duration of calls")
                                                           .Register(*registry);
  const prometheus::Histogram::BucketBoundaries buckets = {1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1,
                                                           0.3,  1,    3,    10,   30,   100};
  std::shared_ptr<CatalogMetrics> of_catalog;
  prometheus::Exposer exposer;
};

Metrics::Metrics(Catalog& catalog) : catalog_(catalog) {}

Metrics::~Metrics() = default;

absl::StatusOr<int> Metrics::Serve(const std::string& address) {
  WK_RETURN_IF_ERROR(transport::Address::Parse(address).status());
  try {
    state_ = std::make_unique<State>(catalog_, address);
  } catch (const std::exception&) {
    return absl::FailedPreconditionError(absl::StrCat(
        "cannot serve metrics on ", address, ": it is in use or not an address of this machine"));
  }
  return state_->exposer.GetListeningPorts().front();
}

void Metrics::Record(const char* method, absl::StatusCode code, double seconds) {
  if (!state_) return;
  state_->calls.Add({{"method", method}, {"code", absl::StatusCodeToString(code)}}).Increment();
  state_->latency.Add({{"method", method}}, state_->buckets).Observe(seconds);
}

}  // namespace warpkin::server
