// rocprofv3's reasons for which a wave did not issue.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "symbolizer/vendor/vendor.h"

namespace gpusym::amd {

// The reason given to a sample that issued.
inline constexpr std::string_view kIssuedReason = "ISSUED";

// "WAITCNT", from the enumerator's whole name or its end in any case, or from its number.
std::string ShortReason(std::string_view name);

StallReason ParseReason(std::string_view label);
std::vector<std::string> AllReasonNames();
bool DescribeReason(std::string_view name, NameMatch match, v1::Annotation& out);

}  // namespace gpusym::amd
