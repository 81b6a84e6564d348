// Dynamic time warping: the root of the least sum of squared differences along a warping path.
struct Dtw {
  static double Root(double cost, int /*rows*/, int /*columns*/) { return std::sqrt(cost); }
  static double Square(double distance, int /*rows*/, int /*columns*/) {
    return distance * distance;
  }

  static constexpr MeasureTraits kTraits = {.name = "dtw",
                                            .description = "Dynamic time warping",
                                            .pair = PairCost::kSquared,
                                            .distance = Root,
                                            .cost = Square};

  template <class V>
  static V Cell(const CellInputs<V>& in) {
    return Plus(in.pair, Least(Least(in.diagonal, in.above), in.left));
  }
};
