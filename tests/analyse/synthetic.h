// Synthetic profiles in parca-agent's layout, and the engine's answers for them.
#pragma once

#include <gmock/gmock.h>

#include "symbolizer/engine/engine.h"
#include "symbolizer/formats/pprof.h"

namespace gpusym::testing {

struct Stall {
  uint64_t pc = 0;
  std::string opcode;
  std::string reason;
  int64_t samples = 0;
  double exposed = 1;  // The part of it during which no other warp issued.
  int line = 0;
};

struct SyntheticKernel {
  std::string symbol;
  std::vector<Stall> stalls;
  std::string file = "src/kernel.cu";
};

inline std::string PcSamples(const std::vector<SyntheticKernel>& kernels) {
  Profile p;
  p.sample_types = {p.MakeType("gpu_pcsample", "count")};
  p.period_type = p.MakeType("gpu_pcsample", "nanoseconds");
  p.period = 1000;
  const MappingId mapping = p.mappings.Intern({.file = p.strings.Intern("cubin-0123456789abcdef")});
  for (const SyntheticKernel& kernel : kernels) {
    const FunctionId function = p.functions.Intern(
        {.system_name = p.strings.Intern(kernel.symbol), .file = p.strings.Intern(kernel.file)});
    for (const Stall& stall : kernel.stalls) {
      const StackId stack = p.Push({}, p.locations.Intern({mapping, stall.pc, {{function, stall.line}}}));
      const auto add = [&](const std::string& reason, int64_t samples) {
        LabelSet labels{{p.MakeLabel("cuda_stall_reason", "smsp__pcsamp_warps_issue_stalled_" + reason)}};
        if (!stall.opcode.empty())
          labels.labels.push_back(p.MakeLabel("cuda_sass_instruction", stall.opcode));
        p.AddSample({stack, p.label_sets.Intern(labels)}, {&samples, 1});
      };
      add(stall.reason, stall.samples);
      const auto idle = static_cast<int64_t>(stall.samples * stall.exposed);
      if (!stall.reason.ends_with("selected") && idle != 0) add(stall.reason + "_not_issued", idle);
    }
  }
  return WritePprof(p);
}

inline std::string PcSamplesOf(const std::vector<Stall>& stalls) { return PcSamples({{"kernel", stalls}}); }

// One sample for each leaf function.
inline std::string LeafValues(std::string_view type, std::string_view unit,
                              const std::vector<std::pair<std::string, int64_t>>& values) {
  Profile p;
  p.sample_types = {p.MakeType(type, unit)};
  for (const auto& [symbol, value] : values) {
    const FunctionId function = p.functions.Intern({.system_name = p.strings.Intern(symbol)});
    p.AddSample({p.Push({}, p.locations.Intern({.lines = {{function}}}))}, {&value, 1});
  }
  return WritePprof(p);
}

inline std::string KernelTimes(const std::vector<std::pair<std::string, int64_t>>& times) {
  return LeafValues("gpu_kernel_time", "nanoseconds", times);
}

using Files = std::vector<std::string>;

class Analyst {
 public:
  explicit Analyst(EngineConfig config = {.gpu = "a100"}) : engine_(std::move(config), setup_warnings) {}

  v1::ReportResponse Report(const Files& files, const std::string& format = "json") const {
    return engine_.Report(InputsOf(files), OptionsOf(format));
  }
  v1::KernelReport Review(const std::vector<Stall>& stalls) const {
    return Report({PcSamplesOf(stalls)}).kernels(0);
  }
  v1::DiffResponse Diff(const Files& base, const Files& next, const std::string& format = "json") const {
    return engine_.Diff(InputsOf(base), InputsOf(next), OptionsOf(format));
  }
  GpuProfile Resolve(const Files& files) const {
    Warnings warnings;
    return engine_.Resolve(engine_.Read(InputsOf(files), {}, warnings), {}, warnings);
  }
  const Engine& engine() const { return engine_; }

  Warnings setup_warnings;

 private:
  static std::vector<Input> InputsOf(const Files& files) {
    std::vector<Input> inputs;
    inputs.reserve(files.size());
    for (const std::string& bytes : files) inputs.push_back({"synthetic", bytes});
    return inputs;
  }
  static v1::Options OptionsOf(const std::string& format) {
    v1::Options options;
    options.set_format(format);
    return options;
  }

  Engine engine_;
};

inline std::vector<std::string> Causes(const v1::KernelReport& kernel) {
  std::vector<std::string> causes;
  for (const v1::Finding& finding : kernel.findings()) causes.push_back(finding.cause());
  return causes;
}

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

}  // namespace gpusym::testing
