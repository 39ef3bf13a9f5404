#include "symbolizer/nvidia/models/overlays.h"

#include "symbolizer/base/file.h"
#include "symbolizer/nvidia/models/accel_sim_model.h"
#include "symbolizer/nvidia/models/sched_model.h"

namespace gpusym::nvidia {

std::shared_ptr<const ModelOverlay> LoadAccelSimModel(Paths configs, Warnings& warnings) {
  SimOptions options;
  for (const std::filesystem::path& path : configs) options.Read(path);
  return AccelSimModel(SimConfig(options, warnings));
}

std::shared_ptr<const ModelOverlay> LoadSchedModel(Paths tables, const std::filesystem::path& classes,
                                                   Warnings& warnings) {
  SchedTables loaded;
  for (const std::filesystem::path& path : tables) loaded.Read(path, warnings);
  return SchedModel(std::move(loaded), FileBytes(classes).view(), classes, warnings);
}

}  // namespace gpusym::nvidia
