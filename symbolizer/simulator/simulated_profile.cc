#include "symbolizer/simulator/simulated_profile.h"

#include <algorithm>
#include <cmath>

#include "symbolizer/annotate/steps.h"

namespace gpusym {

SimulatedProfile::SimulatedProfile() {
  profile_.sample_types = {profile_.MakeType("gpu_pcsample", "count")};
  profile_.period_type = profile_.MakeType("gpu_pcsample", "nanoseconds");
  profile_.comments = {profile_.strings.Intern(kSimulatedComment)};
}

SimulatedProfile::Frame SimulatedProfile::FrameOf(std::string_view symbol, std::string_view build_id,
                                                  const Gpu& gpu) {
  const Mapping mapping = {.file = profile_.strings.Intern("cubin-simulated"),
                           .build_id = profile_.strings.Intern(build_id)};
  Frame frame = {gpu, profile_.mappings.Intern(mapping),
                 profile_.functions.Intern({.system_name = profile_.strings.Intern(symbol)})};
  std::ranges::copy(sim::kStallNames, frame.stall_labels.begin());
  for (const std::string& name : gpu.vendor->StallNames()) {
    const StallReason reason = gpu.vendor->ParseStall(name);
    const auto stall = std::ranges::find(sim::kStallNames, reason.short_name);
    if (stall != sim::kStallNames.end()) frame.stall_labels[stall - sim::kStallNames.begin()] = reason.name;
  }
  return frame;
}

void SimulatedProfile::AddTally(const Frame& frame, const sim::Program::Source& source, uint32_t line,
                                const sim::Tally& tally, double idle_share) {
  const Vendor& vendor = *frame.gpu.vendor;
  const Location location = {
      .mapping = frame.mapping, .address = source.pc, .lines = {{frame.function, line}}};
  const std::string opcode = vendor.Opcode(source.text);
  const auto add = [&](const std::string& stall, double cycles) {
    const int64_t samples = std::llround(cycles);
    if (samples <= 0) return;
    LabelSet labels;
    if (!opcode.empty()) labels.labels.push_back(profile_.MakeLabel(vendor.instruction_label(), opcode));
    labels.labels.push_back(profile_.MakeLabel(vendor.stall_label(), stall));
    labels.labels.push_back(profile_.MakeLabel("gpu_arch", frame.gpu.name));
    labels.labels.push_back(profile_.MakeLabel("simulated", "true"));
    const StackId stack = profile_.Push({}, profile_.locations.Intern(location));
    profile_.AddSample({stack, profile_.label_sets.Intern(labels)}, {&samples, 1});
  };
  // The model knows how many of an instruction's stall cycles were idle, but not which.
  const double stalled =
      tally.TotalCycles() - tally.executions() - tally.cycles[sim::kNotSelected] - tally.cycles[sim::kDrain];
  for (size_t stall = 0; stall < sim::kStallCount; ++stall) {
    const double cycles = tally.cycles[stall];
    if (cycles == 0) continue;
    add(frame.stall_labels[stall], cycles);
    if (stall == sim::kSelected || stall == sim::kNotSelected || !vendor.has_not_issued_twins()) continue;
    const double idle = stall == sim::kDrain ? idle_share : std::min(1.0, tally.idle / stalled);
    add(frame.stall_labels[stall] + "_not_issued", cycles * idle);
  }
}

void SimulatedProfile::AddTrace(const sim::TracedKernel& traced) {
  const Frame frame = FrameOf(traced.header.kernel, "", *traced.gpu);
  for (size_t op = 0; op < traced.outcome.tallies.size(); ++op) {
    AddTally(frame, traced.program.sources[op], traced.counts[op].source_line, traced.outcome.tallies[op],
             1 - traced.outcome.IssueRate());
  }
}

void SimulatedProfile::AddCode(std::string_view symbol, std::string_view build_id, const Gpu& gpu,
                               const KernelCode& code, const sim::Program& program,
                               const sim::Outcome& outcome) {
  const Frame frame = FrameOf(symbol, build_id, gpu);
  for (size_t op = 0; op < outcome.tallies.size(); ++op) {
    sim::Tally tally = outcome.tallies[op];
    // Hardware samples a draining warp at the slot after its exit.
    const uint32_t next = program.ops[op].position + 1;
    if (tally.cycles[sim::kDrain] > 0 && next < code.instructions().size()) {
      sim::Tally drain;
      std::swap(drain.cycles[sim::kDrain], tally.cycles[sim::kDrain]);
      AddTally(frame, {code.instructions()[next].pc, code.instructions()[next].opcode}, 0, drain,
               1 - outcome.IssueRate());
    }
    AddTally(frame, program.sources[op], 0, tally, 1 - outcome.IssueRate());
  }
}

Profile SimulatedProfile::Finish() && {
  profile_.Coalesce();
  return std::move(profile_);
}

Profile SimulateToProfile(InputStream& stream, const sim::Setup& setup, Warnings& warnings) {
  SimulatedProfile profile;
  sim::SimulateTraces(
      stream, setup, warnings, [](std::string_view) { return true; },
      [&](const sim::TracedKernel& traced) { profile.AddTrace(traced); });
  return std::move(profile).Finish();
}

}  // namespace gpusym
