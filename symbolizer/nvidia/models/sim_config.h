// The part of an Accel-Sim configuration that times instructions, checked and with its defaults filled in.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "symbolizer/base/error.h"
#include "symbolizer/nvidia/models/sim_options.h"

namespace gpusym::nvidia {

struct SimConfig {
  struct Pair {
    uint32_t latency = 0;
    uint32_t interval = 0;
    std::string source;  // The option, its value and its file.
    bool is_default = false;
  };
  struct SpecializedUnit {
    std::string name;
    uint32_t count = 0;
  };

  SimConfig(const SimOptions& options, Warnings& warnings);

  std::map<std::string, Pair, std::less<>> pairs;  // By the option's suffix: "sp", "spec_op_3".
  std::vector<SpecializedUnit> units;              // From unit 1 up to the first that is disabled.
  bool has_int_units = true;
  bool has_dp_units = true;
  std::optional<uint32_t> sm;  // 86, from the compute capability or else the specialized units.
  // Delays of the stages along the memory path.
  std::optional<uint32_t> shared_delay;
  std::optional<uint32_t> l1_delay;
  std::optional<uint32_t> l2_delay;
  std::optional<uint32_t> dram_delay;
};

// The first SM whose code needs this specialized unit.
uint32_t FirstSmWithUnit(size_t unit);

}  // namespace gpusym::nvidia
