#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/report/figure.h"

namespace warpkin::report {

// A square matrix of finite distances, one pixel a cell and dark where near. `labels` names the
// class of each row and of the same column; equal ones stand together.
Figure DrawHeatmap(std::string_view title, const std::vector<std::vector<double>>& rows,
                   const std::vector<std::string>& labels);

}  // namespace warpkin::report
