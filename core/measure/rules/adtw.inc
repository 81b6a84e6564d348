// Amerced dynamic time warping (Herrmann and Webb): DTW with a penalty for each step that warps.
struct Adtw {
  static constexpr Parameter kPenalty = {.name = "penalty",
                                         .description = "What a step in only one series adds",
                                         .role = ParameterRole::kPenalty,
                                         .default_value = 1,
                                         .min = 0};
  static constexpr std::array kParameters = {kPenalty};

  static constexpr MeasureTraits kTraits = {.name = "adtw",
                                            .description = "Amerced dynamic time warping",
                                            .parameters = kParameters,
                                            .pair = PairCost::kSquared,
                                            .distance = Dtw::Root,
                                            .cost = Dtw::Square};

  template <class V>
  static V Cell(const CellInputs<V>& in) {
    return Plus(in.pair, Least(in.diagonal, Plus(Least(in.above, in.left), in.penalty)));
  }
};
