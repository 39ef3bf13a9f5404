// A profile's kernel in the simulator: the prediction, the fit to its stalls, and what-ifs.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "symbolizer/annotate/gpu_profile.h"
#include "symbolizer/simulator/explain.h"
#include "symbolizer/simulator/model/code_model.h"

namespace gpusym::sim {

// Why the kernel cannot be simulated, or empty if it can.
std::string Obstacle(const GpuProfile& profile, KernelId kernel);

class SampledKernel {
 public:
  // The kernel must have no Obstacle. Predicts within `budget` warp instructions.
  SampledKernel(const GpuProfile& profile, KernelId kernel, const SimulationOptions& options, uint64_t budget,
                Warnings& warnings);

  const CodeModel& model() const { return model_; }
  const Outcome& outcome() const { return predicted_; }
  v1::SimulatedKernel Predicted() const;
  // All but `predicted`. With `options.fit`, the fit and the what-ifs share `budget`.
  v1::KernelSimulation Compare(uint64_t budget) const;

 private:
  using SamplesByStall = std::map<std::string, double, std::less<>>;
  struct Samples {
    std::vector<double> issued;  // By instruction index, as is the next.
    std::vector<double> all;
    SamplesByStall by_stall;
    double total = 0;
    double total_issued = 0;
    double not_issued = 0;
  };
  static Samples Gather(const GpuProfile& profile, KernelId kernel);
  uint32_t Warps(Warnings& warnings) const;
  v1::SimulatedKernel Named(const CodeRun& run, const Outcome& outcome) const;
  double Overlap(const Outcome& outcome) const;
  void CompareLoops(v1::KernelSimulation& out) const;
  void AddWhatIfs(const CodeRun& fitted, const Outcome& outcome, v1::KernelSimulation& out) const;
  std::optional<v1::WhatIf> OnSuccessor(const CodeRun& fitted, const Outcome& outcome) const;

  const GpuProfile& profile_;
  const KernelId id_;
  const Kernel& kernel_;
  const SimulationOptions& options_;
  const Samples samples_;
  const Frequencies frequencies_;
  MnemonicTable mnemonics_;
  const CodeModel model_;
  CodeRun run_;
  Outcome predicted_;
};

}  // namespace gpusym::sim
