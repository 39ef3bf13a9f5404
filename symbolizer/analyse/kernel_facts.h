// What one kernel's samples say before any rule is applied: totals, issue rate and pipe pressure.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "symbolizer/annotate/gpu_profile.h"

namespace gpusym {

// Whether not-issued samples were recorded at all. A filter or an export may have dropped them.
bool CountsNotIssued(const GpuProfile& profile);

// Vendor::Family of a site, or kUnknownFamily.
std::string_view FamilyOf(const GpuProfile& profile, SiteId site);
// A reason's short name, or kNoReason.
std::string_view ReasonName(const GpuProfile& profile, ReasonId reason);
bool IsStall(const GpuProfile& profile, ReasonId reason);
// What a cell's stall was traced to. Empty if it stays where it is.
std::span<const GpuProfile::Cause> CausesOf(const GpuProfile& profile, const Cell& cell);

inline double Ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

struct KernelFacts {
  KernelFacts(const GpuProfile& profile, KernelId id, bool counts_not_issued);

  struct SampledSite {
    SiteId id{};
    std::string_view family;
    std::span<const Cell> cells;
    int64_t total = 0;
    int64_t issued = 0;  // In proportion to how often it ran.
  };
  struct Count {
    int64_t total = 0;
    int64_t issued = 0;
  };

  const GpuProfile& profile;
  const Kernel& kernel;
  std::vector<SampledSite> sites;  // By pc.
  std::map<std::string_view, Count> families;
  std::map<std::string_view, int64_t> reasons;

  int64_t total = 0;
  int64_t not_issued = 0;
  int64_t issued = 0;
  int64_t ready = 0;
  bool has_negative_values = false;

  // Estimates. They need issued samples and not-issued twins.
  std::optional<double> utilisation;
  std::map<std::string_view, double> pipes;
  // How many idle samples one not-issued sample stands for; above 1 where they are known to be too few.
  double idle_per_not_issued = 1;

  bool is_traced() const { return kernel.has_code() && kernel.has_pcs; }
  // A value as the number of samples behind it.
  double Samples(double value) const { return Ratio(value, profile.sample_weight); }
  // Each is 0 when unknown.
  double cycles_per_issue() const { return Ratio(total, issued); }
  double warps_per_scheduler() const { return utilisation.value_or(0) * cycles_per_issue(); }
  double Pressure(std::string_view pipe) const;
  std::string_view PipeOf(SiteId site) const;
  std::string_view Family(SiteId site) const;

 private:
  void CountSites(std::span<const Cell> cells);
  void EstimateUtilisation();
  void EstimatePipes();

  mutable absl::flat_hash_map<StringId, std::string_view> family_of_text_;
};

}  // namespace gpusym
