// The simulator's account of a sampled kernel, for reports.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpusym/v1/simulation.pb.h"
#include "symbolizer/annotate/gpu_profile.h"
#include "symbolizer/annotate/model_overlay.h"

namespace gpusym {

struct SimulationOptions {
  uint32_t warps = 0;  // Per scheduler. 0: estimated from the samples.
  std::vector<const ModelOverlay*> overlays;
  // Fit the memory parameters and answer what-ifs, which takes about ten times as long as predicting.
  bool fit = true;
  // Kernels that the caller explains in this request. They share one budget of work, so call it for
  // the few heaviest only.
  uint32_t kernels_in_request = 1;
};

// Nothing, and no warning, for a kernel without code, issue control, PCs or issued samples.
std::optional<v1::KernelSimulation> ExplainKernel(const GpuProfile& profile, KernelId kernel,
                                                  const SimulationOptions& options, Warnings& warnings);

// A few sentences for a text or Markdown report, one to an element: predicted, fitted, loops, what-ifs.
std::vector<std::string> SimulationLines(const v1::KernelSimulation& simulation);

}  // namespace gpusym
