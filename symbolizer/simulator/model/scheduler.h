// One warp scheduler of the SM model: which of its warps issues next, and when.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "symbolizer/simulator/model/machine.h"
#include "symbolizer/simulator/model/program.h"

namespace gpusym::sim {

using Cycle = int64_t;
inline constexpr Cycle kNever = Cycle{1} << 40;

inline constexpr std::array<uint32_t, kQueues> kQueueDepths = {16, 8, 8};

struct Scheduler {
  // By seat: the scheduler's own numbering of its warps.
  std::array<Cycle, kMaxWarpsPerScheduler> eligible;     // When it could issue, with its gate open.
  std::array<Cycle, kMaxWarpsPerScheduler> throttled{};  // Cycles so far that its gate was closed.
  std::array<Cycle, kMaxWarpsPerScheduler> blocked{};    // Cycles so far that dispatch was busy.
  std::array<uint32_t, kMaxWarpsPerScheduler> rank{};    // The lowest goes first.
  std::array<uint8_t, kMaxWarpsPerScheduler> gate{};
  uint32_t seats = 0;

  std::array<Cycle, kQueues + kMaxUnits> gate_opens{};
  std::array<Cycle, kMaxUnits> unit_free{};  // For units behind a queue.
  std::array<std::array<Cycle, 16>, kQueues> departures{};
  std::array<uint32_t, kQueues> oldest{};
  Cycle free = 0;  // The first cycle in which it may issue again.
  int64_t issues = 0;
  Cycle next_time = kNever;
  uint32_t next_seat = 0;
  uint32_t favourite = kMaxWarpsPerScheduler;

  // Stays with a warp until it stalls or yields, and then takes the ready one that has yielded least often.
  void Pick() {
    if (favourite < seats && eligible[favourite] <= free) {
      next_time = free;
      next_seat = favourite;
      return;
    }
    constexpr int kSeatBits = 4;
    constexpr int kRankBits = 18;
    int64_t best = kNever << (kRankBits + kSeatBits);
    for (uint32_t seat = 0; seat < seats; ++seat) {
      const int64_t order = (rank[seat] & ((1U << kRankBits) - 1)) << kSeatBits | seat;
      best = std::min(best, std::max(eligible[seat], free) << (kRankBits + kSeatBits) | order);
    }
    next_time = best >> (kRankBits + kSeatBits);
    next_seat = best & ((1U << kSeatBits) - 1);
  }

  void CloseGate(uint8_t closed, Cycle until) {
    gate_opens[closed] = until;
    for (uint32_t seat = 0; seat < seats; ++seat) {
      const Cycle from = std::max(eligible[seat], free);
      const bool waits = static_cast<int>(gate[seat] == closed) & static_cast<int>(from < until);
      throttled[seat] += waits ? until - from : 0;
      eligible[seat] = waits ? until : eligible[seat];
    }
  }

  void BlockDispatch(Cycle cycles) {
    for (uint32_t seat = 0; seat < seats; ++seat) {
      blocked[seat] += std::max<Cycle>(0, free + cycles - std::max(eligible[seat], free));
    }
    free += cycles;
  }

  // Returns when the queue has room again.
  Cycle Enqueue(uint8_t queue, Cycle departure) {
    departures[queue][oldest[queue]] = departure;
    if (++oldest[queue] == kQueueDepths[queue]) oldest[queue] = 0;
    return departures[queue][oldest[queue]];
  }
};

}  // namespace gpusym::sim
