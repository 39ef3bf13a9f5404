#pragma once

#include <string_view>

#include "symbolizer/annotate/gpu_profile.h"

namespace gpusym {

// The `cause` that this stall points to, or "" if none. Cheap: it sees only the site and its producers.
std::string_view LikelyCause(const GpuProfile& profile, SiteId site, ReasonId reason);

}  // namespace gpusym
