#include "symbolizer/nvidia/models/accel_sim_model.h"

#include <algorithm>
#include <array>

#include "gpusym/v1/annotation.pb.h"
#include "symbolizer/base/containers.h"
#include "symbolizer/base/table.h"
#include "symbolizer/base/text.h"
#include "symbolizer/nvidia/mnemonic.h"
#include "symbolizer/nvidia/targets.h"

namespace gpusym::nvidia {
namespace {

constexpr std::string_view kSpecOp = "spec_op_";
constexpr std::string_view kMemoryUnit = "LDST";
constexpr std::array<std::string_view, 5> kUsualUnitNames = {"BRA", "TEX", "TENSOR", "UDP", "GMMA"};

std::string ArchitectureOf(uint32_t sm) {
  constexpr std::array<std::pair<uint32_t, std::string_view>, 9> kFirstSm = {{{100, "Blackwell"},
                                                                              {90, "Hopper"},
                                                                              {89, "Ada"},
                                                                              {80, "Ampere"},
                                                                              {75, "Turing"},
                                                                              {70, "Volta"},
                                                                              {60, "Pascal"},
                                                                              {50, "Maxwell"},
                                                                              {0, "Kepler"}}};
  const auto* found = std::ranges::find_if(kFirstSm, [&](const auto& first) { return sm >= first.first; });
  return fmt::format("sm_{} ({})", sm, found->second);
}

// The SM whose opcode table serves this one.
uint32_t TableSm(uint32_t sm) {
  for (const uint32_t table : {90, 86, 80, 75}) {
    if (sm >= table) return table;
  }
  return 70;
}

void SetCycles(v1::Latency& latency, uint32_t cycles) {
  cycles = std::max(cycles, 1U);
  latency.set_min(cycles);
  latency.set_typical(cycles);
  latency.set_max(cycles);
}

v1::Timing FixedTiming(std::string_view unit, uint32_t latency, uint32_t interval, std::string_view source) {
  v1::Timing timing;
  timing.set_unit(std::string(unit));
  SetCycles(*timing.mutable_latency(), latency);
  timing.set_issue_interval(interval);
  timing.set_source(fmt::format("Accel-Sim: {}.", source));
  return timing;
}

class AccelSimOverlay final : public ModelOverlay {
 public:
  explicit AccelSimOverlay(SimConfig config) : config_(std::move(config)) {
    for (const Table::Row& row : Table("nvidia/accel_sim.tsv")) {
      for (const std::string_view name : row.Words("opcodes"))
        classes_[name].push_back({row["class"], row["targets"]});
    }
  }

  void Apply(std::string_view text, const Gpu* gpu, v1::Annotation& annotation,
             Warnings& warnings) const override {
    if (annotation.kind() != "sass") return;
    const Target* const target = TargetOf(gpu);
    const std::optional<uint32_t> code_sm =
        target != nullptr ? std::optional<uint32_t>(target->number) : std::nullopt;
    const uint32_t sm = code_sm.value_or(config_.sm.value_or(90));
    if (TableSm(sm) != sm) {
      warnings.Add("--sim-config: gpusym has no Accel-Sim opcode table for {}, so that of {} is used",
                   ArchitectureOf(sm), ArchitectureOf(TableSm(sm)));
    }
    const Mnemonic mnemonic(text);
    const std::string_view kind = ClassOf(mnemonic.opcode, TableSm(sm));
    v1::Timing& timing = *annotation.mutable_timing();
    if (kind.empty()) {
      warnings.Add("--sim-config: Accel-Sim has no unit for {}, so it keeps the bundled figures",
                   annotation.name());
      timing.set_source("Accel-Sim has no unit for this opcode. " + timing.source());
    } else if (kind.starts_with(kSpecOp)) {
      timing = SpecializedTiming(kind, mnemonic, code_sm, warnings);
    } else if (std::optional<v1::Timing> configured = ConfiguredTiming(kind, mnemonic)) {
      timing = std::move(*configured);
    } else {
      if (kind != "unit_model") timing.set_unit(std::string(kMemoryUnit));
      timing.set_source("The Accel-Sim config gives no figure for this opcode. " + timing.source());
    }
  }

 private:
  struct ClassRow {
    std::string_view name;
    std::string_view targets;
  };

  std::string_view ClassOf(std::string_view opcode, uint32_t sm) const {
    const auto rows = classes_.find(opcode);
    if (rows == classes_.end()) return {};
    const Target& target = *std::ranges::find(Targets(), static_cast<int>(sm), &Target::number);
    return std::ranges::find_if(rows->second, [&](const ClassRow& row) { return target.In(row.targets); })
        ->name;
  }

  v1::Timing PairTiming(std::string_view unit, std::string_view suffix) const {
    const SimConfig::Pair& pair = config_.pairs.find(suffix)->second;
    return FixedTiming(unit, pair.latency, pair.interval, pair.source);
  }

  std::optional<v1::Timing> ConfiguredTiming(std::string_view kind, const Mnemonic& mnemonic) const {
    const std::string_view int_unit = config_.has_int_units ? "INT" : "SP";
    if (kind == "int") return PairTiming(int_unit, kind);
    if (kind == "sp") return PairTiming("SP", kind);
    if (kind == "dp") return PairTiming(config_.has_dp_units ? "DP" : "SFU", kind);
    if (kind == "sfu") return PairTiming("SFU", kind);
    if (kind == "half") {
      v1::Timing timing = PairTiming("SP", "sp");
      timing.set_issue_interval(std::max(timing.issue_interval() / 2, 1U));
      timing.set_source(timing.source() + " FP16 halves the interval.");
      return timing;
    }
    if (kind == "one_cycle" || kind == "memory_barrier") {
      return FixedTiming(kind == "one_cycle" ? int_unit : kMemoryUnit, 1, 1,
                         "fixed at 1,1, without the wait itself");
    }
    if (kind == "shared") return StageTiming("-gpgpu_smem_latency", config_.shared_delay);
    if (kind == "store") return StageTiming("-gpgpu_l1_latency", config_.l1_delay);
    if (kind == "atomic") return PathTiming(/*through_l1=*/false);
    if (kind == "load")
      return PathTiming(!mnemonic.Has("BYPASS") && !(mnemonic.Has("STRONG") && mnemonic.Has("GPU")));
    return std::nullopt;
  }

  static std::optional<v1::Timing> StageTiming(std::string_view option, std::optional<uint32_t> delay) {
    if (!delay) return std::nullopt;
    return FixedTiming(kMemoryUnit, *delay, 1, fmt::format("{} {}", option, *delay));
  }

  std::optional<v1::Timing> PathTiming(bool through_l1) const {
    if (!config_.l1_delay || !config_.l2_delay || !config_.dram_delay) return std::nullopt;
    const uint32_t l1 = through_l1 ? *config_.l1_delay : 0;
    const uint32_t l2 = l1 + *config_.l2_delay;
    const uint32_t dram = l2 + *config_.dram_delay;
    v1::Timing timing = FixedTiming(kMemoryUnit, l2, 1,
                                    fmt::format("{}-gpgpu_l2_rop_latency {} + -dram_latency {}, added along "
                                                "the path; queues and DRAM timing add more",
                                                through_l1 ? fmt::format("-gpgpu_l1_latency {} + ", l1) : "",
                                                *config_.l2_delay, *config_.dram_delay));
    const auto add_level = [&](const char* name, uint32_t cycles) {
      v1::MemoryLevel& level = *timing.add_levels();
      level.set_name(name);
      SetCycles(*level.mutable_latency(), cycles);
    };
    if (through_l1) add_level("L1", l1);
    add_level("L2", l2);
    add_level("DRAM", dram);
    timing.mutable_latency()->set_min(timing.levels(0).latency().min());
    timing.mutable_latency()->set_max(timing.levels().rbegin()->latency().max());
    return timing;
  }

  v1::Timing SpecializedTiming(std::string_view kind, const Mnemonic& mnemonic,
                               std::optional<uint32_t> code_sm, Warnings& warnings) const {
    const size_t number = ParseNumber<size_t>(kind.substr(kSpecOp.size())).value_or(1);
    const SimConfig::SpecializedUnit* const unit =
        number <= config_.units.size() ? &config_.units[number - 1] : nullptr;
    const std::string_view name = unit != nullptr ? unit->name : kUsualUnitNames.at(number - 1);
    v1::Timing timing = PairTiming(name, kind);
    if (const std::optional<uint32_t> cycles = mnemonic.WarpgroupMmaCycles()) {
      timing = FixedTiming(name, *cycles, *cycles, fmt::format("the tile's shape overrides {}", kind));
    }
    if (unit == nullptr || unit->count == 0) {
      warnings.Add(
          "--sim-config{} has no specialized unit {} ({}), which {} code needs; Accel-Sim would stop, and "
          "{} is used as it stands",
          config_.sm ? " describes " + ArchitectureOf(*config_.sm) + " and" : "", number, name,
          ArchitectureOf(std::max(code_sm.value_or(0), FirstSmWithUnit(number))), kind);
      timing.set_source(timing.source() + " The config lacks this unit.");
    }
    return timing;
  }

  SimConfig config_;
  StringMap<std::vector<ClassRow>, std::string_view> classes_;
};

}  // namespace

std::shared_ptr<const ModelOverlay> AccelSimModel(SimConfig config) {
  return std::make_shared<AccelSimOverlay>(std::move(config));
}

}  // namespace gpusym::nvidia
