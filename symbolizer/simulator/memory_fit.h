// Finds the memory behaviour under which a binary's simulated stalls come closest to its sampled ones.
#pragma once

#include "symbolizer/simulator/model/code_model.h"

namespace gpusym::sim {

inline constexpr uint32_t kFitRuns = 7;

// `sampled` holds each state's cycles per issued instruction, and `predicted` is the outcome of `run` as
// given. Leaves the best guess in `run`, and returns its outcome.
Outcome FitMemory(const CodeModel& model, const StallCycles& sampled, const Outcome& predicted, CodeRun& run);

}  // namespace gpusym::sim
