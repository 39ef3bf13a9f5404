#include "symbolizer/simulator/trace/trace_timing.h"

#include <algorithm>
#include <utility>

namespace gpusym::sim {
namespace {

using BlockView = std::vector<std::span<const Step>>;

class Replay : public Workload {
 public:
  Replay(std::span<const BlockView> blocks, size_t places) : blocks_(blocks), running_(places) {}

  uint32_t StartBlock(uint32_t place) override {
    if (started_ >= std::max(blocks_.size(), running_.size())) return 0;
    running_[place] = blocks_[started_++ % blocks_.size()];
    return running_[place].size();
  }
  std::span<const Step> NextSteps(uint32_t place, uint32_t warp) override {
    return std::exchange(running_[place][warp], {});
  }

 private:
  std::span<const BlockView> blocks_;
  std::vector<BlockView> running_;
  size_t started_ = 0;
};

std::vector<BlockView> ViewsOf(const std::vector<BlockSteps>& blocks, bool warp_by_warp) {
  std::vector<BlockView> views;
  for (const BlockSteps& block : blocks) {
    bool started = false;
    for (const WarpSteps& warp : block) {
      if (warp.empty()) continue;
      if (!std::exchange(started, !warp_by_warp)) views.emplace_back();
      views.back().emplace_back(warp);
    }
  }
  return views;
}

}  // namespace

uint32_t ResidentWarps(const TraceHeader& header, const Machine& machine) {
  constexpr uint32_t kRegistersPerScheduler = 16'384;
  constexpr uint32_t kRegisterGranule = 8;
  constexpr uint32_t kLeastL1Bytes = 28 << 10;
  const uint32_t registers =
      (std::max(header.registers, 1U) + kRegisterGranule - 1) / kRegisterGranule * kRegisterGranule;
  const uint32_t warps =
      kSchedulers * std::min(machine.max_warps, kRegistersPerScheduler / (registers * kLanes));
  const uint64_t by_shared = (machine.l1_bytes - kLeastL1Bytes) / std::max<uint64_t>(header.shared_bytes, 1);
  const auto blocks = std::min<uint64_t>({warps / header.block_warps, machine.max_blocks, by_shared});
  return std::max<uint64_t>(blocks, 1) * header.block_warps;
}

TraceTiming TimeBlocks(const Program& program, const Machine& machine, KeptBlocks& kept,
                       uint32_t resident_warps, bool exactly) {
  TraceTiming timing;
  timing.tallies.resize(program.ops.size());
  // Without barriers, nothing ties a block's warps together, so any number of them can be resident.
  const bool warp_by_warp = exactly && !program.HasBarrier();
  for (const std::vector<BlockSteps>& sm : kept.sms()) {
    const std::vector<BlockView> blocks = ViewsOf(sm, warp_by_warp);
    if (blocks.empty()) continue;
    const uint32_t block_warps = std::ranges::max(blocks, {}, &BlockView::size).size();
    size_t places = std::max(1U, resident_warps / block_warps);
    if (!exactly) places = std::min(places, blocks.size());
    timing.repeated_blocks |= places > blocks.size();
    timing.most_resident = std::max<uint32_t>(timing.most_resident, places * block_warps);

    const SmOptions options = {.places = std::vector(places, block_warps),
                               .limit = 2 * KeptBlocks::kMaxSteps,
                               .cold_start = ColdStart::kFirstBlocks};
    Replay replay(blocks, places);
    const SmRun run = RunSm(program, machine, options, replay, timing.tallies);
    timing.sum += run;
    timing.longest = std::max(timing.longest, run.cycles);
    // Copies multiply the work, and the SMs so far are sample enough.
    if (timing.sum.instructions >= 2 * KeptBlocks::kMaxSteps) break;
  }
  return timing;
}

}  // namespace gpusym::sim
