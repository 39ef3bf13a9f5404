#include <gmock/gmock.h>

#include "tests/nvidia_models/describe.h"

namespace gpusym::nvidia {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

std::string GpuFor(std::string_view name) {
  const Gpu* const gpu = GetVendor().FindGpu(name);
  return gpu == nullptr ? "none" : gpu->name + " " + gpu->target;
}

bool Runs(std::string_view opcode, std::string_view gpu) {
  return GetVendor().CanRun(opcode, *GetVendor().FindGpu(gpu));
}

TEST(NvidiaNames, GuardsModifiersOperandsAndCaseAreForgiven) {
  for (const char* text : {"LDG", "ldg", "@P0 LDG.E.128", " /*0040*/ @!UP1  LDG.E R4, [R2.64] ;", "LDG;"}) {
    EXPECT_EQ(Described(text).name(), "LDG") << text;
  }
}

TEST(NvidiaNames, AFunctionsNameIsNeverAnOpcodeOrAStall) {
  v1::Annotation annotation;
  for (const char* name : {"exit", "LDG.part.0", "BAR baz", "barrier", "wait", ""}) {
    EXPECT_FALSE(GetVendor().DescribeInstruction(name, NameMatch::kExact, {}, annotation)) << name;
    EXPECT_FALSE(GetVendor().DescribeStall(name, NameMatch::kExact, annotation)) << name;
  }
}

TEST(NvidiaNames, AnUnknownOpcodeKeepsItsSpelling) {
  EXPECT_EQ(GetVendor().Opcode("@P1 NewOp.X"), "NewOp");
  EXPECT_EQ(GetVendor().Family("NewOp"), "");
}

TEST(NvidiaNames, AnOpcodeLinksToItsArchitecturesTable) {
  EXPECT_THAT(Described("FFMA").source_url(), EndsWith("index.html#instruction-set-reference"));
  EXPECT_THAT(Described("FFMA", "h100").source_url(), EndsWith("index.html#hopper-instruction-set"));
}

TEST(NvidiaGpus, TargetsHaveSeveralSpellings) {
  for (const char* name : {"sm_86", "SM86", "8.6", "compute_86", "86"})
    EXPECT_EQ(GpuFor(name), "sm_86 sm_86");
  EXPECT_EQ(GpuFor("sm_90"), "sm_90 sm_90");
  EXPECT_EQ(GpuFor("sm_90a"), "sm_90a sm_90a");
  EXPECT_EQ(GpuFor("sm_100f"), "sm_100 sm_100");
}

TEST(NvidiaGpus, DriversProductNamesAreUnderstood) {
  EXPECT_EQ(GpuFor("NVIDIA A100-SXM4-80GB"), "a100 sm_80");
  EXPECT_EQ(GpuFor("NVIDIA A10G"), "a10 sm_86");
  EXPECT_EQ(GpuFor("NVIDIA H100 80GB HBM3"), "h100 sm_90a");
  EXPECT_EQ(GpuFor("NVIDIA GeForce RTX 4090"), "rtx4090 sm_89");
  EXPECT_EQ(GpuFor("Quadro RTX 6000"), "quadrortx sm_75");
  EXPECT_EQ(GpuFor("NVIDIA RTX 6000 Ada Generation"), "rtx6000ada sm_89");
  EXPECT_EQ(GpuFor("NVIDIA RTX PRO 6000 Blackwell Server Edition"), "rtxpro6000 sm_120");
}

TEST(NvidiaGpus, ANearMissIsUnknown) {
  for (const char* name : {"", "a1000", "sm_61", "h1000", "gfx90a", "AMD Instinct MI300X"}) {
    EXPECT_EQ(GpuFor(name), "none") << name;
  }
}

TEST(NvidiaGpus, WgmmaNeedsSm90a) {
  EXPECT_TRUE(Runs("HGMMA", "h100"));
  for (const char* gpu : {"sm_90", "a100", "b200"}) EXPECT_FALSE(Runs("HGMMA", gpu)) << gpu;
}

TEST(NvidiaGpus, TensorMemoryNeedsADataCentreBlackwell) {
  EXPECT_TRUE(Runs("UTCHMMA", "b200"));
  EXPECT_FALSE(Runs("UTCHMMA", "rtx5090"));
}

TEST(NvidiaTiming, AnOpcodeThatTheGpuLacksKeepsItsTiming) {
  EXPECT_EQ(TimingOf("HGMMA", "a100").latency().max(), 128U);
}

TEST(NvidiaTiming, Fp64RateFollowsTheChip) {
  EXPECT_EQ(TimingOf("DFMA", "a100").issue_interval(), 4U);
  EXPECT_EQ(TimingOf("DFMA", "h100").issue_interval(), 2U);
  EXPECT_EQ(TimingOf("DFMA", "rtx4090").issue_interval(), 64U);
  EXPECT_EQ(TimingOf("DFMA", "b300").issue_interval(), 64U);
}

TEST(NvidiaTiming, AGlobalLoadSpansThreeLevels) {
  const v1::Timing timing = TimingOf("LDG", "a100");
  ASSERT_EQ(timing.levels_size(), 3);
  EXPECT_EQ(timing.levels(2).name(), "DRAM");
  EXPECT_EQ(timing.latency().min(), 33U);
  EXPECT_EQ(timing.latency().typical(), 262U);
  EXPECT_EQ(timing.latency().max(), 623U);
}

TEST(NvidiaTiming, ALoadThatBypassesL1StartsAtL2) {
  EXPECT_EQ(TimingOf("LDG.E.STRONG.GPU", "a100").latency().min(), 200U);
}

TEST(NvidiaTiming, AnUnknownGpuGivesTheRangeOverAllModels) {
  const v1::Timing timing = TimingOf("LDG");
  EXPECT_EQ(timing.latency().min(), 28U);
  EXPECT_EQ(timing.latency().max(), 936U);
  EXPECT_THAT(timing.source(), HasSubstr("GPU unknown"));
  EXPECT_THAT(TimingOf("DFMA").source(), HasSubstr("2 to 64 by model"));
}

TEST(NvidiaTiming, OnlyABorrowedFigureSaysBorrowed) {
  EXPECT_THAT(TimingOf("LDG", "t4").source(), HasSubstr("DRAM: borrowed from sm_70"));
  EXPECT_THAT(TimingOf("FFMA", "h100").source(), HasSubstr("Latency: borrowed from sm_80"));
  EXPECT_THAT(TimingOf("LDG", "h100").source(), Not(HasSubstr("borrowed")));
}

TEST(NvidiaTiming, AnEstimateSaysSo) {
  EXPECT_THAT(TimingOf("TEX", "a100").source(), HasSubstr("an estimate"));
}

TEST(NvidiaTiming, WideAccessesTakeLonger) {
  EXPECT_EQ(TimingOf("LDG.E.128", "sm_86").levels(0).latency().typical(), 38U);
  EXPECT_EQ(TimingOf("LDS.128", "a100").issue_interval(), 4 * TimingOf("LDS", "a100").issue_interval());
}

TEST(NvidiaTiming, MmaFollowsItsShape) {
  EXPECT_EQ(TimingOf("HMMA.16816.F32", "a100").issue_interval(), 8U);
  EXPECT_EQ(TimingOf("HMMA.1688.F32", "a100").issue_interval(), 4U);
  EXPECT_EQ(TimingOf("HMMA.1688.F32.TF32", "a100").issue_interval(), 8U);
  EXPECT_EQ(TimingOf("HGMMA.64x256x16.F32", "h100").latency().typical(), 128U);
  EXPECT_EQ(TimingOf("HGMMA.64x16x16.F32", "h100").latency().typical(), 20U);
}

TEST(NvidiaTiming, DoubleConversionsUseTheSlowFp64PipeOfGraphicsChips) {
  EXPECT_EQ(TimingOf("F2F.F64.F32", "rtx4090").unit(), "fp64");
  EXPECT_EQ(TimingOf("F2F.F16.F32", "rtx4090").unit(), "xu");
}

TEST(NvidiaTiming, ImadMovIsAMoveOnTheFmaPipe) {
  EXPECT_EQ(GetVendor().Family("IMAD.MOV.U32"), "move");
  EXPECT_EQ(GetVendor().Family("IMAD.WIDE"), "int_mul");
  EXPECT_EQ(TimingOf("IMAD.MOV.U32", "a100").unit(), "fma");
}

TEST(NvidiaStalls, ATwinParsesToItsBaseReason) {
  const StallReason reason =
      GetVendor().ParseStall("smsp__pcsamp_warps_issue_stalled_long_scoreboard_not_issued");
  EXPECT_EQ(reason.name, "smsp__pcsamp_warps_issue_stalled_long_scoreboard");
  EXPECT_EQ(reason.short_name, "long_scoreboard");
  EXPECT_TRUE(reason.known && reason.is_not_issued_twin);
}

TEST(NvidiaStalls, RolesSetWorkAndCountersApart) {
  EXPECT_EQ(GetVendor().ParseStall("selected").role, StallRole::kIssued);
  EXPECT_EQ(GetVendor().ParseStall("not_selected").role, StallRole::kReady);
  EXPECT_EQ(GetVendor().ParseStall("smsp__pcsamp_sample_count").role, StallRole::kCounter);
  EXPECT_EQ(GetVendor().ParseStall("smsp__pcsamp_samples_data_dropped").role, StallRole::kCounter);
}

TEST(NvidiaStalls, AnIndexStaysAnUnknownReason) {
  const StallReason reason = GetVendor().ParseStall("stall_reason_7");
  EXPECT_EQ(reason.short_name, "stall_reason_7");
  EXPECT_FALSE(reason.known || reason.is_not_issued_twin);
}

TEST(NvidiaStalls, AnUnknownTwinIsRecognisedEvenWhenCut) {
  const std::string label = "smsp__pcsamp_warps_issue_stalled_a_future_long_reason_not_issued";
  for (const std::string& sent : {label, label.substr(0, 63)}) {
    const StallReason reason = GetVendor().ParseStall(sent);
    EXPECT_EQ(reason.short_name, "a_future_long_reason");
    EXPECT_TRUE(reason.is_not_issued_twin);
  }
}

TEST(NvidiaStalls, OtherToolsSpellingsAreForgiven) {
  for (const char* name : {"long_scoreboard", "Long Scoreboard", "stall_long_sb",
                           "smsp__average_warps_issue_stalled_long_scoreboard_per_issue_active.ratio"}) {
    v1::Annotation annotation;
    EXPECT_TRUE(GetVendor().DescribeStall(name, NameMatch::kForgiving, annotation)) << name;
    EXPECT_THAT(annotation.source_url(),
                EndsWith("#warp-stall-reasons:~:text=smsp__pcsamp_warps_issue_stalled_long_scoreboard"));
  }
}

}  // namespace
}  // namespace gpusym::nvidia
