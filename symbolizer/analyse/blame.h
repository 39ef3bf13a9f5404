// A kernel's samples by instruction, where they were taken and after moving each stall to its cause.
#pragma once

#include <vector>

#include "symbolizer/analyse/kernel_facts.h"

namespace gpusym {

struct BlamedSite {
  struct Edge {
    SiteId producer{};
    ReasonId reason{};
    int64_t samples = 0;
  };
  SiteId site{};
  std::span<const Cell> cells;  // Empty for a producer that was never sampled itself.
  int64_t total = 0;
  int64_t blamed = 0;
  std::vector<Edge> waits_for;
};

// The sites with a `total` or a `blamed`, in no order. Both columns have the same sum.
std::vector<BlamedSite> BlameSites(const KernelFacts& facts);

}  // namespace gpusym
