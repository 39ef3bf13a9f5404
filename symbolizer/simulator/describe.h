// Turns the simulator's results into the API's messages.
#pragma once

#include "gpusym/v1/simulation.pb.h"
#include "symbolizer/simulator/model/code_model.h"
#include "symbolizer/simulator/trace/trace_model.h"

namespace gpusym::sim {

using StallShares = google::protobuf::Map<std::string, double>;

void SetShares(const StallCycles& cycles, StallShares& shares);

// The resource that is nearly full, or else what the warps mostly wait for.
std::string Limiter(const Program& program, const Machine& machine, const Outcome& outcome);

// Without its name, its loops and its code.
v1::SimulatedKernel Summarise(const CodeModel& model, const CodeRun& run, const Outcome& outcome);
void AddLoops(const CodeModel& model, const Outcome& outcome, v1::SimulatedKernel& kernel);
void AddCode(const CodeModel& model, const KernelCode& code, const Outcome& outcome,
             v1::SimulatedKernel& kernel);

v1::SimulatedKernel Describe(const TracedKernel& traced);

}  // namespace gpusym::sim
