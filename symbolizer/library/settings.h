#pragma once

#include "gpusym/gpusym.h"
#include "symbolizer/engine/engine.h"

namespace gpusym {

// Throws kBadUsage on an unknown name, or a limit that is no number.
EngineConfig ConfigFromSettings(const Symbolizer::Options& settings);

}  // namespace gpusym
