// What the simulator knows of a GPU beyond its instructions' timing, from tables/simulator/gpus.tsv.
#pragma once

#include <cstdint>
#include <string_view>

#include "symbolizer/base/error.h"
#include "symbolizer/vendor/vendor.h"

namespace gpusym::sim {

inline constexpr uint32_t kSchedulers = 4;  // In one SM.
inline constexpr uint32_t kMaxWarpsPerScheduler = 16;
inline constexpr uint32_t kLanes = 32;
inline constexpr uint32_t kSectorBytes = 32;
inline constexpr uint32_t kLineBytes = 128;  // Also what L1 and shared memory deliver in one pass.

struct Machine {
  std::string_view product;  // Whose figures these are. A target borrows those of one product.
  uint32_t version = 0;      // The target's number, as a trace's header gives it.
  uint32_t sms = 1;
  double clock_mhz = 0;
  uint32_t max_warps = kMaxWarpsPerScheduler;  // Per scheduler.
  uint32_t max_blocks = 32;                    // Per SM.
  uint32_t l1_bytes = 0;                       // Per SM, with shared memory.
  uint32_t l2_bytes = 0;
  double request_cycles = 1;  // The least time for which a request holds the SM's load/store unit.
  // Cycles per sector at one SM's share of the bandwidth.
  double l2_sector_cycles = 0;
  double dram_sector_cycles = 0;
  std::string_view successor;  // The product that a what-if moves to. May be empty.
};

// By product, else by target. Null for a GPU that the simulator does not model.
const Machine* FindMachine(const Gpu& gpu);
// As above, but throws.
const Machine& MachineOf(const Gpu& gpu);

// The modelled target whose number is nearest, with a warning unless it is equal.
const Gpu& NearestGpu(uint32_t version, Vendors vendors, Warnings& warnings);

// `warps` per scheduler, or with a warning the most that the GPU holds.
uint32_t WarpsThatFit(uint32_t warps, const Gpu& gpu, Warnings& warnings);

}  // namespace gpusym::sim
