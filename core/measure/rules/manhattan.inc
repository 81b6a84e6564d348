// Manhattan distance: the sum of absolute differences, point by point.
struct Manhattan : Euclidean {
  static constexpr MeasureTraits kTraits = {.name = "manhattan",
                                            .description = "Manhattan distance, point by point",
                                            .pair = PairCost::kAbsolute,
                                            .lock_step = true};
};
