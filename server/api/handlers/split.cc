// Cutting recordings into series.
#include "server/db/split.h"

#include <cmath>
#include <optional>

#include "server/api/decode.h"
#include "server/api/encode.h"
#include "server/api/handlers/handlers.h"
#include "server/api/handlers/write.h"

namespace warpkin::server::handlers {
namespace {

absl::StatusOr<core::SplitRule> DecodeRule(const v1::SplitRule& wire) {
  WK_ASSIGN_OR_RETURN(core::SplitRule rule, core::SplitRule::Parse(wire.size(), wire.time_zone()));
  WK_ASSIGN_OR_RETURN(rule.missing, DecodeEnum<core::Missing>(wire.missing(), "missing"));
  rule.step = wire.time_step();
  if (rule.step >= 0 && std::isfinite(rule.step)) return rule;
  return absl::InvalidArgumentError("the time step must be a finite number above 0");
}

absl::Status AddStored(Call& call, const v1::StoredRecordings& wire, db::Split& split) {
  WK_ASSIGN_OR_RETURN(const auto view, db::View::OfRecordings(call, wire.collection()));
  WK_ASSIGN_OR_RETURN(const db::Selection selection, SelectionOf(wire));
  return split.AddStored(view, selection);
}

void EncodeWindows(const core::Windows& windows, v1::Windows& wire) {
  wire.set_count(windows.count);
  wire.mutable_ids()->Add(windows.ids.begin(), windows.ids.end());
}

void EncodeReport(const core::SplitReport& report, v1::SplitResponse& wire) {
  EncodeWindows(report.incomplete, *wire.mutable_incomplete());
  EncodeWindows(report.gapped, *wire.mutable_gapped());
  EncodeWindows(report.crowded, *wire.mutable_crowded());
  EncodeWindows(report.mended, *wire.mutable_mended());
  EncodeWindows(report.irregular, *wire.mutable_irregular());
}

}  // namespace

absl::Status Split(Call& call, Reader<v1::SplitRequest> read, v1::SplitResponse& response) {
  v1::SplitRequest request;
  WK_RETURN_IF_ERROR(ReadBeforeCommit(read, request));
  const v1::SplitRule asked = request.rule();
  const auto source = request.has_source() ? std::optional(request.source()) : std::nullopt;
  WK_ASSIGN_OR_RETURN(const core::SplitRule rule, DecodeRule(asked));
  db::Split split(call, TargetOf(request, CollectionKind::kSeries), rule);
  WK_RETURN_IF_ERROR(split.Begin());
  const auto decode = [&](size_t i) { return DecodePiece(request.pieces(static_cast<int>(i))); };
  WK_RETURN_IF_ERROR(AddUntilCommit(read, request, [&] {
    if (!source || request.pieces().empty()) return split.AddPieces(request.pieces_size(), decode);
    return absl::InvalidArgumentError("give a source or pieces, not both");
  }));
  if (source) WK_RETURN_IF_ERROR(AddStored(call, *source, split));
  WK_ASSIGN_OR_RETURN(const db::WriteResult result, split.Commit());
  EncodeResult(result, *response.mutable_written());
  EncodeCounts(split.counts(), *response.mutable_written());
  EncodeReport(split.report(), response);
  if (split.has_dates())
    response.set_time_zone(asked.time_zone().empty() ? "UTC" : asked.time_zone());
  return absl::OkStatus();
}

}  // namespace warpkin::server::handlers
