#include <algorithm>
#include <cmath>

#include "symbolizer/annotate/steps.h"

namespace gpusym {
namespace {

// Every instruction of a block runs equally often, so the block's issued samples together are the best
// estimate. Half a sample, spread over the kernel, keeps a block that was never sampled possible.
std::vector<double> BlockFrequencies(const GpuProfile& gpu, KernelId kernel) {
  const ControlFlow& flow = gpu.kernels[kernel].code->flow();
  const auto is_issued = [&](const Cell& cell) {
    return gpu.reasons[cell.reason].role == StallRole::kIssued;
  };
  const bool has_issued = std::ranges::any_of(gpu.cells[kernel], is_issued);
  std::vector<double> frequencies(flow.blocks.size());
  for (const Cell& cell : gpu.cells[kernel]) {
    const std::optional<uint32_t> index = gpu.sites[cell.site].index;
    if (!index) continue;
    double& frequency = frequencies[flow.block_of[*index]];
    // Stalls say that a block ran, but not how often.
    if (!has_issued)
      frequency = flow.blocks[flow.block_of[*index]].end - flow.blocks[flow.block_of[*index]].first;
    if (is_issued(cell)) frequency += std::abs(static_cast<double>(cell.total)) / gpu.sample_weight;
  }
  const double prior = 0.5 / static_cast<double>(flow.block_of.size());
  for (size_t block = 0; block < frequencies.size(); ++block) {
    const double size = flow.blocks[block].end - flow.blocks[block].first;
    frequencies[block] = frequencies[block] / size + prior;
  }
  return frequencies;
}

}  // namespace

void TraceCauses(GpuProfile& gpu) {
  for (KernelId id{1}; id < gpu.kernels.next_id(); id = Next(id)) {
    if (!gpu.kernels[id].has_code()) continue;
    const KernelCode& code = *gpu.kernels[id].code;
    const std::vector<double> frequencies = BlockFrequencies(gpu, id);
    for (const Cell& cell : gpu.cells[id]) {
      const std::optional<uint32_t> index = gpu.sites[cell.site].index;
      if (!index || gpu.reasons[cell.reason].role != StallRole::kStalled) continue;
      std::vector<GpuProfile::Cause> causes;
      double sum = 0;
      for (const Producer& producer : code.Producers(*index, gpu.reasons[cell.reason].short_name)) {
        const double weight = producer.weight * frequencies[code.flow().block_of[producer.instruction]];
        if (!(weight > 0)) continue;
        causes.push_back({SiteOfInstruction(gpu, id, producer.instruction), weight});
        sum += weight;
      }
      for (GpuProfile::Cause& cause : causes) cause.share /= sum;
      if (!causes.empty()) gpu.causes[{cell.site, cell.reason}] = std::move(causes);
    }
  }
}

std::vector<int64_t> SplitAmong(int64_t value, const std::vector<GpuProfile::Cause>& causes) {
  std::vector<int64_t> parts;
  parts.reserve(causes.size());
  long double share = 0;
  int64_t given = 0;
  for (const GpuProfile::Cause& cause : causes) {
    share = std::min<long double>(1, share + cause.share);
    const int64_t due = parts.size() + 1 == causes.size() ? value : std::llroundl(share * value);
    parts.push_back(due - std::exchange(given, due));
  }
  return parts;
}

}  // namespace gpusym
