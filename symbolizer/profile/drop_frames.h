#pragma once

#include "symbolizer/base/error.h"
#include "symbolizer/profile/profile.h"

namespace gpusym {

// Applies the profile's own drop_frames and keep_frames as pprof does: walking from the root, the first
// frame to drop goes with all that it calls, unless only such frames precede it.
void DropFrames(Profile& profile, Warnings& warnings);

}  // namespace gpusym
