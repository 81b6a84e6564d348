#include "core/knn/query_context.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include "core/knn/top_k_collector.h"

namespace warpkin::core {

void QueryContext::Start(const Snapshot& snapshot, const Selection& selection, const Query& query,
                         int threads) {
  const Settings& settings = snapshot.settings();
  const int length = settings.ComparedLength(query.values.length());
  prepared_.channels = query.values.channels;
  prepared_.data.resize(static_cast<size_t>(length) * query.values.channels);
  Prepare(query.values, length, settings.normalize, prepared_.data);

  leaves_one_out_ = false;
  parts_.clear();
  queues_.resize(selection.rows.size());
  for (size_t i = 0; i < selection.rows.size(); ++i) {
    if (selection.rows[i] == nullptr) continue;
    queues_[i].Reset();
    SegmentPart& part =
        parts_.emplace_back(SegmentPart{.segment = snapshot.parts()[i].segment.get(),
                                        .first_key = TopKCollector::FirstKeyOf(i),
                                        .selected = selection.rows[i].get(),
                                        .blocks = &queues_[i],
                                        .shared = threads > 1});
    if (query.left_out == nullptr || leaves_one_out_) continue;
    const std::optional<int> row = part.segment->metadata().Find(query.left_out->id);
    if (!row || !part.selected->Contains(*row)) continue;
    part.left_out = *row;
    leaves_one_out_ = true;
  }
  starts_ = 1;
  if (parts_.size() > 1) Order();
  if (starts_ == 1 && threads > 1) Stripe(threads);
}

// Makes several parts of a large first one, for threads to start in.
void QueryContext::Stripe(int threads) {
  constexpr int kLeastBlocks = 512;
  const int stripes = std::clamp(parts_[0].segment->blocks() / kLeastBlocks, 1, threads);
  parts_[0].stripes = stripes;
  for (int stripe = 1; stripe < stripes; ++stripe) {
    SegmentPart part = parts_[0];
    part.stripe = stripe;
    part.blocks = &queues_.emplace_back();
    parts_.insert(parts_.begin() + stripe, part);
  }
  starts_ = stripes;
}

// The first part sets the limit for the rest, so it is the one most like the query in magnitude and
// length, and of those the largest. Threads start in different parts where they can, so that none
// waits while another ranks the blocks.
void QueryContext::Order() {
  const int magnitude = MagnitudeClass(ExtentOf(prepared_.data));
  const int length = prepared_.length();
  const auto misfit = [&](const SegmentPart& part) {
    const LevelRows& rows = part.segment->rows();
    return std::pair(std::abs(part.segment->family().magnitude_class - magnitude),
                     std::abs(length - std::clamp(length, rows.shortest, rows.longest)));
  };
  std::ranges::sort(
      parts_, {}, [&](const SegmentPart& part) { return std::pair(misfit(part), part.first_key); });
  starts_ = std::ranges::count_if(parts_, [&](const SegmentPart& part) {
    return misfit(part) == misfit(parts_[0]) &&
           2 * part.segment->size() > parts_[0].segment->size();
  });
}

}  // namespace warpkin::core
