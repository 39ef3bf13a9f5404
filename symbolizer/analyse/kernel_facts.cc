#include "symbolizer/analyse/kernel_facts.h"

#include <algorithm>

#include "symbolizer/analyse/rules.h"

namespace gpusym {

bool CountsNotIssued(const GpuProfile& profile) {
  return std::ranges::any_of(profile.cells, [&](const std::vector<Cell>& cells) {
    return std::ranges::any_of(cells, [&](const Cell& cell) {
      const Vendor* const vendor = profile.reasons[cell.reason].vendor;
      return cell.not_issued > 0 && vendor != nullptr && vendor->has_not_issued_twins();
    });
  });
}

std::string_view FamilyOf(const GpuProfile& profile, SiteId site) {
  const Vendor* const vendor = profile.kernels[profile.sites[site].kernel].vendor;
  const std::string_view text = profile.Text(profile.sites[site].text);
  const std::string_view family = vendor == nullptr || text.empty() ? "" : vendor->Family(text);
  return family.empty() ? kUnknownFamily : family;
}

std::string_view ReasonName(const GpuProfile& profile, ReasonId reason) {
  return reason == ReasonId{} ? kNoReason : std::string_view(profile.reasons[reason].short_name);
}

bool IsStall(const GpuProfile& profile, ReasonId reason) {
  return profile.reasons[reason].role == StallRole::kStalled;
}

std::span<const GpuProfile::Cause> CausesOf(const GpuProfile& profile, const Cell& cell) {
  const auto found = profile.causes.find({cell.site, cell.reason});
  return found == profile.causes.end() ? std::span<const GpuProfile::Cause>() : found->second;
}

KernelFacts::KernelFacts(const GpuProfile& whole, KernelId id, bool counts_not_issued)
    : profile(whole), kernel(whole.kernels[id]) {
  CountSites(profile.cells[id]);
  const bool has_twins = kernel.vendor != nullptr && kernel.vendor->has_not_issued_twins();
  // Where only the twins were kept, every sample is a not-issued one, and that says nothing.
  if (counts_not_issued && has_twins && not_issued < total && !has_negative_values) {
    EstimateUtilisation();
    EstimatePipes();
  }
}

void KernelFacts::CountSites(std::span<const Cell> cells) {
  absl::flat_hash_map<ReasonId, int64_t> by_reason;
  for (const Cell& cell : cells) {
    if (sites.empty() || sites.back().id != cell.site) {
      sites.push_back({cell.site, Family(cell.site), {&cell, 0}});
    }
    SampledSite& site = sites.back();
    site.cells = {site.cells.data(), site.cells.size() + 1};
    site.total += cell.total;
    const StallRole role = profile.reasons[cell.reason].role;
    if (role == StallRole::kIssued) site.issued += cell.total;
    if (role == StallRole::kReady) ready += cell.total;
    not_issued += cell.not_issued;
    has_negative_values |= cell.total < 0 || cell.not_issued < 0;
    by_reason[cell.reason] += cell.total;
  }
  for (const auto& [reason, samples] : by_reason) {
    if (reason != ReasonId{}) reasons[ReasonName(profile, reason)] += samples;
  }
  for (const SampledSite& site : sites) {
    total += site.total;
    issued += site.issued;
    Count& family = families[site.family];
    family.total += site.total;
    family.issued += site.issued;
  }
  std::ranges::sort(sites, {},
                    [&](const SampledSite& site) { return std::pair(profile.sites[site.id].pc, site.id); });
}

void KernelFacts::EstimateUtilisation() {
  const double counted = 1 - Ratio(not_issued, total);
  // Utilisation times cycles per issue is the warps on a scheduler, and no scheduler holds more than this.
  // Hardware can report too few not-issued samples, and this is the one way to notice.
  constexpr double kMostWarps = 16;
  constexpr double kEnoughIssued = 100;
  const bool can_check = Samples(issued) >= kEnoughIssued && not_issued > 0;
  utilisation = can_check ? std::min(counted, kMostWarps / cycles_per_issue()) : counted;
  if (can_check) idle_per_not_issued = Ratio(1 - *utilisation, 1 - counted);
}

void KernelFacts::EstimatePipes() {
  for (const SampledSite& site : sites) {
    const v1::Timing& timing = profile.annotations[profile.sites[site.id].annotation].timing();
    if (site.issued == 0 || timing.unit().empty() || timing.issue_interval() == 0) continue;
    double& pressure = pipes[timing.unit()];
    pressure = std::min(1.0, pressure + *utilisation * Ratio(site.issued, issued) * timing.issue_interval());
  }
}

std::string_view KernelFacts::Family(SiteId site) const {
  const auto [family, is_new] = family_of_text_.try_emplace(profile.sites[site].text);
  if (is_new) family->second = FamilyOf(profile, site);
  return family->second;
}

double KernelFacts::Pressure(std::string_view pipe) const {
  const auto found = pipes.find(pipe);
  return found == pipes.end() ? 0 : found->second;
}

std::string_view KernelFacts::PipeOf(SiteId site) const {
  return profile.annotations[profile.sites[site].annotation].timing().unit();
}

}  // namespace gpusym
