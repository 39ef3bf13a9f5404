// One `simulate` request: the kernels simulated so far, as API messages or as a profile.
#pragma once

#include <optional>
#include <span>

#include "symbolizer/base/pattern.h"
#include "symbolizer/simulator/explain.h"
#include "symbolizer/simulator/simulated_profile.h"
#include "symbolizer/symbolize/binary_index.h"

namespace gpusym {

class Simulation {
 public:
  // `kernel_pattern` may be empty. With `as_profile`, only TakeProfile has the results.
  Simulation(sim::Setup setup, std::string_view kernel_pattern, bool as_profile, Warnings& warnings);

  // Each throws if it finds no kernel that it can simulate.
  void AddTraces(InputStream& stream);
  // With default block frequencies. `binaries` were indexed from `file`.
  void AddBinary(std::string_view file, std::span<const Binary> binaries, const LoadOptions& load);
  // Heaviest first. The profile is already filtered by kernel.
  void AddSampled(const GpuProfile& profile);

  v1::SimulateResponse TakeResponse() { return std::move(response_); }
  Profile TakeProfile() { return std::move(*profile_).Finish(); }

 private:
  bool Wants(std::string_view symbol) const;
  std::string ChosenTarget(std::span<const Binary> binaries) const;
  void AddCode(const Binary& binary, std::string_view symbol, const KernelCode& code, uint64_t budget);
  template <typename Item>
  uint64_t ShareBudget(std::vector<Item>& kernels) const;

  const sim::Setup setup_;
  std::optional<Pattern> pattern_;
  Warnings& warnings_;
  v1::SimulateResponse response_;
  std::optional<SimulatedProfile> profile_;
};

}  // namespace gpusym
