#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/measure/amount.h"

namespace warpkin::core {

// How far a warping path may leave the diagonal: a radius in samples, a percentage, or freely.
class Window {
 public:
  static Window Radius(int samples) { return Window(Amount::Points(samples)); }
  static Window Percent(int whole) { return Window(Amount::Percent(whole)); }
  static Window Full() { return Percent(100); }

  // Reads "12", "5%", "2.5%" or "full". Anything else is INVALID_ARGUMENT with a hint.
  static absl::StatusOr<Window> Parse(std::string_view text);

  // The spelling that Parse reads back.
  std::string ToString() const;

  // The radius for series whose longer one has `length` points. Never above `length`.
  int RadiusFor(int length) const;

  bool operator==(const Window&) const = default;

 private:
  explicit Window(Amount amount) : amount_(amount) {}

  Amount amount_;
};

}  // namespace warpkin::core
