#include "symbolizer/simulator/describe.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "symbolizer/base/text.h"
#include "symbolizer/simulator/loops.h"

namespace gpusym::sim {
namespace {

constexpr double kNearlyFull = 0.8;

OpRange Everything(const Program& program) { return {0, static_cast<uint32_t>(program.ops.size())}; }

std::string ResourceLimiter(const std::string& resource) {
  if (resource == "l2" || resource == "dram") return "memory_bandwidth";
  return resource == "lsu" ? "memory_queue" : Lower(resource) + "_pipe";
}

// What a wait in this state, before this op, is for. Empty for states that only reflect competition.
std::string_view WaitLimiter(Stall stall, const Op& op, const Op* before) {
  const bool awaits_async =
      op.action == Action::kMatrixWait || (before != nullptr && (before->action == Action::kCountedWait ||
                                                                 before->action == Action::kPollCopies));
  switch (stall) {
    case kLongScoreboard:
      return awaits_async ? "async_wait" : "memory_latency";
    case kBarrier:
      return awaits_async ? "async_wait" : "barrier";
    case kLgThrottle:
      return "memory_queue";
    case kMioThrottle:
      return op.uses_load_store_unit() ? "shared_memory" : "";
    case kWait:
    case kShortScoreboard:
      return "dependency";
    case kBranchResolving:
    case kNoInstructions:
      return "instruction_fetch";
    case kImcMiss:
      return "constant_cache";
    case kMembar:
    case kDrain:
      return "store_drain";
    default:
      return "";
  }
}

void SetFigures(const Program& program, const Machine& machine, const Outcome& outcome,
                v1::SimulatedKernel& kernel) {
  kernel.set_cycles_per_issue(outcome.CyclesPerIssue());
  kernel.set_issue_utilisation(outcome.IssueRate());
  kernel.set_limiter(Limiter(program, machine, outcome));
  SetShares(outcome.total.cycles, *kernel.mutable_stalls());
  for (const auto& [pipe, cycles] : BusyCycles(program, machine, outcome, Everything(program))) {
    (*kernel.mutable_pressure())[pipe] = std::min(1.0, cycles / outcome.SchedulerCycles());
  }
}

void SetLoops(const Program& program, const Machine& machine, const Outcome& outcome,
              v1::SimulatedKernel& kernel) {
  std::vector<double> weights(outcome.tallies.size());
  std::ranges::transform(outcome.tallies, weights.begin(), &Tally::TotalCycles);
  for (const OpRange loop : HotLoops(program, weights))
    *kernel.add_loops() = DescribeLoop(program, machine, outcome, loop);
}

v1::SimulatedInstruction& AddInstruction(const Program& program, const Outcome& outcome, uint32_t index,
                                         v1::SimulatedKernel& kernel) {
  const Op& op = program.ops[index];
  const Tally& tally = outcome.tallies[index];
  v1::SimulatedInstruction& out = *kernel.add_code();
  out.set_pc(program.sources[index].pc);
  out.set_text(ValidUtf8(program.sources[index].text));
  out.set_unit(ValidUtf8(program.units[op.unit]));
  out.set_latency(std::lround(tally.latency / tally.executions()));
  out.set_issue_interval(op.interval);
  out.set_executions(std::llround(tally.executions()));
  out.set_share(tally.TotalCycles() / outcome.total.TotalCycles());
  out.set_stall(std::string(kStallNames[std::ranges::max_element(tally.cycles) - tally.cycles.begin()]));
  return out;
}

double Mean(uint64_t sum, uint64_t count) { return static_cast<double>(sum) / static_cast<double>(count); }

}  // namespace

void SetShares(const StallCycles& cycles, StallShares& shares) {
  const double total = std::accumulate(cycles.begin(), cycles.end(), 0.0);
  for (size_t stall = 0; stall < kStallCount; ++stall) {
    if (cycles[stall] > 0) shares[std::string(kStallNames[stall])] = cycles[stall] / total;
  }
}

std::string Limiter(const Program& program, const Machine& machine, const Outcome& outcome) {
  std::string fullest = "issue";
  double most = outcome.total.executions();
  for (const auto& [resource, cycles] : BusyCycles(program, machine, outcome, Everything(program))) {
    if (cycles <= most * 1.001) continue;
    fullest = ResourceLimiter(resource);
    most = cycles;
  }
  if (fullest == "memory_queue" &&
      outcome.total.cycles[kMioThrottle] + outcome.total.cycles[kShortScoreboard] >
          outcome.total.cycles[kLgThrottle] + outcome.total.cycles[kLongScoreboard]) {
    fullest = "shared_memory";
  }
  if (most >= kNearlyFull * outcome.SchedulerCycles()) return fullest;

  std::map<std::string_view, double> waits;
  for (uint32_t op = 0; op < program.ops.size(); ++op) {
    for (size_t stall = 0; stall < kStallCount; ++stall) {
      const double cycles = outcome.tallies[op].cycles[stall];
      if (cycles == 0) continue;
      waits[WaitLimiter(static_cast<Stall>(stall), program.ops[op],
                        op > 0 ? &program.ops[op - 1] : nullptr)] += cycles;
    }
  }
  const std::string_view longest =
      std::ranges::max_element(waits, {}, [](const auto& w) { return w.second; })->first;
  return longest.empty() ? fullest : std::string(longest);
}

v1::SimulatedKernel Summarise(const CodeModel& model, const CodeRun& run, const Outcome& outcome) {
  v1::SimulatedKernel kernel;
  SetFigures(model.program(), model.machine(), outcome, kernel);
  kernel.set_warps(run.warps);
  kernel.set_instructions(std::llround(outcome.total.executions()));
  kernel.set_cycles(std::llround(outcome.SchedulerCycles() / kSchedulers));
  const HitRates hits = model.HitRatesOf(run.memory);
  v1::MemoryBehaviour& memory = *kernel.mutable_memory();
  memory.set_l1_hit_rate(hits.l1);
  memory.set_l2_hit_rate(hits.l2);
  memory.set_scatter(run.memory.scatter);
  memory.set_bank_conflicts(run.memory.bank_conflicts);
  return kernel;
}

void AddLoops(const CodeModel& model, const Outcome& outcome, v1::SimulatedKernel& kernel) {
  SetLoops(model.program(), model.machine(), outcome, kernel);
}

void AddCode(const CodeModel& model, const KernelCode& code, const Outcome& outcome,
             v1::SimulatedKernel& kernel) {
  for (uint32_t op = 0; op < outcome.tallies.size(); ++op) {
    if (outcome.tallies[op].executions() < 0.5) continue;
    v1::SimulatedInstruction& out = AddInstruction(model.program(), outcome, op, kernel);
    const std::vector<SourceFrame> frames = code.SourceAt(out.pc());
    if (frames.empty()) continue;
    out.set_file(ValidUtf8(frames.back().file));
    out.set_line(frames.back().line);
  }
}

v1::SimulatedKernel Describe(const TracedKernel& traced) {
  v1::SimulatedKernel kernel;
  kernel.set_name(ValidUtf8(Demangle(traced.header.kernel)));
  kernel.set_gpu(traced.gpu->name);
  kernel.set_instructions(traced.instructions);
  kernel.set_cycles(traced.cycles);
  kernel.set_warps(traced.resident_warps);
  kernel.set_frequency_source("trace");
  v1::TraceSummary& summary = *kernel.mutable_trace();
  summary.set_version(traced.header.version);
  summary.set_kernel_id(traced.header.kernel_id);
  summary.set_blocks(traced.blocks);
  summary.set_warps(traced.warps);
  summary.set_simulated_instructions(traced.timed_instructions);
  summary.set_inactive_instructions(traced.inactive_instructions);
  if (traced.instructions == 0) return kernel;

  SetFigures(traced.program, MachineOf(*traced.gpu), traced.outcome, kernel);
  SetLoops(traced.program, MachineOf(*traced.gpu), traced.outcome, kernel);
  for (uint32_t op = 0; op < traced.counts.size(); ++op) {
    const TraceCounts& counts = traced.counts[op];
    v1::SimulatedInstruction& out = AddInstruction(traced.program, traced.outcome, op, kernel);
    out.set_line(counts.source_line);
    out.set_active_lanes(Mean(counts.lanes, counts.executions));
    if (counts.global_requests > 0) out.set_sectors_per_request(Mean(counts.sectors, counts.global_requests));
    if (counts.shared_requests > 0)
      out.set_bank_conflicts(Mean(counts.bank_conflicts, counts.shared_requests));
    if (std::ranges::max(counts.continued) == 0) continue;
    v1::ContinuedExit& exit = *summary.add_continued_exits();
    exit.set_pc(out.pc());
    exit.set_empty_mask(counts.continued[0]);
    exit.set_partial_mask(counts.continued[1]);
    exit.set_full_mask(counts.continued[2]);
  }
  return kernel;
}

}  // namespace gpusym::sim
