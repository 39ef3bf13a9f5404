// Loads the operator's external models: Accel-Sim configs and ptxas scheduling tables.
#pragma once

#include "symbolizer/engine/engine.h"

namespace gpusym {

// By the name that a request gives as `model`; the default model is under "".
using NamedModels = std::map<std::string, std::vector<std::shared_ptr<const ModelOverlay>>, std::less<>>;

NamedModels LoadModels(const EngineConfig& config, Warnings& warnings);

}  // namespace gpusym
