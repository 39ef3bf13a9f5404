#include <algorithm>
#include <map>
#include <numeric>

#include "symbolizer/annotate/sample_types.h"
#include "symbolizer/annotate/steps.h"

namespace gpusym {
namespace {

struct TimedKernel {
  FunctionId function{};
  int64_t nanoseconds = 0;
};

// By symbol, ordered so that names with a common start are neighbours.
std::map<std::string_view, TimedKernel> KernelTimes(const GpuProfile& gpu) {
  const Profile& profile = gpu.profile;
  std::map<std::string_view, TimedKernel> times;
  for (size_t column = 0; column < profile.sample_types.size(); ++column) {
    if (!IsKernelTimeType(gpu.Text(profile.sample_types[column].type)) &&
        !(gpu.is_kernel_time && column == gpu.column))
      continue;
    IdVector<FunctionId, int64_t> by_function(profile.functions.size());
    for (size_t row = 0; row < profile.samples.size(); ++row) {
      const auto& lines = profile.locations[profile.stacks[profile.samples[row].stack].leaf].lines;
      if (!lines.empty()) by_function[lines.back().function] += profile.Values(row)[column];
    }
    for (FunctionId id{1}; id < by_function.next_id(); id = Next(id)) {
      if (by_function[id] == 0) continue;
      const Function& names = profile.functions[id];
      TimedKernel& kernel = times[gpu.Text(names.system_name != StringId{} ? names.system_name : names.name)];
      kernel.function = id;
      if (__builtin_add_overflow(kernel.nanoseconds, by_function[id], &kernel.nanoseconds)) {
        BadInput("the kernel times add up to more than 64 bits");
      }
    }
  }
  return times;
}

// The agent cuts a name at 127 bytes on PC samples and at 255 on timings.
void AttachKernelTimes(GpuProfile& gpu) {
  constexpr size_t kCutInPcSamples = 127;
  constexpr size_t kCutInTimings = 255;
  const std::map<std::string_view, TimedKernel> times = KernelTimes(gpu);
  if (times.empty()) return;
  // A name that several sampled kernels bear has one time for all of them, which none may claim.
  StringMap<int> bearers;
  for (const Kernel& kernel : gpu.kernels) ++bearers[kernel.symbol];
  absl::flat_hash_set<FunctionId> sampled;
  for (Kernel& kernel : gpu.kernels) {
    const std::string_view symbol = std::string_view(kernel.symbol).substr(0, kCutInTimings);
    const bool cut = symbol.size() == kCutInPcSamples || symbol.size() == kCutInTimings;
    for (auto time = times.lower_bound(symbol); !symbol.empty() && time != times.end(); ++time) {
      if (cut ? !time->first.starts_with(symbol) : time->first != symbol) break;
      sampled.insert(time->second.function);
      if (bearers[kernel.symbol] > 1) continue;
      kernel.time_ns =
          static_cast<int64_t>(static_cast<uint64_t>(kernel.time_ns.value_or(0)) + time->second.nanoseconds);
    }
  }
  for (const auto& [symbol, time] : times) {
    if (sampled.contains(time.function)) continue;
    gpu.kernels.Add({.name = gpu.profile.DisplayName(time.function),
                     .symbol = std::string(symbol),
                     .time_ns = time.nanoseconds});
  }
}

}  // namespace

void SumCells(GpuProfile& gpu) {
  AttachKernelTimes(gpu);
  gpu.cells.assign(gpu.kernels.size(), {});

  // A counting sort by site, so that the few reasons of one site can be added up in a small array.
  std::vector<uint32_t> ends(gpu.sites.size() + 1);
  for (const Row& row : gpu.rows) ++ends[Index(row.site) + 1];
  IdVector<KernelId, size_t> most_cells(gpu.kernels.size());
  for (SiteId id{1}; id < gpu.sites.next_id(); id = Next(id)) {
    most_cells[gpu.sites[id].kernel] += std::min<size_t>(ends[Index(id) + 1], gpu.reasons.size());
  }
  for (KernelId id{1}; id < gpu.kernels.next_id(); id = Next(id)) gpu.cells[id].reserve(most_cells[id]);
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<uint32_t> order(gpu.rows.size());
  for (uint32_t row = 0; row < gpu.rows.size(); ++row) order[ends[Index(gpu.rows[row].site)]++] = row;

  IdVector<ReasonId, std::pair<SiteId, size_t>> latest(gpu.reasons.size());
  for (size_t i = 0; i < order.size(); ++i) {
    if (i + kFetchAhead < order.size()) {
      __builtin_prefetch(&gpu.rows[order[i + kFetchAhead]]);
      __builtin_prefetch(gpu.profile.Values(order[i + kFetchAhead]).data());
    }
    const uint32_t index = order[i];
    const Row& row = gpu.rows[index];
    const int64_t value = gpu.Value(index);
    const int64_t not_issued = gpu.NotIssued(index);
    if (row.site == SiteId{} || (value == 0 && not_issued == 0)) continue;
    std::vector<Cell>& cells = gpu.cells[gpu.sites[row.site].kernel];
    auto& [site, cell] = latest[row.reason];
    if (site != row.site) {
      site = row.site;
      cell = cells.size();
      cells.push_back({row.site, row.reason});
    }
    cells[cell].total += value;
    cells[cell].not_issued += not_issued;
  }
}

}  // namespace gpusym
