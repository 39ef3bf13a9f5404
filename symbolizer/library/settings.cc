#include "symbolizer/library/settings.h"

#include <functional>

#include "symbolizer/base/text.h"

namespace gpusym {
namespace {

// False if the value is not of the setting's type.
using Setter = std::function<bool(const std::string&)>;

template <typename Field>
Setter SetterOf(Field& field) {
  return [&field](const std::string& value) {
    if constexpr (std::is_integral_v<Field>) {
      const std::optional<Field> number = ParseNumber<Field>(value);
      if (!number) return false;
      field = *number;
    } else if constexpr (requires { field.emplace_back(value); }) {
      field.emplace_back(value);
    } else {
      field = value;
    }
    return true;
  };
}

}  // namespace

EngineConfig ConfigFromSettings(const Symbolizer::Options& settings) {
  EngineConfig config;
  std::vector<std::string> gpu_labels;
  const std::map<std::string, Setter> setters = {
      {"binary", SetterOf(config.binaries)},
      {"binary_cache_bytes", SetterOf(config.binary_store.cache_bytes)},
      {"gpu", SetterOf(config.gpu)},
      {"gpu_label", SetterOf(gpu_labels)},
      {"max_binary_bytes", SetterOf(config.limits.max_binary_bytes)},
      {"max_decompressed_bytes", SetterOf(config.limits.max_decompressed_bytes)},
      {"max_input_bytes", SetterOf(config.limits.max_input_bytes)},
      {"max_labels", SetterOf(config.limits.max_labels)},
      {"max_record_bytes", SetterOf(config.limits.max_record_bytes)},
      {"max_stack_depth", SetterOf(config.limits.max_stack_depth)},
      {"sched_classes", SetterOf(config.sched_classes)},
      {"sched_table", SetterOf(config.sched_tables)},
      {"sim_config", SetterOf(config.sim_configs)},
      {"source_dir", SetterOf(config.source_dirs)},
  };
  for (const auto& [name, value] : settings) {
    const auto setter = setters.find(name);
    if (setter == setters.end()) {
      std::vector<std::string> known;
      known.reserve(setters.size());
      for (const auto& entry : setters) known.push_back(entry.first);
      Fail(ErrorKind::kBadUsage, "unknown setting '{}'; the known ones are {}", Shortened(name, 60),
           Listed(known, known.size()));
    }
    if (!setter->second(value)) {
      Fail(ErrorKind::kBadUsage, "{} takes a whole number, not '{}'", name, Shortened(value, 60));
    }
  }
  if (!gpu_labels.empty()) config.gpu_labels = std::move(gpu_labels);
  return config;
}

}  // namespace gpusym
