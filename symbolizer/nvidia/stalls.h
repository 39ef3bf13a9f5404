// CUPTI's stall reasons (tables/nvidia/stalls.tsv).
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "symbolizer/vendor/vendor.h"

namespace gpusym::nvidia {

// These implement Vendor's ParseStall, StallNames and DescribeStall.
StallReason ParseStallLabel(std::string_view label);
std::vector<std::string> AllStallNames();
bool AnnotateStall(std::string_view name, NameMatch match, v1::Annotation& out);

}  // namespace gpusym::nvidia
