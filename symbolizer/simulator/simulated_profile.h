// Simulated stalls as a profile in parca-agent's layout, so that every command can work on them. One sample
// stands for one cycle of one warp. The profile has a comment, and each sample a label, that mark it
// simulated.
#pragma once

#include <string_view>
#include <vector>

#include "symbolizer/profile/profile.h"
#include "symbolizer/simulator/trace/trace_model.h"

namespace gpusym {

class SimulatedProfile {
 public:
  SimulatedProfile();

  void AddTrace(const sim::TracedKernel& traced);
  void AddCode(std::string_view symbol, std::string_view build_id, const Gpu& gpu, const KernelCode& code,
               const sim::Program& program, const sim::Outcome& outcome);
  Profile Finish() &&;

 private:
  struct Frame {
    const Gpu& gpu;
    MappingId mapping;
    FunctionId function;
    std::array<std::string, sim::kStallCount> stall_labels;
  };
  Frame FrameOf(std::string_view symbol, std::string_view build_id, const Gpu& gpu);
  void AddTally(const Frame& frame, const sim::Program::Source& source, uint32_t line,
                const sim::Tally& tally, double idle_share);

  Profile profile_;
};

// Reads a trace as the profile that its simulation gives.
Profile SimulateToProfile(InputStream& stream, const sim::Setup& setup, Warnings& warnings);

}  // namespace gpusym
