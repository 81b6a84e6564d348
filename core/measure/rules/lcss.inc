// Longest common subsequence: one less the share of the shorter series that finds a match. The
// matrix counts the rows left without one, so that it is a least cost like the others.
struct Lcss {
  static double Unmatched(double cost, int rows, int columns) {
    return 1 - (rows - cost) / std::min(rows, columns);
  }
  // The thousandth covers the rounding of 1 - distance, and admits no further whole count.
  static double RowsUnmatched(double distance, int rows, int columns) {
    return rows - (1 - distance) * std::min(rows, columns) + 1e-3;
  }

  static constexpr MeasureTraits kTraits = {.name = "lcss",
                                            .description = "Longest common subsequence",
                                            .parameters = Edr::kParameters,
                                            .pair = PairCost::kMismatch,
                                            .row_skip = SkipCost::kOne,
                                            .column_skip = SkipCost::kFree,
                                            .distance = Unmatched,
                                            .cost = RowsUnmatched};

  template <class V>
  static V Cell(const CellInputs<V>& in) {
    return Least(Least(Plus(in.diagonal, in.pair), Plus(in.above, in.row_skip)), in.left);
  }
};
