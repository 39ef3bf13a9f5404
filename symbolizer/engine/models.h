// Loads the operator's external models: Accel-Sim configs and ptxas scheduling tables.
#pragma once

#include "symbolizer/engine/engine.h"

namespace gpusym {

// By the name that a request gives as `model`; the default model is under "".
using NamedModels = std::map<std::string, std::vector<std::shared_ptr<const ModelOverlay>>, std::less<>>;

// Splits --sim-config's "NAME=FILE" or "FILE". A file that exists is taken as it is, whatever its name holds.
std::pair<std::string, std::filesystem::path> ModelAndFile(const std::string& flag);

NamedModels LoadModels(const EngineConfig& config, Warnings& warnings);

}  // namespace gpusym
