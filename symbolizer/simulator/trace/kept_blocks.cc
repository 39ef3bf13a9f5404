#include "symbolizer/simulator/trace/kept_blocks.h"

namespace gpusym::sim {

void KeptBlocks::Add(uint64_t block, uint32_t warp, const Step& step) {
  constexpr uint64_t kMaxBlocksPerSm = 1024;
  while (steps_ >= kMaxSteps && sms_.size() > 1) {
    sms_.pop_back();
    steps_ -= steps_by_sm_[sms_.size()];
  }
  const uint64_t sm = block % dealt_to_;
  const uint64_t turn = block / dealt_to_;
  if (sm >= sms_.size() || turn >= kMaxBlocksPerSm || steps_ >= kMaxSteps) return;
  if (turn >= sms_[sm].size()) sms_[sm].resize(turn + 1);
  BlockSteps& warps = sms_[sm][turn];
  if (warp >= warps.size()) warps.resize(warp + 1);
  if (warps[warp].size() >= warp_limit_) return;
  warps[warp].push_back(step);
  ++steps_by_sm_[sm];
  ++steps_;
}

}  // namespace gpusym::sim
