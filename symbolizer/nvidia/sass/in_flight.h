// Which operations of some kind may still be in flight at each instruction: those from which a path leads
// there without passing an instruction that ends them. Only the nearest few are kept at each point, so
// building takes time about linear in the kernel's size, and a query takes constant time.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "symbolizer/vendor/control_flow.h"

namespace gpusym::nvidia {

class InFlight {
 public:
  static constexpr size_t kMostKept = 32;

  // An instruction that both ends and starts operations ends the earlier ones first.
  struct Event {
    uint32_t instruction = 0;
    bool starts = false;
    bool ends = false;
  };
  struct Operation {
    uint32_t instruction = 0;
    uint32_t age = 0;  // Issue cycles since it started, along the shortest path.
  };

  // `issue_cycles[i]` sums the stall counts of the instructions before i, and has one more entry at the
  // end. It and `flow` must outlive this. `events` ascend.
  InFlight(const ControlFlow& flow, std::span<const uint32_t> issue_cycles, std::vector<Event> events);

  // Just before this instruction's own event, youngest first.
  std::vector<Operation> Before(uint32_t instruction) const;

 private:
  static constexpr uint32_t kEndOfList = UINT32_MAX;
  struct Arrival {
    Operation operation;  // Its age is at the block's start.
    uint32_t next = kEndOfList;
  };

  // Adds what started in `block` before instruction `end`. Returns whether older operations survive too.
  bool CollectInBlock(uint32_t block, uint32_t end, std::vector<Operation>& operations) const;
  bool Accepts(uint32_t block, uint32_t instruction) const;
  void Propagate();

  const ControlFlow& flow_;
  std::span<const uint32_t> issue_cycles_;
  std::vector<Event> events_;
  std::vector<uint32_t> first_arrival_;  // By block: a list in `arrivals_`, oldest first.
  std::vector<uint8_t> arrival_count_;
  std::vector<Arrival> arrivals_;
};

}  // namespace gpusym::nvidia
