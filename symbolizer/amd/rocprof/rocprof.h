// rocprofv3's PC samples, host-trap and stochastic. Both readers stream, and keep one count for each distinct
// kernel, instruction and reason.
#pragma once

#include "symbolizer/formats/format.h"

namespace gpusym::amd {

// <prefix>_pc_sampling_*.csv. Kernel names come from <prefix>_kernel_trace.csv beside it, and the GPU from
// <prefix>_agent_info.csv. It has no addresses.
ProfileFormat RocprofCsvFormat();

// <prefix>_results.json
ProfileFormat RocprofJsonFormat();

}  // namespace gpusym::amd
