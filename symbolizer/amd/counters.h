// Hardware events, the wait counters that they raise, and the instructions that wait on those.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "symbolizer/amd/isa.h"

namespace gpusym::amd {

// There is one of each, so pointers compare.
struct Counter {
  std::string_view name;
  std::string_view family;
  std::string_view raised_by;
};

struct Event {
  std::string_view name;
  std::array<const Counter*, kIsaCount> counters{};  // Null where the event does not exist.
  // Events of one order complete as they were issued. Empty if even two of this event need not.
  std::string_view order;
  bool is_write = false;
  bool is_expert = false;

  const Counter* CounterOn(Isa isa) const { return counters[static_cast<size_t>(isa)]; }
};

std::span<const Event> AllEvents();

// The wave is held until the counter is at most this.
struct CounterWait {
  const Counter* counter = nullptr;
  std::optional<uint32_t> at_most;  // Absent for a bare mnemonic.
};

// In the order of counters.tsv. Empty for an instruction that is not a wait, or that waits for nothing.
std::vector<CounterWait> WaitsOf(const InstructionText& text, Isa isa);

}  // namespace gpusym::amd
