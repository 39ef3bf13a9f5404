#include "symbolizer/nvidia/opcodes.h"

#include <algorithm>
#include <vector>

#include "symbolizer/base/containers.h"
#include "symbolizer/base/table.h"
#include "symbolizer/base/text.h"

namespace gpusym::nvidia {
namespace {

struct ModifierRule {
  bool Matches(const Mnemonic& mnemonic) const {
    return std::ranges::any_of(alternatives, [&](const std::vector<std::string_view>& all) {
      return std::ranges::all_of(all, [&](std::string_view modifier) { return mnemonic.Has(modifier); });
    });
  }

  std::vector<std::vector<std::string_view>> alternatives;
  InstructionClass changes;
};

InstructionClass ClassInRow(const Table::Row& row) {
  return {.family = row["family"], .pipe = row["pipe"], .latency = row["latency"]};
}

struct OpcodeTables {
  OpcodeTables() {
    StringMap<InstructionClass, std::string_view> classes;
    for (const Table::Row& row : Table("nvidia/classes.tsv")) classes[row["class"]] = ClassInRow(row);
    for (const Table::Row& row : Table("nvidia/opcodes.tsv")) {
      by_name[row["opcode"]] = opcodes.size();
      opcodes.push_back(
          {row["opcode"], row["group"], row["targets"], row["description"], classes.at(row["class"])});
    }
    for (const Table::Row& row : Table("nvidia/modifiers.tsv")) {
      ModifierRule rule{.changes = ClassInRow(row)};
      rule.changes.extra_cycles = static_cast<uint32_t>(row.Number("extra"));
      rule.changes.extra_source = row["source"];
      for (const std::string_view all : row.Words("modifiers")) rule.alternatives.push_back(Split(all, '+'));
      for (const std::string_view opcode : row.Words("opcodes")) rules[opcode].push_back(rule);
    }
  }

  std::vector<OpcodeInfo> opcodes;
  StringMap<size_t, std::string_view> by_name;
  StringMap<std::vector<ModifierRule>, std::string_view> rules;
};

const OpcodeTables& LoadedOpcodes() {
  static const OpcodeTables tables;
  return tables;
}

}  // namespace

std::span<const OpcodeInfo> Opcodes() { return LoadedOpcodes().opcodes; }

const OpcodeInfo* OpcodeNamed(std::string_view name) {
  const OpcodeTables& tables = LoadedOpcodes();
  const auto found = tables.by_name.find(name);
  return found == tables.by_name.end() ? nullptr : &tables.opcodes[found->second];
}

InstructionClass Classify(const OpcodeInfo& opcode, const Mnemonic& mnemonic) {
  InstructionClass result = opcode.plain_class;
  const auto rules = LoadedOpcodes().rules.find(opcode.name);
  if (rules == LoadedOpcodes().rules.end()) return result;
  for (const ModifierRule& rule : rules->second) {
    if (!rule.Matches(mnemonic)) continue;
    const InstructionClass& changes = rule.changes;
    if (!changes.family.empty()) result.family = changes.family;
    if (!changes.pipe.empty()) result.pipe = changes.pipe;
    if (!changes.latency.empty()) result.latency = changes.latency;
    if (changes.extra_cycles != 0) {
      result.extra_cycles = changes.extra_cycles;
      result.extra_source = changes.extra_source;
    }
  }
  return result;
}

}  // namespace gpusym::nvidia
