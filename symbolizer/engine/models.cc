#include "symbolizer/engine/models.h"

#include <re2/re2.h>

#include "symbolizer/nvidia/models/overlays.h"

namespace gpusym {

std::pair<std::string, std::filesystem::path> ModelAndFile(const std::string& flag) {
  std::string name;
  std::string file;
  std::error_code ignored;
  if (std::filesystem::exists(flag, ignored) || !RE2::FullMatch(flag, R"(([\w.-]+)=(.+))", &name, &file)) {
    return {"", flag};
  }
  return {name, file};
}

NamedModels LoadModels(const EngineConfig& config, Warnings& warnings) {
  std::map<std::string, std::vector<std::filesystem::path>> configs;
  for (const std::string& flag : config.sim_configs) {
    auto [name, file] = ModelAndFile(flag);
    configs[name].push_back(std::move(file));
  }
  NamedModels models;
  for (const auto& [name, files] : configs)
    models[name].push_back(nvidia::LoadAccelSimModel(files, warnings));

  if (config.sched_tables.empty() != config.sched_classes.empty()) {
    Fail(ErrorKind::kBadUsage,
         "--sched-table and --sched-classes go together, since the tables name no mnemonics");
  }
  if (config.sched_tables.empty()) return models;
  const auto compiler_fields = nvidia::LoadSchedModel(config.sched_tables, config.sched_classes, warnings);
  models.try_emplace("");
  for (auto& [name, overlays] : models) overlays.push_back(compiler_fields);
  return models;
}

}  // namespace gpusym
