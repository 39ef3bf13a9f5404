// Turns a kernel's diagnosed stalls into ranked findings, one for each cause that is worth acting on.
#pragma once

#include "gpusym/v1/report.pb.h"
#include "symbolizer/analyse/kernel_facts.h"

namespace gpusym {

// Below this many samples a kernel gets no findings: a share of one half is then uncertain by 18 points.
inline constexpr double kFewestSamples = 30;

// Fills `findings`, `causes` and `notes`.
void AddFindings(const KernelFacts& facts, v1::KernelReport& report);

}  // namespace gpusym
