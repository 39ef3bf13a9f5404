#include "symbolizer/simulator/explain.h"

#include <algorithm>

#include "symbolizer/simulator/sampled_kernel.h"

namespace gpusym {

std::optional<v1::KernelSimulation> ExplainKernel(const GpuProfile& profile, KernelId kernel,
                                                  const SimulationOptions& options, Warnings& warnings) {
  // Warp instructions for a whole report.
  constexpr uint64_t kPredictionBudget = 90'000;
  constexpr uint64_t kFitBudget = 300'000;
  if (!sim::Obstacle(profile, kernel).empty()) return std::nullopt;
  const uint64_t sharers = std::clamp(options.kernels_in_request, 1U, 30U);
  const sim::SampledKernel sampled(profile, kernel, options, kPredictionBudget / sharers, warnings);
  v1::KernelSimulation simulation = sampled.Compare(kFitBudget / sharers);
  *simulation.mutable_predicted() = sampled.Predicted();
  return simulation;
}

}  // namespace gpusym
