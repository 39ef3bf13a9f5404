#include "symbolizer/simulator/sampled_kernel.h"

#include <algorithm>
#include <cmath>

#include "symbolizer/base/text.h"
#include "symbolizer/simulator/describe.h"
#include "symbolizer/simulator/loops.h"
#include "symbolizer/simulator/memory_fit.h"

namespace gpusym::sim {
namespace {

constexpr uint32_t kWhatIfRuns = 4;
// A fitted model that misses the samples by more than this is not asked what-ifs.
constexpr double kLeastOverlap = 0.65;
constexpr double kMostCycleError = 0.3;

std::vector<double> IssuedSamples(const GpuProfile& profile, KernelId kernel) {
  std::vector<double> issued(profile.kernels[kernel].code->instructions().size());
  for (const Cell& cell : profile.cells[kernel]) {
    const std::optional<uint32_t> index = profile.sites[cell.site].index;
    if (index && cell.total > 0 && profile.reasons[cell.reason].role == StallRole::kIssued) {
      issued[*index] += static_cast<double>(cell.total) / static_cast<double>(profile.sample_weight);
    }
  }
  return issued;
}

double Throughput(const Machine& machine, const Outcome& outcome) {
  return outcome.IssueRate() * machine.sms * machine.clock_mhz;
}

v1::WhatIf MakeWhatIf(std::string_view kind, const std::string& change, const CodeModel& model,
                      const CodeRun& run, double throughput_before) {
  const Outcome outcome = model.Run(run);
  v1::WhatIf what_if;
  what_if.set_kind(std::string(kind));
  what_if.set_change(change);
  what_if.set_speedup(std::round(100 * Throughput(model.machine(), outcome) / throughput_before) / 100);
  what_if.set_limiter(Limiter(model.program(), model.machine(), outcome));
  return what_if;
}

}  // namespace

std::string Obstacle(const GpuProfile& profile, KernelId id) {
  const Kernel& kernel = profile.kernels[id];
  if (!kernel.has_code())
    return "no binary at hand holds the code; give the right one as the input, with --binary, or as an "
           "upload";
  if (!HasIssueControl(*kernel.code)) return std::string(kNoIssueControl);
  if (kernel.gpu == nullptr) return "its GPU is unknown; name it with --gpu";
  if (FindMachine(*kernel.gpu) == nullptr) return "the simulator has no model of " + kernel.gpu->name;
  if (!kernel.has_pcs) return "its samples have no PCs; simulate the binary alone";
  if (!HasUsableSamples(*kernel.code, IssuedSamples(profile, id))) {
    return "it has no `selected` samples to give block frequencies; simulate the binary alone";
  }
  return "";
}

SampledKernel::SampledKernel(const GpuProfile& profile, KernelId kernel, const SimulationOptions& options,
                             uint64_t budget, Warnings& warnings)
    : profile_(profile),
      id_(kernel),
      kernel_(profile.kernels[kernel]),
      options_(options),
      samples_(Gather(profile, kernel)),
      frequencies_(SampledFrequencies(*kernel_.code, samples_.issued)),
      mnemonics_(*kernel_.gpu, options.overlays, warnings),
      model_(*kernel_.code, frequencies_, *kernel_.gpu, mnemonics_) {
  WarnOfLostTargets(*kernel_.code, kernel_.name, warnings);
  run_.warps = Warps(warnings);
  run_.budget = budget;
  // With a lone warp on each scheduler, the launch most likely did not fill the GPU, and is over in one wave.
  run_.single_wave = run_.warps == 1;
  predicted_ = model_.Run(run_);
}

SampledKernel::Samples SampledKernel::Gather(const GpuProfile& profile, KernelId kernel) {
  Samples samples = {.issued = IssuedSamples(profile, kernel)};
  samples.all.resize(samples.issued.size());
  for (const Cell& cell : profile.cells[kernel]) {
    if (cell.total <= 0) continue;
    const auto total = static_cast<double>(cell.total);
    const Reason& reason = profile.reasons[cell.reason];
    if (const std::optional<uint32_t> index = profile.sites[cell.site].index) samples.all[*index] += total;
    samples.by_stall[reason.short_name] += total;
    samples.total += total;
    samples.total_issued += reason.role == StallRole::kIssued ? total : 0;
    samples.not_issued += static_cast<double>(cell.not_issued);
  }
  return samples;
}

uint32_t SampledKernel::Warps(Warnings& warnings) const {
  if (options_.warps > 0) return WarpsThatFit(options_.warps, *kernel_.gpu, warnings);
  if (samples_.not_issued == 0) {
    warnings.Add(
        "without not-issued samples, the simulator's estimate of the warp count is too high; give --warps");
  }
  const double estimate = (samples_.total - samples_.not_issued) / samples_.total_issued;
  return std::lround(std::clamp<double>(estimate, 1, model_.machine().max_warps));
}

v1::SimulatedKernel SampledKernel::Named(const CodeRun& run, const Outcome& outcome) const {
  v1::SimulatedKernel kernel = Summarise(model_, run, outcome);
  kernel.set_name(ValidUtf8(kernel_.name));
  kernel.set_gpu(kernel_.gpu->name);
  kernel.set_warps_source(options_.warps > 0 ? "given" : "estimated");
  kernel.set_frequency_source("profile");
  return kernel;
}

v1::SimulatedKernel SampledKernel::Predicted() const {
  v1::SimulatedKernel kernel = Named(run_, predicted_);
  AddLoops(model_, predicted_, kernel);
  return kernel;
}

double SampledKernel::Overlap(const Outcome& outcome) const {
  double overlap = 0;
  for (size_t stall = 0; stall < kStallCount; ++stall) {
    const auto sampled = samples_.by_stall.find(kStallNames[stall]);
    if (sampled == samples_.by_stall.end()) continue;
    overlap +=
        std::min(sampled->second / samples_.total, outcome.total.cycles[stall] / outcome.total.TotalCycles());
  }
  return overlap;
}

v1::KernelSimulation SampledKernel::Compare(uint64_t budget) const {
  v1::KernelSimulation out;
  const double sampled_cycles = samples_.total / samples_.total_issued;
  out.set_sampled_cycles_per_issue(sampled_cycles);
  out.set_predicted_overlap(Overlap(predicted_));
  CompareLoops(out);

  CodeRun run = run_;
  run.budget = budget / (kFitRuns + kWhatIfRuns);
  // There must be stalls to fit, and each run must take every warp through the hot code.
  if (!options_.fit || samples_.total == samples_.total_issued ||
      run.budget < uint64_t{run.warps} * model_.hot_size()) {
    return out;
  }
  StallCycles per_issue{};
  for (size_t stall = 0; stall < kStallCount; ++stall) {
    const auto sampled = samples_.by_stall.find(kStallNames[stall]);
    if (sampled != samples_.by_stall.end()) per_issue[stall] = sampled->second / samples_.total_issued;
  }
  const Outcome fitted = FitMemory(model_, per_issue, predicted_, run);
  *out.mutable_fitted() = Named(run, fitted);
  out.set_fitted_overlap(Overlap(fitted));
  if (out.fitted_overlap() >= kLeastOverlap &&
      std::abs(fitted.CyclesPerIssue() / sampled_cycles - 1) <= kMostCycleError) {
    AddWhatIfs(run, fitted, out);
  }
  return out;
}

void SampledKernel::CompareLoops(v1::KernelSimulation& out) const {
  const Program& program = model_.program();
  std::vector<double> weights(program.ops.size());
  std::ranges::transform(program.ops, weights.begin(),
                         [&](const Op& op) { return samples_.all[op.position]; });
  for (const OpRange range : HotLoops(program, weights)) {
    const uint32_t first = program.ops[range.first].position;
    const uint32_t last = program.ops[range.end - 1].position;
    SamplesByStall by_stall;
    double total = 0;
    double issued = 0;
    for (const Cell& cell : profile_.cells[id_]) {
      const std::optional<uint32_t> index = profile_.sites[cell.site].index;
      if (!index || *index < first || *index > last || cell.total <= 0) continue;
      const Reason& reason = profile_.reasons[cell.reason];
      by_stall[reason.short_name] += static_cast<double>(cell.total);
      total += static_cast<double>(cell.total);
      if (reason.role == StallRole::kIssued) issued += static_cast<double>(cell.total);
    }
    const Tally simulated = SumOver(predicted_, range);
    if (issued == 0 || simulated.executions() == 0) continue;
    v1::LoopComparison& loop = *out.add_loops();
    loop.set_first_pc(program.sources[range.first].pc);
    loop.set_last_pc(program.sources[range.end - 1].pc);
    loop.set_share(total / samples_.total);
    loop.set_sampled_cycles_per_issue(total / issued);
    loop.set_simulated_cycles_per_issue(simulated.TotalCycles() / simulated.executions());
    for (const auto& [stall, samples] : by_stall)
      (*loop.mutable_sampled_stalls())[ValidUtf8(stall)] = samples / total;
    SetShares(simulated.cycles, *loop.mutable_simulated_stalls());
  }
}

void SampledKernel::AddWhatIfs(const CodeRun& fitted, const Outcome& outcome,
                               v1::KernelSimulation& out) const {
  const double before = Throughput(model_.machine(), outcome);
  if (CodeRun run = fitted; run.warps < model_.machine().max_warps) {
    run.warps = std::min(2 * run.warps, model_.machine().max_warps);
    *out.add_what_ifs() =
        MakeWhatIf("more_warps", fmt::format("{} warps per scheduler", run.warps), model_, run, before);
  }
  if (CodeRun run = fitted; out.fitted().stalls().contains("long_scoreboard")) {
    run.memory.misses = 0;
    *out.add_what_ifs() = MakeWhatIf("cache_hits", "loads that hit in cache", model_, run, before);
  }
  if (CodeRun run = fitted; run.memory.scatter >= 1.5 || run.memory.bank_conflicts >= 1.5) {
    run.memory.scatter = run.memory.bank_conflicts = 1;
    *out.add_what_ifs() = MakeWhatIf("coalesced", "coalesced, conflict-free accesses", model_, run, before);
  }
  if (std::optional<v1::WhatIf> moved = OnSuccessor(fitted, outcome)) *out.add_what_ifs() = *std::move(moved);
}

std::optional<v1::WhatIf> SampledKernel::OnSuccessor(const CodeRun& fitted, const Outcome& outcome) const {
  const Machine& machine = model_.machine();
  const Gpu* gpu = machine.successor.empty() ? nullptr : kernel_.vendor->FindGpu(machine.successor);
  if (gpu == nullptr) return std::nullopt;
  // The operator's overlays describe the profile's GPU, not this one.
  Warnings unused;
  MnemonicTable mnemonics(*gpu, {}, unused);
  const CodeModel model(*kernel_.code, frequencies_, *gpu, mnemonics);
  if (!mnemonics.CanRunAll()) return std::nullopt;
  CodeRun run = fitted;
  run.warps = std::min(run.warps, model.machine().max_warps);
  return MakeWhatIf("gpu", fmt::format("the same code on {} instead of {}", gpu->name, machine.product),
                    model, run, Throughput(machine, outcome));
}

}  // namespace gpusym::sim
