// Sums what kernels and causes cost over many profiles, in memory that follows the distinct kernels.
#pragma once

#include <map>
#include <string>

#include "gpusym/v1/batch.pb.h"
#include "symbolizer/annotate/gpu_profile.h"

namespace gpusym::batch {

inline constexpr uint32_t kSummaryVersion = 1;

// One file's kernels, causes and missing binaries. Simulated samples are left out, with a warning.
v1::FleetSummary SummariseProfile(const GpuProfile& gpu, std::string_view path, Warnings& warnings);

// The result does not depend on the order or the grouping of what is added.
class FleetTally {
 public:
  void Add(const v1::FleetSummary& part);
  // With shares, and heaviest first.
  v1::FleetSummary Summary() const;

 private:
  v1::FleetSummary totals_;  // All but the lists below.
  std::map<std::string, v1::FleetKernel> kernels_;
  std::map<std::string, v1::MissingBinary> missing_;
  std::map<std::string, v1::FleetWarning> warnings_;
};

}  // namespace gpusym::batch
