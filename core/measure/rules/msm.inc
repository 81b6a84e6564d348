// Move-split-merge (Stefan, Athitsos and Das): a pair moves a point, and a skip splits or merges
// one.
struct Msm : Erp {
  static constexpr std::array kParameters = {Adtw::kPenalty};

  static constexpr MeasureTraits kTraits = {.name = "msm",
                                            .description = "Move-split-merge",
                                            .parameters = kParameters,
                                            .pair = PairCost::kAbsolute,
                                            .row_skip = SkipCost::kToInterval,
                                            .column_skip = SkipCost::kToInterval};
};
