// Euclidean distance: the root of the sum of squared differences, point by point.
struct Euclidean {
  static constexpr MeasureTraits kTraits = {.name = "euclidean",
                                            .description = "Euclidean distance, point by point",
                                            .pair = PairCost::kSquared,
                                            .lock_step = true,
                                            .distance = Dtw::Root,
                                            .cost = Dtw::Square};

  template <class V>
  static V Cell(const CellInputs<V>& in) {
    return Plus(in.diagonal, in.pair);
  }
};
