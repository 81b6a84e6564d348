// Time warp edit distance (Marteau): edits of the lines between neighbouring points. The zeros in
// front of both series cost nothing, since the first real points pair.
struct Twe : Erp {
  static constexpr std::array kParameters = {
      Adtw::kPenalty, Parameter{.name = "stiffness",
                                .description = "The cost of each sample of shift in time",
                                .role = ParameterRole::kStiffness,
                                .default_value = 0.001,
                                .min = 0}};

  static constexpr MeasureTraits kTraits = {.name = "twe",
                                            .description = "Time warp edit distance",
                                            .parameters = kParameters,
                                            .pair = PairCost::kAbsolute,
                                            .row_skip = SkipCost::kToPrevious,
                                            .column_skip = SkipCost::kToPrevious,
                                            .pairs_lines = true};
};
