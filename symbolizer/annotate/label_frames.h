// Opcodes and stalls as frames: in gpusym's own pprof output, and in an early layout of parca-agent's.
#pragma once

#include <string_view>

#include "symbolizer/profile/profile.h"
#include "symbolizer/vendor/vendor.h"

namespace gpusym {

// The file names of the frames that gpusym writes. For Parca, " +0x<pc>" follows the instruction's.
inline constexpr std::string_view kLineFrameFile = "[gpusym line]";
inline constexpr std::string_view kInstructionFrameFile = "[gpusym instruction]";
inline constexpr std::string_view kStallFrameFile = "[gpusym stall]";
inline constexpr std::string_view kUnknownOpcode = "(unknown)";

// Takes such frames off the stacks and puts them in the vendor's labels, so that the GPU frame is the leaf.
// Names must match exactly, and a function with a source file or a binary of its own is not an opcode
// unless a stall frame follows it or the profile is a GPU's.
void TurnFramesIntoLabels(Profile& profile, Vendors vendors);

}  // namespace gpusym
