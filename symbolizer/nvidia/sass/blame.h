// Names the instructions that a stall waits for, from the control bits and the control flow alone.
// docs/binaries.md states the rules. Safe to share between threads.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "symbolizer/base/containers.h"
#include "symbolizer/nvidia/sass/trackers.h"
#include "symbolizer/vendor/kernel_code.h"

namespace gpusym::nvidia {

class SassBlame {
 public:
  // Both must outlive this, and every instruction must have its `control`.
  SassBlame(std::span<const Instruction> instructions, const ControlFlow& flow);

  // As KernelCode::Producers. They are distinct and ascend, and their weights are positive.
  std::vector<Producer> Producers(uint32_t instruction, std::string_view stall) const;

 private:
  using Causes = std::vector<Producer>;
  using Indices = std::vector<uint32_t>;

  void FindMbarrierSignals();
  Causes ScoreboardStall(uint32_t at, Tracked latency_class) const;
  Causes MaskedWait(uint32_t at, Tracked latency_class) const;
  Causes CountedWait(uint32_t at, const InFlight& commits, uint8_t count) const;
  Causes MatrixWait(uint32_t at) const;
  Causes BarrierStall(uint32_t at) const;
  Causes DrainStall(uint32_t at) const;
  Causes FixedLatencyStall(uint32_t at) const;
  Causes Latest(uint32_t at, Tracked kind) const;
  // The work that a commit or a poll stands for; any other instruction stands for itself.
  Indices WorkBehind(uint32_t instruction) const;
  // The nearest instruction with this role among the few just before `at`.
  std::optional<uint32_t> JustBefore(uint32_t at, Role role) const;

  std::span<const Instruction> instructions_;
  const ControlFlow& flow_;
  Trackers trackers_;
  Indices buffer_fills_;            // The copies that can complete an mbarrier.
  Indices tensor_memory_matrices_;  // Likewise.
  absl::flat_hash_map<uint32_t, InFlight::Operation> first_use_after_poll_;
};

}  // namespace gpusym::nvidia
