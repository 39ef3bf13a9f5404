// The files under tables/nvidia/ agree with each other, and with the names that Parca's tooltip knows.
#include <gmock/gmock.h>

#include <set>

#include "symbolizer/base/table.h"
#include "symbolizer/base/text.h"
#include "symbolizer/nvidia/opcodes.h"
#include "symbolizer/nvidia/targets.h"
#include "tests/nvidia_models/describe.h"
#include "tests/support/files.h"

namespace gpusym::nvidia {
namespace {

using Names = std::set<std::string_view>;

Names WordsIn(std::initializer_list<std::string_view> tables, std::string_view column) {
  Names names;
  for (const std::string_view table : tables) {
    for (const Table::Row& row : Table(table)) {
      for (const std::string_view word : row.Words(column)) names.insert(word);
    }
  }
  return names;
}

void ExpectDistinct(std::string_view table, std::string_view column) {
  Names seen;
  for (const Table::Row& row : Table(table)) EXPECT_TRUE(seen.insert(row[column]).second) << row[column];
}

void ExpectComplete(const v1::Timing& timing) {
  EXPECT_TRUE(
      (Names{"alu", "fma", "fp16", "xu", "fp64", "lsu", "tensor", "uniform", "tex", "tma", "cbu", "adu"})
          .contains(timing.unit()));
  EXPECT_GT(timing.latency().min(), 0U);
  EXPECT_LE(timing.latency().min(), timing.latency().typical());
  EXPECT_LE(timing.latency().typical(), timing.latency().max());
  EXPECT_GT(timing.issue_interval(), 0U);
  EXPECT_NE(timing.source(), "");
}

TEST(NvidiaTables, KeysAndDescriptionsAreDistinct) {
  ExpectDistinct("nvidia/opcodes.tsv", "opcode");
  ExpectDistinct("nvidia/opcodes.tsv", "description");
  ExpectDistinct("nvidia/classes.tsv", "class");
  ExpectDistinct("nvidia/stalls.tsv", "reason");
  ExpectDistinct("nvidia/products.tsv", "product");
  ExpectDistinct("nvidia/sources.tsv", "source");
}

TEST(NvidiaTables, EveryNameIsBothDefinedAndUsed) {
  EXPECT_EQ(WordsIn({"nvidia/opcodes.tsv"}, "class"), WordsIn({"nvidia/classes.tsv"}, "class"));
  EXPECT_EQ(WordsIn({"nvidia/classes.tsv", "nvidia/modifiers.tsv"}, "pipe"),
            WordsIn({"nvidia/pipes.tsv"}, "pipe"));
  EXPECT_EQ(WordsIn({"nvidia/classes.tsv", "nvidia/modifiers.tsv"}, "latency"),
            WordsIn({"nvidia/latencies.tsv"}, "latency"));
  EXPECT_EQ(WordsIn({"nvidia/pipes.tsv", "nvidia/latencies.tsv", "nvidia/modifiers.tsv"}, "source"),
            WordsIn({"nvidia/sources.tsv"}, "source"));
}

TEST(NvidiaTables, EveryRowOfFiguresIsReachedBySomeTarget) {
  for (const auto& [name, key] :
       {std::pair{"nvidia/pipes.tsv", "pipe"}, {"nvidia/latencies.tsv", "latency"}}) {
    std::set<std::pair<std::string_view, std::string_view>> covered;
    for (const Table::Row& row : Table(name)) {
      const size_t before = covered.size();
      for (const Target& target : Targets()) {
        if (target.In(row["targets"])) covered.emplace(row[key], target.name);
      }
      EXPECT_GT(covered.size(), before) << name << ": " << row[key] << " " << row["targets"];
    }
  }
}

TEST(NvidiaTables, EveryOpcodeHasFiguresOnEveryModelAndOnNone) {
  for (const OpcodeInfo& opcode : Opcodes()) {
    SCOPED_TRACE(opcode.name);
    ExpectComplete(TimingOf(opcode.name));
    for (const Target& target : Targets()) ExpectComplete(TimingOf(opcode.name, target.name));
  }
}

TEST(NvidiaTables, EveryModifierRuleLeavesCompleteFigures) {
  for (const Table::Row& row : Table("nvidia/modifiers.tsv")) {
    for (const std::string_view opcode : row.Words("opcodes")) {
      for (const std::string_view modifiers : row.Words("modifiers")) {
        std::string text = fmt::format("{}.{}", opcode, modifiers);
        std::ranges::replace(text, '+', '.');
        SCOPED_TRACE(text);
        ExpectComplete(TimingOf(text));
      }
    }
  }
}

TEST(NvidiaTables, EveryProductAndAliasFindsItsOwnRow) {
  for (const Table::Row& row : Table("nvidia/products.tsv")) {
    std::vector<std::string_view> names = row.Words("aliases");
    names.push_back(row["product"]);
    for (const std::string_view name : names) {
      const Gpu* const gpu = GpuNamed(name);
      ASSERT_NE(TargetOf(gpu), nullptr) << name;
      EXPECT_EQ(gpu->name, row["product"]);
    }
  }
}

TEST(NvidiaTables, WhateverTheCompilerEmitsForATargetIsKnownToRunThere) {
  for (const Table::Row& row : Table("nvidia/decode_forms.tsv")) {
    EXPECT_NE(OpcodeNamed(row["opcode"]), nullptr) << row["opcode"];
    for (const std::string_view sm : row.Words("targets")) {
      const Gpu* const gpu = GetVendor().FindGpu(fmt::format("sm_{}a", sm));
      EXPECT_TRUE(GetVendor().CanRun(row["opcode"], *gpu)) << row["opcode"] << " on " << sm;
    }
  }
}

TEST(NvidiaTables, EveryNameInParcasTooltipHasItsLabel) {
  SKIP_WITHOUT_SHARED_DATA();
  const std::string names = testing::ReadFile(testing::Shared("reference/parca-names.tsv"));
  int found = 0;
  for (const std::string_view line : Split(Trim(names), '\n')) {
    const std::vector<std::string_view> cells = Split(line, '\t');
    v1::Annotation annotation;
    if (!GetVendor().DescribeInstruction(cells[1], NameMatch::kExact, {}, annotation) &&
        !GetVendor().DescribeStall(cells[1], NameMatch::kExact, annotation)) {
      continue;
    }
    ++found;
    EXPECT_EQ(annotation.kind(), cells[0]);
    EXPECT_EQ(annotation.name(), cells[1]);
    EXPECT_EQ(annotation.entry().reason_label(), cells[2]);
  }
  EXPECT_EQ(found, 254 + 38);
}

}  // namespace
}  // namespace gpusym::nvidia
