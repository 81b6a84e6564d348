// Getting, listing and deleting.
#include <algorithm>

#include "absl/strings/escaping.h"
#include "server/api/decode.h"
#include "server/api/encode.h"
#include "server/api/handlers/handlers.h"
#include "server/api/handlers/stream.h"
#include "server/db/items.h"

namespace warpkin::server::handlers {
namespace {

absl::StatusOr<size_t> DecodePageSize(int asked) {
  constexpr int kDefaultPage = 1'000;
  constexpr int kLargestPage = 10'000;
  WK_RETURN_IF_ERROR(RequireAtLeast("page_size", asked, 0));
  return asked == 0 ? kDefaultPage : std::min(asked, kLargestPage);
}

// Adds to `page` as many of `items` as `size` and the message allow.
void FillPage(std::span<const db::ItemInfo> items, size_t size, v1::ListSeriesResponse& page) {
  size_t bytes = 0;
  for (const db::ItemInfo& item : items) {
    if (std::cmp_equal(page.series_size(), size) || bytes >= transport::kChunkBytes) {
      page.set_next_page_token(absl::WebSafeBase64Escape(page.series().rbegin()->id()));
      return;
    }
    bytes += kItemBytes + EncodedBytes(*item.metadata);
    Encode(item, *page.add_series());
  }
}

}  // namespace

absl::Status GetSeries(Call& call, const v1::GetSeriesRequest& request,
                       Writer<v1::GetSeriesResponse> write) {
  WK_ASSIGN_OR_RETURN(const auto view, db::View::OfSeries(call, request.collection()));
  WK_ASSIGN_OR_RETURN(const db::Selection selection, SelectionOf(request));
  v1::Series named;
  EncodeChannelNames(view.settings(), named);
  const size_t name_bytes = named.ByteSizeLong();
  ChunkedWriter replies(write);
  WK_RETURN_IF_ERROR(db::StreamSeries(view, selection, [&](auto selected) {
    for (const core::SeriesPtr& series : selected) {
      const size_t value_bytes = std::span(series->values.data).size_bytes();
      WK_RETURN_IF_ERROR(replies.MakeRoom(EncodedBytes(*series) + name_bytes + value_bytes));
      v1::Series& wire = *replies.message().add_series();
      Encode(*series, wire);
      EncodeChannelNames(view.settings(), wire);
    }
    return absl::OkStatus();
  }));
  return replies.Send();
}

absl::Status ListSeries(Call& call, const v1::ListSeriesRequest& request,
                        v1::ListSeriesResponse& response) {
  WK_ASSIGN_OR_RETURN(const auto view, db::View::Open(call, request.collection()));
  WK_ASSIGN_OR_RETURN(const auto filter, FilterOf(request));
  WK_ASSIGN_OR_RETURN(const size_t size, DecodePageSize(request.page_size()));
  std::string after;
  if (!absl::WebSafeBase64Unescape(request.page_token(), &after)) {
    return absl::InvalidArgumentError("the page token is not one that a list returned");
  }
  // One more than fits shows whether there is another page.
  WK_ASSIGN_OR_RETURN(const auto items, db::ListItems(view, filter, after, size + 1));
  FillPage(items, size, response);
  return absl::OkStatus();
}

absl::Status DeleteSeries(Call& call, const v1::DeleteSeriesRequest& request,
                          v1::DeleteSeriesResponse& response) {
  if (request.ids().empty() && !request.has_filter()) {
    return absl::InvalidArgumentError("a delete needs ids or a filter");
  }
  WK_ASSIGN_OR_RETURN(db::Selection selection, SelectionOf(request));
  selection.ignore_missing = request.ignore_missing();
  WK_ASSIGN_OR_RETURN(const size_t deleted, db::DeleteItems(call, request.collection(), selection));
  response.set_deleted(static_cast<int64_t>(deleted));
  return absl::OkStatus();
}

}  // namespace warpkin::server::handlers
