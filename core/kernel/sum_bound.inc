// The bound that SumStep describes, for a vector of candidates. Included for each instruction set.
struct SumBound {
  using V = hn::Vec<hn::ScalableTag<float>>;

  // Takes the next PAA segment, whose mean is from `low_mean` to `high_mean`.
  HWY_INLINE void Step(const SumStep& step, V low_mean, V high_mean) {
    const auto splat = [](float value) HWY_ATTR { return hn::Set(hn::DFromV<V>(), value); };
    const V carry = splat(step.carry);
    const V least_growth = hn::MulAdd(low_mean, splat(step.weight), splat(step.low));
    const V most_growth = hn::MulAdd(high_mean, splat(step.weight), splat(step.high));
    const V from = hn::MulAdd(low, carry, least_growth);
    const V to = hn::MulAdd(high, carry, most_growth);
    low = hn::Clamp(from, splat(step.least), splat(step.most));
    high = hn::Clamp(to, splat(step.least), splat(step.most));
    const V move_into_range = hn::Max(hn::Sub(from, high), hn::Sub(low, to));
    cost = hn::Add(cost, hn::Max(move_into_range, splat(0)));
  }

  V low;  // The sums that the query can have reached at no further cost.
  V high;
  V cost;
};
