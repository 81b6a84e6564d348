#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "client/report/page.h"
#include "client/report/score_figures.h"

namespace warpkin::report {

// What a page leaves out because the server gives no score for it, and why.
class Omissions {
 public:
  void Add(std::string_view score, std::string_view reason) {
    notes_.push_back(OmissionNote(score, reason));
  }

  // `result`, or nothing if the data allow no score. Any other failure stays one.
  template <class T>
  absl::StatusOr<std::optional<T>> Tolerate(std::string_view what, absl::StatusOr<T> result) {
    if (result.ok()) return std::optional<T>(*std::move(result));
    if (!absl::IsFailedPrecondition(result.status())) return result.status();
    Add(what, std::string(result.status().message()));
    return std::optional<T>();
  }

  void ExplainOn(Page& page) const {
    for (const std::string& note : notes_) page.Note(note);
  }

 private:
  std::vector<std::string> notes_;
};

}  // namespace warpkin::report
