// Applies the rules to each of a kernel's stalls.
#pragma once

#include <vector>

#include "symbolizer/analyse/kernel_facts.h"
#include "symbolizer/analyse/rules.h"

namespace gpusym {

// At this pressure a pipe sets the pace: real kernels rarely keep one fuller, since their work comes in
// bursts.
inline constexpr double kBusyPipe = 0.6;

// The part of a cell that has one diagnosis and one producer.
struct DiagnosedStall {
  const Diagnosis* diagnosis = nullptr;
  ReasonId reason{};
  SiteId waiter{};
  SiteId producer{};  // None if the stall stays where it is.
  bool is_guess = false;
  double total = 0;
  double not_issued = 0;

  SiteId culprit() const { return producer == SiteId{} ? waiter : producer; }
};

// Leaves out the stalls for which no rule has a diagnosis.
std::vector<DiagnosedStall> Diagnose(const KernelFacts& facts);

}  // namespace gpusym
