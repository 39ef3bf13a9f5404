// What changed between two profiles. Sample counts are compared as shares, and never as time.
#pragma once

#include <string>
#include <vector>

#include "gpusym/v1/report.pb.h"
#include "symbolizer/annotate/gpu_profile.h"

namespace gpusym {

// Fills `kernels`, or `functions` for profiles without any. The flame graph and `warnings` are the caller's.
v1::DiffResponse BuildDiff(const GpuProfile& base, const GpuProfile& next, Warnings& warnings);

// One printable line for each kernel that got worse by more than the threshold and beyond sampling noise:
// in time where both sides have it, otherwise in cycles per issue. Engine::Diff fills what this reads in
// every format. Throws if no kernel has either figure on both sides, since such a check could never fail.
std::vector<std::string> Regressions(const v1::DiffResponse& diff, double threshold_percent);

}  // namespace gpusym
