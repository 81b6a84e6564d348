// Getting, listing and deleting.
#include <algorithm>
#include <limits>

#include "absl/strings/escaping.h"
#include "server/api/decode.h"
#include "server/api/encode.h"
#include "server/api/handlers/handlers.h"
#include "server/api/handlers/stream.h"

namespace warpkin::server::handlers {
namespace {

constexpr size_t kAll = std::numeric_limits<size_t>::max();

size_t TextBytes(const core::Metadata& metadata) {
  size_t bytes = metadata.id.size() + metadata.label.size();
  for (const auto& [key, value] : metadata.tags) {
    const auto* text = std::get_if<std::string>(&value);
    bytes += kItemBytes / 4 + key.size() + (text == nullptr ? 0 : text->size());
  }
  return bytes;
}

// These let one piece of code serve both kinds of collection.
const core::Metadata& MetadataOf(const core::Series& series) { return series; }
const core::Metadata& MetadataOf(const core::Recording& recording) { return recording.metadata(); }
int64_t LengthOf(const core::Series& series) { return series.values.length(); }
int64_t LengthOf(const core::Recording& recording) { return recording.length(); }

std::vector<core::SeriesPtr> Matching(const core::Snapshot& snapshot, const core::Filter& filter,
                                      std::string_view after, size_t limit) {
  return snapshot.List(filter, after, limit);
}

std::vector<core::RecordingPtr> Matching(const core::RecordingSet& set, const core::Filter& filter,
                                         std::string_view after, size_t limit) {
  std::vector<core::RecordingPtr> matching;
  for (const core::RecordingPtr& recording : set.recordings()) {
    if (matching.size() == limit) break;
    const core::Metadata& metadata = recording->metadata();
    if (core::IdLess(after, metadata.id) && filter.Matches(metadata)) matching.push_back(recording);
  }
  return matching;
}

absl::StatusOr<core::Snapshot> Without(const core::Snapshot& snapshot,
                                       std::span<const std::string> ids, core::Job& job) {
  return snapshot.Without(ids, job);
}

absl::StatusOr<core::RecordingSet> Without(const core::RecordingSet& set,
                                           std::span<const std::string> ids, core::Job& /*job*/) {
  return set.Without(ids);
}

// What a request's `ids` or `filter` select.
template <class Content, class Request>
auto Select(const Content& content, StoredKind kind, const Request& request, bool ignore_missing)
    -> absl::StatusOr<std::vector<decltype(content.Find(""))>> {
  if (request.has_filter() && !request.ids().empty()) {
    return absl::InvalidArgumentError("give ids or a filter, not both");
  }
  WK_ASSIGN_OR_RETURN(const core::Filter filter, FilterOf(request));
  if (request.ids().empty()) return Matching(content, filter, "", kAll);
  std::vector<decltype(content.Find(""))> selected;
  for (const std::string& id : request.ids()) {
    if (auto found = content.Find(id)) {
      selected.push_back(std::move(found));
    } else if (!ignore_missing) {
      return NoSuchId(id, kind);
    }
  }
  return selected;
}

// Adds to `page` as many of `items` as `size` and the message allow.
template <class Items>
void FillPage(const Items& items, size_t size, v1::ListSeriesResponse& page) {
  size_t bytes = 0;
  for (const auto& item : items) {
    if (std::cmp_equal(page.series_size(), size) || bytes >= transport::kChunkBytes) {
      page.set_next_page_token(absl::WebSafeBase64Escape(page.series().rbegin()->id()));
      return;
    }
    bytes += kItemBytes + TextBytes(MetadataOf(*item));
    Encode(*item, *page.add_series());
  }
}

// The version without what `request` selects, whose `ids` it sets.
template <class Content>
absl::StatusOr<Version> AfterDelete(const Content& content, const Version& version,
                                    const v1::DeleteSeriesRequest& request,
                                    std::vector<std::string>& ids, core::Job& job) {
  WK_ASSIGN_OR_RETURN(auto selected,
                      Select(content, version.kind(), request, request.ignore_missing()));
  std::ranges::sort(selected);
  selected.erase(std::ranges::unique(selected).begin(), selected.end());
  int64_t points = version.points;
  for (const auto& item : selected) {
    ids.push_back(MetadataOf(*item).id);
    points -= LengthOf(*item);
  }
  WK_ASSIGN_OR_RETURN(Content next, Without(content, ids, job));
  return Version{std::move(next), points};
}

}  // namespace

absl::Status GetSeries(Call& call, const v1::GetSeriesRequest& request,
                       Writer<v1::GetSeriesResponse> write) {
  WK_ASSIGN_OR_RETURN(const View view,
                      call.catalog().Read(request.collection(), StoredKind::kSeries));
  WK_ASSIGN_OR_RETURN(const auto selected, call.Compute([&](core::Job&) {
    return Select(view.version->series(), StoredKind::kSeries, request, false);
  }));
  v1::Series named;
  EncodeChannelNames(view.version->settings(), named);
  const size_t name_bytes = named.ByteSizeLong();
  ChunkedWriter outbox(write);
  for (const core::SeriesPtr& series : selected) {
    const size_t value_bytes = std::span(series->values.data).size_bytes();
    WK_RETURN_IF_ERROR(outbox.MakeRoom(TextBytes(*series) + name_bytes + value_bytes));
    v1::Series& wire = *outbox.message().add_series();
    Encode(*series, wire);
    EncodeChannelNames(view.version->settings(), wire);
  }
  return outbox.Send();
}

absl::Status ListSeries(Call& call, const v1::ListSeriesRequest& request,
                        v1::ListSeriesResponse& response) {
  constexpr int kDefaultPage = 1'000;
  constexpr int kLargestPage = 10'000;
  WK_ASSIGN_OR_RETURN(const View view, call.catalog().Read(request.collection()));
  WK_ASSIGN_OR_RETURN(const core::Filter filter, FilterOf(request));
  WK_RETURN_IF_ERROR(RequireAtLeast("page_size", request.page_size(), 0));
  const size_t size =
      request.page_size() == 0 ? kDefaultPage : std::min(request.page_size(), kLargestPage);
  std::string after;
  if (!absl::WebSafeBase64Unescape(request.page_token(), &after)) {
    return absl::InvalidArgumentError("the page token is not one that a list returned");
  }
  return call.Compute([&](core::Job&) {
    std::visit(
        [&](const auto& all) { FillPage(Matching(all, filter, after, size + 1), size, response); },
        view.version->content);
    return absl::OkStatus();
  });
}

absl::Status DeleteSeries(Call& call, const v1::DeleteSeriesRequest& request,
                          v1::DeleteSeriesResponse& response) {
  const std::string& name = request.collection();
  if (request.ids().empty() && !request.has_filter()) {
    return absl::InvalidArgumentError("a delete needs ids or a filter");
  }
  WK_ASSIGN_OR_RETURN(const auto edit, call.catalog().BeginEdit(name, call.interruption()));
  if (edit->current() == nullptr) return NoSuchCollection(name);
  const Version& current = *edit->current();
  std::vector<std::string> ids;
  WK_ASSIGN_OR_RETURN(const Version next, call.Compute([&](core::Job& job) {
    return std::visit([&](const auto& all) { return AfterDelete(all, current, request, ids, job); },
                      current.content);
  }));
  if (ids.empty()) return absl::OkStatus();
  call.churned_bytes = current.MemoryBytes() - std::min(current.MemoryBytes(), next.MemoryBytes());
  response.set_deleted(std::ssize(ids));
  const auto record = [&](Transaction& transaction) {
    return current.kind() == StoredKind::kSeries ? transaction.DeleteSeries(name, ids)
                                                 : transaction.DeleteRecordings(name, ids);
  };
  return edit->Commit(next, record).status();
}

}  // namespace warpkin::server::handlers
