#pragma once

#include <memory>

#include "symbolizer/annotate/model_overlay.h"
#include "symbolizer/nvidia/models/sim_config.h"

namespace gpusym::nvidia {

// Gives each SASS instruction the unit, latency and issue interval that Accel-Sim would under this config.
// docs/external-models.md lists where it departs from that simulator.
std::shared_ptr<const ModelOverlay> AccelSimModel(SimConfig config);

}  // namespace gpusym::nvidia
