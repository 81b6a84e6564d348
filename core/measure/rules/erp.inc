// Edit distance with real penalty: absolute differences for pairs, and for a skipped point its
// distance from the gap value.
struct Erp {
  static constexpr std::array kParameters = {
      Parameter{.name = "gap",
                .description = "The value that a skipped point is measured against",
                .role = ParameterRole::kGapValue}};

  static constexpr MeasureTraits kTraits = {.name = "erp",
                                            .description = "Edit distance with real penalty",
                                            .parameters = kParameters,
                                            .pair = PairCost::kAbsolute,
                                            .row_skip = SkipCost::kToGap,
                                            .column_skip = SkipCost::kToGap};

  template <class V>
  static V Cell(const CellInputs<V>& in) {
    return Least(Least(Plus(in.diagonal, in.pair), Plus(in.above, in.row_skip)),
                 Plus(in.left, in.column_skip));
  }
};
