// Decides which of the kernels with a fitting name is the sampled one, and how sure that is.
#pragma once

#include "symbolizer/symbolize/binary_store.h"
#include "symbolizer/symbolize/kernel_cache.h"

namespace gpusym {

// Warns if it takes a doubtful candidate, and says why if it takes none. There is at least one.
KernelMatch ChooseKernel(const KernelQuery& query, std::vector<KernelCandidate> candidates,
                         KernelCache& cache, Warnings& warnings);

}  // namespace gpusym
