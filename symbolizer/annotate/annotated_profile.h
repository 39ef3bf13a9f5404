#pragma once

#include "symbolizer/annotate/gpu_profile.h"

namespace gpusym {

enum class PprofLayout {
  kStock,  // launch stack > kernel > inlined functions > LDG > long_scoreboard
  kParca,  // Also a "file.cu:88" frame above the opcode, and the PC in a label and the opcode's file name.
};

// The profile with opcodes and stalls as frames, and their units, latencies and links as labels.
Profile AnnotatedProfile(GpuProfile gpu, PprofLayout layout);

}  // namespace gpusym
