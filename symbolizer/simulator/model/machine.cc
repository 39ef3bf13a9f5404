#include "symbolizer/simulator/model/machine.h"

#include <cstdlib>
#include <map>

#include "symbolizer/base/table.h"

namespace gpusym::sim {
namespace {

// Sustained DRAM bandwidth as a share of the data sheet's.
constexpr double kDramEfficiency = 0.92;

struct Machines {
  std::map<std::string_view, Machine> by_name;  // Products and targets.
  std::vector<std::string_view> targets;

  Machines() {
    const Table table("simulator/gpus.tsv");
    for (const Table::Row& row : table) {
      Machine machine;
      machine.product = row["product"];
      machine.version = row.Number("version");
      machine.sms = row.Number("sms");
      machine.clock_mhz = row.Number("mhz");
      machine.max_warps = row.Number("warps");
      machine.max_blocks = row.Number("blocks");
      machine.l1_bytes = row.Number("l1_kib") * 1024;
      machine.l2_bytes = row.Number("l2_mib") * 1024 * 1024;
      machine.request_cycles = row.Number("request_cycles");
      machine.l2_sector_cycles = kSectorBytes / row.Number("l2_bytes_per_cycle");
      machine.dram_sector_cycles =
          kSectorBytes * machine.sms * machine.clock_mhz / (kDramEfficiency * 1000 * row.Number("dram_gb_s"));
      machine.successor = row["successor"];
      by_name[machine.product] = machine;
      for (const std::string_view target : row.Words("stands_for")) {
        by_name[target] = machine;
        targets.push_back(target);
      }
    }
  }
};

const Machines& AllMachines() {
  static const Machines machines;
  return machines;
}

}  // namespace

const Machine* FindMachine(const Gpu& gpu) {
  const auto& machines = AllMachines().by_name;
  auto found = machines.find(gpu.name);
  if (found == machines.end()) found = machines.find(gpu.target);
  return found == machines.end() ? nullptr : &found->second;
}

const Machine& MachineOf(const Gpu& gpu) {
  const Machine* machine = FindMachine(gpu);
  if (machine == nullptr) BadInput("the simulator has no model of {}; name another GPU with --gpu", gpu.name);
  return *machine;
}

const Gpu& NearestGpu(uint32_t version, Vendors vendors, Warnings& warnings) {
  const Gpu* nearest = nullptr;
  int64_t least = INT64_MAX;
  for (const std::string_view target : AllMachines().targets) {
    const int64_t distance = std::abs(int64_t{AllMachines().by_name.at(target).version} - version);
    for (const Vendor* vendor : vendors) {
      const Gpu* gpu = distance < least ? vendor->FindGpu(target) : nullptr;
      if (gpu == nullptr) continue;
      nearest = gpu;
      least = distance;
    }
  }
  if (nearest == nullptr) BadInput("there is no GPU model for binary version {}", version);
  if (least != 0) {
    warnings.Add("there is no GPU model for binary version {}; using the nearest, {} (--gpu picks another)",
                 version, nearest->name);
  }
  return *nearest;
}

uint32_t WarpsThatFit(uint32_t warps, const Gpu& gpu, Warnings& warnings) {
  const uint32_t most = MachineOf(gpu).max_warps;
  if (warps <= most) return warps;
  warnings.Add("{} holds at most {} warps per scheduler; simulating that many instead of {}", gpu.name, most,
               warps);
  return most;
}

}  // namespace gpusym::sim
