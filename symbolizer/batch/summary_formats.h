#pragma once

#include <string>
#include <string_view>

#include "gpusym/v1/batch.pb.h"

namespace gpusym::batch {

// "text" fits a screen. "json" has everything, and "csv" and "html" every row of the tables.
std::string FormatSummary(const v1::FleetSummary& summary, std::string_view format);

}  // namespace gpusym::batch
