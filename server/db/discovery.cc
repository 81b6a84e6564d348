#include "server/db/discovery.h"

#include <string>
#include <utility>
#include <variant>

#include "common/status_macros.h"
#include "core/mining/items.h"
#include "server/db/catalog.h"
#include "server/db/local_shard.h"

namespace warpkin::server::db {
namespace {

// Runs find(content, options, job) on all series or recordings of the view, while the memory that
// bytes_for(content, options, threads) estimates is counted.
template <class Options, class BytesFor, class Find>
auto Discover(const View& view, const char* phase, Options& options, const ProgressWriter& writer,
              const BytesFor& bytes_for, const Find& find) {
  using Result = decltype(find(view.whole().snapshot(), options, std::declval<core::Job&>()));
  Context& context = view.context();
  const auto run = [&](const auto& content) -> Result {
    const size_t bytes = bytes_for(content, options, context.catalog().scheduler().threads());
    WK_ASSIGN_OR_RETURN(const auto scratch, context.Scratch(bytes));
    context.WillFree(bytes);
    const auto work = [&](const core::Progress& progress, core::Job& job) {
      if (progress) progress(0, 1);  // The first step may take long.
      options.progress = progress;
      return find(content, options, job);
    };
    return context.RunWithProgress(phase, writer, work);
  };
  return std::visit(run, view.whole().version().content);
}

// Distances to another collection mean nothing unless both prepare the same channels alike.
absl::Status RequireAlike(const View& view, const View& other) {
  const core::Settings& ours = view.settings();
  const core::Settings& theirs = other.settings();
  const bool named = !ours.channel_names.empty() && !theirs.channel_names.empty();
  const char* difference = nullptr;
  if (view.kind() != other.kind()) {
    difference = "one holds series and the other recordings";
  } else if (ours.normalize != theirs.normalize) {
    difference = "they differ in `normalize`";
  } else if (named && !core::SameChannels(ours.channel_names, theirs.channel_names)) {
    difference = "their channels differ in name or order";
  }
  if (difference == nullptr) return absl::OkStatus();
  return absl::FailedPreconditionError(
      std::string("the collection cannot be compared with its reference: ") + difference);
}

}  // namespace

absl::StatusOr<core::SuggestedLength> SuggestLength(const View& view,
                                                    const core::DiscoveryOptions& options) {
  WK_RETURN_IF_ERROR(view.LoadWhole());
  const core::RecordingSet& recordings = view.whole().version().recordings();
  const core::Items::Scope scope{options.filter, options.range, core::kMinItemLength};
  const size_t most_runs = core::Items::Estimate(recordings, scope).runs;
  WK_ASSIGN_OR_RETURN(const auto scratch,
                      view.context().Scratch(most_runs * sizeof(core::ItemRun)));
  return view.context().Compute([&](core::Job& job) {
    return core::SuggestLength(recordings, options.filter, options.range, job);
  });
}

absl::StatusOr<core::Motifs> FindMotifs(const View& view, core::MotifOptions options,
                                        const ProgressWriter& progress) {
  WK_RETURN_IF_ERROR(view.LoadWhole());
  return Discover(
      view, "motifs", options, progress,
      [](const auto&... arguments) { return core::MotifMemoryBytes(arguments...); },
      [](auto&... arguments) { return core::FindMotifs(arguments...); });
}

absl::StatusOr<core::Anomalies> FindAnomalies(const View& view, const View* other,
                                              core::AnomalyOptions options,
                                              const ProgressWriter& progress) {
  if (other != nullptr) {
    WK_RETURN_IF_ERROR(RequireAlike(view, *other));
    WK_RETURN_IF_ERROR(other->LoadWhole());
    const auto& content = other->whole().version().content;
    core::Reference reference = options.reference.value_or(core::Reference());
    reference.recordings = std::get_if<core::RecordingSet>(&content);
    reference.snapshot = std::get_if<core::Snapshot>(&content);
    options.reference = std::move(reference);
  }
  WK_RETURN_IF_ERROR(view.LoadWhole());
  return Discover(
      view, "anomalies", options, progress,
      [](const auto&... arguments) { return core::AnomalyMemoryBytes(arguments...); },
      [](auto&... arguments) { return core::FindAnomalies(arguments...); });
}

}  // namespace warpkin::server::db
