#include "symbolizer/nvidia/models/sim_config.h"

#include <algorithm>

#include "symbolizer/base/text.h"
#include "symbolizer/nvidia/models/text_table.h"

namespace gpusym::nvidia {
namespace {

constexpr std::string_view kPairOption = "-trace_opcode_latency_initiation_";
constexpr int kSpecializedUnits = 8;

SimConfig::Pair ReadPair(const SimOptions& options, std::string_view suffix, uint32_t default_interval,
                         Warnings& warnings) {
  constexpr uint32_t kDefaultLatency = 4;
  const std::string name = fmt::format("{}{}", kPairOption, suffix);
  const SimOption* const option = options.Find(name);
  if (option == nullptr) {
    return {kDefaultLatency, default_interval,
            fmt::format("{} {},{} (its default)", name, kDefaultLatency, default_interval), true};
  }
  const std::vector<uint32_t> pair = option->Numbers(2, "LATENCY,INTERVAL");
  const std::string place = Place(option->file, option->line);
  if (pair[0] == 0 || pair[1] == 0)
    BadInput("{}: {} needs a latency and an interval of at least 1", place, name);
  if (pair[1] > pair[0]) {
    warnings.Add("{}: {} has an interval above its latency, which Accel-Sim cannot run; are the two swapped?",
                 place, name);
  }
  // Clients of the server see this text, so it holds no folder.
  return {pair[0], pair[1],
          fmt::format("{} {},{} in {}", name, pair[0], pair[1], Printable(option->file.filename().string()))};
}

std::optional<SimConfig::SpecializedUnit> ReadUnit(const SimOptions& options, int number,
                                                   const SimConfig::Pair& pair, Warnings& warnings) {
  constexpr std::string_view kForm = "ENABLED,COUNT,MAX_LATENCY,IN_WIDTH,OUT_WIDTH,NAME";
  const SimOption* const option = options.Find(fmt::format("-specialized_unit_{}", number));
  if (option == nullptr || option->Numbers(1, kForm)[0] == 0) return std::nullopt;
  const std::vector<uint32_t> numbers = option->Numbers(5, kForm);
  const std::vector<std::string_view> cells = Split(option->value, ',');
  const std::string place = Place(option->file, option->line);
  if (cells.size() != 6 || Trim(cells[5]).empty()) BadInput("{}: {} must be {}", place, option->name, kForm);
  if (pair.latency > numbers[2]) {
    warnings.Add("{}: {} allows a latency of {}, but spec_op_{} asks for {}; Accel-Sim cannot run that",
                 place, option->name, numbers[2], number, pair.latency);
  }
  return SimConfig::SpecializedUnit{Shortened(Trim(cells[5]), 20), numbers[1]};
}

}  // namespace

uint32_t FirstSmWithUnit(size_t unit) {
  if (unit >= 5) return 90;
  return unit == 4 ? 75 : 70;
}

SimConfig::SimConfig(const SimOptions& options, Warnings& warnings)
    : shared_delay(options.Number("-gpgpu_smem_latency")),
      l1_delay(options.Number("-gpgpu_l1_latency")),
      l2_delay(options.Number("-gpgpu_l2_rop_latency")),
      dram_delay(options.Number("-dram_latency")) {
  for (const char* suffix : {"int", "sp", "dp", "sfu", "tensor"})
    pairs[suffix] = ReadPair(options, suffix, 1, warnings);
  for (int number = 1; number <= kSpecializedUnits; ++number) {
    const std::string suffix = fmt::format("spec_op_{}", number);
    pairs[suffix] = ReadPair(options, suffix, 4, warnings);
    if (std::ssize(units) != number - 1) continue;
    if (auto unit = ReadUnit(options, number, pairs[suffix], warnings)) units.push_back(std::move(*unit));
  }

  // The counts default to 0, but trace.config alone says nothing about them.
  const bool counts_units = options.Find("-gpgpu_num_sp_units") != nullptr;
  has_int_units = options.Number("-gpgpu_num_int_units").value_or(counts_units ? 0 : 1) > 0;
  has_dp_units = options.Number("-gpgpu_num_dp_units").value_or(counts_units ? 0 : 1) > 0;

  if (const std::optional<uint32_t> major = options.Number("-gpgpu_compute_capability_major")) {
    sm = (*major * 10) + options.Number("-gpgpu_compute_capability_minor").value_or(0);
  }
  // Configs derived from Volta's often keep its compute capability.
  if (!units.empty()) sm = std::max(sm.value_or(0), FirstSmWithUnit(units.size()));

  if (std::ranges::all_of(pairs, [](const auto& entry) { return entry.second.is_default; })) {
    warnings.Add(
        "--sim-config sets no {}* option, so Accel-Sim's defaults apply; pass the GPU's trace.config too",
        kPairOption);
  }
  if (options.Find(fmt::format("{}miscellaneous_queue", kPairOption)) != nullptr) {
    warnings.Add(
        "--sim-config was written for the MICRO 2025 simulator; it is read by Accel-Sim's rules, which "
        "ignore its branch, half, uniform and predicate figures");
  }
}

}  // namespace gpusym::nvidia
