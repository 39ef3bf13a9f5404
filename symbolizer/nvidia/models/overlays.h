// Reads the operator's model files.
#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "symbolizer/annotate/model_overlay.h"

namespace gpusym::nvidia {

using Paths = std::span<const std::filesystem::path>;

// Later files override earlier ones.
std::shared_ptr<const ModelOverlay> LoadAccelSimModel(Paths configs, Warnings& warnings);
std::shared_ptr<const ModelOverlay> LoadSchedModel(Paths tables, const std::filesystem::path& classes,
                                                   Warnings& warnings);

}  // namespace gpusym::nvidia
