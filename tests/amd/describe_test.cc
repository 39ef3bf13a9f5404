#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "gpusym/v1/annotation.pb.h"
#include "symbolizer/amd/amd.h"
#include "symbolizer/amd/classify.h"

namespace gpusym::amd {
namespace {

using ::testing::HasSubstr;

v1::Annotation Described(std::string_view text, std::string_view gpu = "", bool expert_mode = false) {
  v1::Annotation annotation;
  const DescribeOptions options{gpu.empty() ? nullptr : GetVendor().FindGpu(gpu), expert_mode};
  EXPECT_TRUE(GetVendor().DescribeInstruction(text, NameMatch::kForgiving, options, annotation)) << text;
  return annotation;
}

std::string Joined(const google::protobuf::RepeatedPtrField<std::string>& words) {
  return fmt::format("{}", fmt::join(words, " "));
}

struct EventCase {
  std::string_view gpu, text, events, counters;
  bool expert_mode = false;
};

// After LLVM's AMDGPUHWEvents.cpp and SIInsertWaitcnts.cpp.
constexpr EventCase kEventCases[] = {
    {"gfx900", "global_load_dword v0, v[2:3], off glc", "VMEM_READ_ACCESS", "vmcnt"},
    {"gfx1201", "global_load_b32 v0, v[2:3], off", "VMEM_READ_ACCESS", "loadcnt"},
    {"gfx942", "global_store_dword v[0:1], v2, off sc0", "VMEM_WRITE_ACCESS", "vmcnt"},
    {"gfx1030", "global_store_dword v[0:1], v2, off", "VMEM_WRITE_ACCESS", "vscnt"},
    {"gfx1201", "global_wb", "VMEM_WRITE_ACCESS", "storecnt"},
    {"gfx1100", "scratch_store_b32 off, v0, off", "SCRATCH_WRITE_ACCESS", "vscnt"},
    {"gfx1100", "image_sample v0, v0, s[0:7], s[8:11]", "VMEM_SAMPLER_READ_ACCESS", "vmcnt"},
    {"gfx1201", "image_msaa_load v[0:3], v0, s[0:7]", "VMEM_SAMPLER_READ_ACCESS", "samplecnt"},
    {"gfx1201", "image_load v0, v0, s[0:7]", "VMEM_READ_ACCESS", "loadcnt"},
    {"gfx1201", "image_bvh_intersect_ray v[0:3], v0", "VMEM_BVH_READ_ACCESS", "bvhcnt"},
    {"gfx1201", "global_inv scope:SCOPE_SE", "GLOBAL_INV_ACCESS", "loadcnt"},
    {"gfx942", "buffer_wbl2 sc1", "VMEM_WRITE_ACCESS", "vmcnt"},
    {"gfx942", "buffer_inv sc1", "", ""},
    // Whether an atomic returns a value is spelled in three ways.
    {"gfx90a", "global_atomic_add v0, v[0:1], v2, off glc", "VMEM_READ_ACCESS", "vmcnt"},
    {"gfx950", "global_atomic_add v0, v[0:1], v2, off sc0 sc1", "VMEM_READ_ACCESS", "vmcnt"},
    {"gfx942", "global_atomic_add v[0:1], v2, off sc1", "VMEM_WRITE_ACCESS", "vmcnt"},
    {"gfx1100", "buffer_atomic_add_u32 v0, off, s[0:3], 0", "VMEM_WRITE_ACCESS", "vscnt"},
    {"gfx1201", "global_atomic_add_u32 v0, v1, v2, s[0:1] th:TH_ATOMIC_NT_RETURN", "VMEM_READ_ACCESS",
     "loadcnt"},
    {"gfx1201", "global_atomic_add_u32 v1, v2, s[0:1] th:TH_ATOMIC_NT", "VMEM_WRITE_ACCESS", "storecnt"},
    {"gfx90a", "buffer_load_dword v0, s[0:3], 0 offen lds", "VMEM_READ_ACCESS", "vmcnt"},
    {"gfx950", "global_load_lds_dwordx4 v[0:1], off", "VMEM_READ_ACCESS", "vmcnt"},
    {"gfx942", "flat_load_dword v0, v[0:1]", "VMEM_READ_ACCESS LDS_ACCESS", "vmcnt lgkmcnt"},
    {"gfx1201", "flat_store_b32 v[0:1], v2", "VMEM_WRITE_ACCESS LDS_ACCESS", "storecnt dscnt"},
    {"gfx942", "ds_bpermute_b32 v0, v1, v2", "LDS_ACCESS", "lgkmcnt"},
    {"gfx1201", "ds_load_b128 v[0:3], v4", "LDS_ACCESS", "dscnt"},
    {"gfx1030", "ds_add_u32 v0, v1 gds", "GDS_ACCESS GDS_GPR_LOCK", "lgkmcnt expcnt"},
    {"gfx90a", "ds_gws_barrier v0", "GDS_ACCESS GDS_GPR_LOCK", "lgkmcnt expcnt"},
    {"gfx1201", "ds_param_load v0, attr0.x", "EXP_LDS_ACCESS", "expcnt"},
    {"gfx1100", "lds_direct_load v0", "EXP_LDS_ACCESS", "expcnt"},
    {"gfx942", "s_load_dwordx2 s[0:1], s[4:5], 0x0", "SMEM_ACCESS", "lgkmcnt"},
    {"gfx942", "s_memtime s[0:1]", "SMEM_ACCESS", "lgkmcnt"},
    {"gfx1201", "s_load_b32 s0, s[4:5], 0x0", "SMEM_ACCESS", "kmcnt"},
    {"gfx1100", "s_sendmsg_rtn_b32 s0, sendmsg(MSG_RTN_GET_DOORBELL)", "SQ_MESSAGE", "lgkmcnt"},
    {"gfx1201", "s_barrier_signal_isfirst -1", "SCC_WRITE", "kmcnt"},
    {"gfx1030", "exp pos0 v0, v1, v2, v3 done", "EXP_POS_ACCESS", "expcnt"},
    {"gfx1030", "exp param12 v0, v1, v2, v3", "EXP_PARAM_ACCESS", "expcnt"},
    {"gfx1201", "export mrt0 v0, v1, v2, v3", "EXP_GPR_LOCK", "expcnt"},
    {"gfx600", "buffer_store_dword v0, v1, s[4:7], 0 offen", "VMEM_WRITE_ACCESS VMW_GPR_LOCK",
     "vmcnt expcnt"},
    {"gfx1250", "global_load_b32 v0, v[2:3], off", "VMEM_READ_ACCESS VMEM_GROUP", "loadcnt xcnt"},
    {"gfx1250", "global_inv", "GLOBAL_INV_ACCESS", "loadcnt"},
    {"gfx1250", "s_load_b32 s0, s[4:5], 0x0", "SMEM_ACCESS SMEM_GROUP", "kmcnt xcnt"},
    {"gfx1250", "global_load_async_to_lds_b32 v0, v[2:3], off", "ASYNC_ACCESS VMEM_GROUP", "asynccnt xcnt"},
    {"gfx1250", "tensor_load_to_lds s[0:3], s[4:11]", "TENSOR_ACCESS", "tensorcnt"},
    {"gfx1201", "v_add_f32_e32 v0, v1, v2", "", ""},
    {"gfx942", "v_add_f32_e32 v0, v1, v2", "", "", true},
    {"gfx1201", "v_add_f32_e32 v0, v1, v2", "VGPR_CSMACC_WRITE", "va_vdst", true},
    {"gfx1201", "v_wmma_f32_16x16x16_f16", "VGPR_XDL_WRITE", "va_vdst", true},
    {"gfx1201", "v_rcp_f64_e32 v[0:1], v[2:3]", "VGPR_TRANS_WRITE", "va_vdst", true},
    {"gfx1201", "v_fma_f64", "VGPR_DPMACC_WRITE", "va_vdst", true},
    {"gfx1201", "global_load_b32", "VMEM_READ_ACCESS VGPR_FLAT_READ", "loadcnt vm_vsrc", true},
    {"gfx1201", "ds_load_b32", "LDS_ACCESS VGPR_LDS_READ", "dscnt vm_vsrc", true},
    {"gfx1201", "buffer_load_b32", "VMEM_READ_ACCESS VGPR_VMEM_READ", "loadcnt vm_vsrc", true},
};

TEST(AmdEvents, All28RaiseTheirCounters) {
  std::set<std::string> seen;
  for (const EventCase& expected : kEventCases) {
    SCOPED_TRACE(fmt::format("{} on {}", expected.text, expected.gpu));
    const v1::Annotation annotation = Described(expected.text, expected.gpu, expected.expert_mode);
    EXPECT_EQ(Joined(annotation.events()), expected.events);
    EXPECT_EQ(Joined(annotation.counters()), expected.counters);
    seen.insert(annotation.events().begin(), annotation.events().end());
  }
  EXPECT_EQ(seen.size(), 28);
  EXPECT_EQ(AllEvents().size(), 28);
}

std::string Waits(std::string_view text, Isa isa) {
  std::vector<std::string> waits;
  for (const auto& [counter, at_most] : WaitsOf(InstructionText(text), isa)) {
    waits.push_back(fmt::format("{}={}", counter->name, at_most.value()));
  }
  return fmt::format("{}", fmt::join(waits, " "));
}

TEST(AmdWaits, AreReadInEverySpelling) {
  EXPECT_EQ(Waits("s_waitcnt vmcnt(1) lgkmcnt(0)", Isa::kGfx942), "vmcnt=1 lgkmcnt=0");
  EXPECT_EQ(Waits("s_waitcnt vmcnt(63) expcnt(7) lgkmcnt(2)", Isa::kGfx942), "lgkmcnt=2");
  EXPECT_EQ(Waits("s_waitcnt 0", Isa::kGfx90a), "vmcnt=0 lgkmcnt=0 expcnt=0");
  // The encodings are llvm-mc's for vmcnt(17).
  EXPECT_EQ(Waits("s_waitcnt 0x4f71", Isa::kGfx942), "vmcnt=17");
  EXPECT_EQ(Waits("s_waitcnt 0x7f71", Isa::kGfx10), "vmcnt=17");
  EXPECT_EQ(Waits("s_waitcnt 0x47f7", Isa::kGfx11), "vmcnt=17");
  EXPECT_EQ(Waits("s_waitcnt_vscnt null, 0x2", Isa::kGfx10), "vscnt=2");
  EXPECT_EQ(Waits("s_wait_loadcnt_dscnt 0x102", Isa::kGfx12), "loadcnt=1 dscnt=2");
  EXPECT_EQ(Waits("s_wait_alu depctr_va_vdst(1)", Isa::kGfx12), "va_vdst=1");
  EXPECT_EQ(Waits("s_wait_alu depctr_sa_sdst(0)", Isa::kGfx12), "");
}

TEST(AmdWaits, SayWhatRaisesTheirCounters) {
  const v1::Annotation wait = Described("S_WAITCNT lgkmcnt(0) // 000000000010: BF8CC07F");
  EXPECT_EQ(wait.name(), "s_waitcnt");
  EXPECT_EQ(Joined(wait.counters()), "lgkmcnt");
  EXPECT_THAT(wait.entry().description(), ::testing::AllOf(HasSubstr("LDS"), HasSubstr("scalar memory")));
  EXPECT_EQ(Joined(Described("s_waitcnt").counters()), "vmcnt lgkmcnt expcnt");
}

TEST(AmdDescriptions, CoverEveryMnemonic) {
  const std::vector<std::string> names = GetVendor().InstructionNames();
  EXPECT_GT(names.size(), 2000);
  for (const std::string& name : names) {
    const v1::Annotation annotation = Described(name);
    EXPECT_EQ(annotation.kind(), "amdgpu");
    EXPECT_FALSE(annotation.entry().reason_label().empty() || annotation.timing().unit().empty()) << name;
    EXPECT_TRUE(annotation.source_url().starts_with("https://")) << name;
    EXPECT_EQ(annotation.timing().has_latency(), !annotation.timing().source().empty()) << name;
  }
}

TEST(AmdDescriptions, CallASchedulingWeightThat) {
  // llvm-mca's figures.
  EXPECT_EQ(Described("global_load_dword", "mi300x").timing().latency().typical(), 80);
  EXPECT_EQ(Described("v_mfma_f32_32x32x8_f16", "gfx942").timing().latency().typical(), 12);
  const v1::Timing timing = Described("v_fma_f64", "gfx1100").timing();
  EXPECT_EQ(timing.latency().typical(), 38);
  EXPECT_THAT(timing.source(), HasSubstr("scheduling weight"));
}

TEST(AmdDescriptions, LeaveOtherNamesAlone) {
  v1::Annotation annotation;
  for (const std::string_view name : {"v_madeup_f32", "s_", "global_init", "", "LDG"}) {
    EXPECT_FALSE(GetVendor().DescribeInstruction(name, NameMatch::kForgiving, {}, annotation)) << name;
  }
  EXPECT_FALSE(GetVendor().DescribeInstruction("exp", NameMatch::kExact, {}, annotation));
  EXPECT_FALSE(GetVendor().DescribeStall("NONE", NameMatch::kExact, annotation));
}

TEST(AmdStalls, HaveAnExplanationAndALink) {
  EXPECT_EQ(GetVendor().StallNames().size(), 11);  // The ten, and ISSUED.
  for (const std::string& name : GetVendor().StallNames()) {
    v1::Annotation annotation;
    ASSERT_TRUE(GetVendor().DescribeStall(GetVendor().ParseStall(name).short_name, NameMatch::kForgiving,
                                          annotation));
    EXPECT_EQ(annotation.name(), name);
    EXPECT_GT(annotation.entry().description().size(), 60);
    EXPECT_THAT(annotation.source_url(), HasSubstr("pc-sampling.html#"));
  }
  EXPECT_EQ(GetVendor().ParseStall("3").short_name, "waitcnt");
  EXPECT_EQ(GetVendor().ParseStall("ARBITER_NOT_WIN").role, StallRole::kReady);
  EXPECT_FALSE(GetVendor().ParseStall("A_FUTURE_REASON").known);
}

TEST(AmdGpus, AreFoundAsToolsNameThem) {
  for (const auto& [name, target] : {std::pair{"AMD Instinct MI300X OAM", "gfx942"},
                                     {"gfx90a:sramecc+:xnack-", "gfx90a"},
                                     {"MI-355X", "gfx950"},
                                     {"Radeon RX 7900 XTX", "gfx1100"}}) {
    ASSERT_NE(GetVendor().FindGpu(name), nullptr) << name;
    EXPECT_EQ(GetVendor().FindGpu(name)->target, target);
  }
  EXPECT_EQ(GetVendor().FindGpu("h100"), nullptr);
  EXPECT_FALSE(GetVendor().CanRun("image_sample", *GetVendor().FindGpu("gfx942")));
  EXPECT_TRUE(GetVendor().CanRun("image_sample", *GetVendor().FindGpu("gfx1100")));
}

}  // namespace
}  // namespace gpusym::amd
