// Finds the instructions that a wait holds the wave for.
//
// Issuing an access raises a counter, and finishing it lowers the counter. Where accesses finish in order,
// a wait for N is a wait for all that are pending but the newest N. So walk back from the wait along every
// path, counting accesses, until earlier waits have retired everything older. Where the pending accesses
// may finish in any order, each of them may be the cause.
#pragma once

#include <span>
#include <vector>

#include "symbolizer/amd/counters.h"
#include "symbolizer/vendor/kernel_code.h"

namespace gpusym::amd {

class WaitTracer {
 public:
  // Both must outlive it.
  WaitTracer(std::span<const Instruction> code, const ControlFlow& flow, Isa isa);

  // By ascending index. Empty for an instruction that is not a wait. The program's end waits for stores.
  std::vector<Producer> Trace(uint32_t wait) const;
  size_t memory_bytes() const;

 private:
  // One instruction's effect on one counter: it raises it by `event`, or else waits on it.
  struct Step {
    uint32_t instruction = 0;
    const Event* event = nullptr;
    bool is_ordered = true;
    uint32_t at_most = 0;
    double weight = 0;
  };
  struct Track {
    const Counter* counter = nullptr;
    std::vector<Step> steps;  // By instruction.
    bool has_unordered = false;
  };
  class Search;

  Track& TrackOf(const Counter* counter);
  void AddSteps(uint32_t index);

  std::span<const Instruction> code_;
  const ControlFlow& flow_;
  Isa isa_;
  std::vector<Track> tracks_;
};

}  // namespace gpusym::amd
