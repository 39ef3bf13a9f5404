#include "server/runtime/memory_budget.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "symbolizer/base/error.h"

namespace gpusym::server {

void Reservation::Check(uint64_t used, uint64_t bytes, bool arriving) const {
  const uint64_t total = budget_.total_;
  const uint64_t held = size_;
  if (bytes > total - std::min(held, total)) {
    Fail(ErrorKind::kTooLarge,
         "the request needs more memory than the server's whole budget of {} bytes (--memory-budget)", total);
  }
  // An upload counts for a quarter at most here, or one of over half the budget could never enter.
  const uint64_t others = used - std::min(held, used);
  const bool crowded = arriving && others + std::min(held + bytes, total / 4) > total / 2;
  if (crowded || bytes > total - used) {
    Fail(ErrorKind::kBusy,
         "the server is busy: other requests hold {} bytes of its memory budget of {} (--memory-budget); "
         "try again shortly",
         others, total);
  }
}

void Reservation::Take(uint64_t bytes, bool arriving) {
  uint64_t used = budget_.used_;
  do {
    Check(used, bytes, arriving);
  } while (!budget_.used_.compare_exchange_weak(used, used + bytes));
  size_ += bytes;
}

void Reservation::Admit(uint64_t bytes) { Take(bytes, true); }

void Reservation::CheckAdmits(uint64_t bytes) const { Check(budget_.used_, bytes, true); }

void Reservation::Grow(uint64_t bytes) { Take(bytes, false); }

void Reservation::ShrinkTo(uint64_t bytes) {
  uint64_t held = size_;
  while (held > bytes && !size_.compare_exchange_weak(held, bytes)) {
  }
  if (held > bytes) budget_.used_ -= held - bytes;
}

uint64_t DefaultMemoryBudget() {
  uint64_t memory = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  for (const char* file : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (uint64_t limit = 0; std::ifstream(file) >> limit) memory = std::min(memory, limit);
  }
  return std::min<uint64_t>(memory / 2, 4ULL << 30);
}

}  // namespace gpusym::server
