#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

// Returns from the calling function unless `expression`, an absl::Status, is OK.
#define WK_RETURN_IF_ERROR(expression)                            \
  do {                                                            \
    if (absl::Status wk_status = (expression); !wk_status.ok()) { \
      return wk_status;                                           \
    }                                                             \
  } while (false)

// Moves the value of `expression`, an absl::StatusOr, into `target`, or returns its error.
#define WK_ASSIGN_OR_RETURN(target, expression) \
  WK_ASSIGN_OR_RETURN_VIA(WK_CONCAT(wk_result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define WK_ASSIGN_OR_RETURN_VIA(result, target, expression) \
  auto result = (expression);                               \
  if (!result.ok()) return std::move(result).status();      \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define WK_CONCAT(a, b) WK_CONCAT_EXPANDED(a, b)
#define WK_CONCAT_EXPANDED(a, b) a##b
