#include "symbolizer/simulator/model/outcome.h"

#include <algorithm>

namespace gpusym::sim {

double Outcome::IssueRate() const { return std::min(1.0, warps / CyclesPerIssue()); }

Outcome Reweighted(std::vector<Tally> timed, std::span<const double> executions, const SmRun& run) {
  Outcome outcome;
  outcome.tallies = std::move(timed);
  for (size_t op = 0; op < executions.size(); ++op) {
    Tally& tally = outcome.tallies[op];
    Tally scaled;
    if (tally.executions() > 0) scaled.Add(tally, executions[op] / tally.executions());
    scaled.cycles[kSelected] = executions[op];
    outcome.total.Add(scaled);
    tally = scaled;
  }
  outcome.warps = run.warp_cycles / run.scheduler_cycles;
  outcome.schedulers = run.scheduler_cycles / static_cast<double>(run.cycles);
  return outcome;
}

void MarkColdMisses(Program& program, const std::vector<bool>& reads_constants) {
  // The launch's own constants, and about two lines of parameters.
  constexpr int kColdMisses = 3;
  const size_t first_loop = program.loops.empty() ? program.ops.size() : program.loops.front().first;
  int misses = 0;
  for (size_t op = 0; op < first_loop && misses < kColdMisses; ++op) {
    if (!reads_constants[op]) continue;
    program.ops[op].cold_cycles = static_cast<uint16_t>(program.memory.dram);
    ++misses;
  }
}

}  // namespace gpusym::sim
