#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <set>

#include "symbolizer/base/text.h"
#include "symbolizer/nvidia/models/accel_sim_model.h"
#include "symbolizer/nvidia/models/overlays.h"
#include "tests/nvidia_models/describe.h"
#include "tests/support/files.h"

namespace gpusym::nvidia {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// Made up in the shape of Accel-Sim's Volta files.
constexpr std::string_view kVoltaLike = R"(
-gpgpu_compute_capability_major 7 -gpgpu_compute_capability_minor 0
-gpgpu_num_sp_units 4 -gpgpu_num_int_units 4 -gpgpu_num_dp_units 4
-gpgpu_l1_latency 20 -gpgpu_smem_latency 21 -gpgpu_l2_rop_latency 160 -dram_latency 100
-trace_opcode_latency_initiation_int 3,2
-trace_opcode_latency_initiation_sp 7,5
-trace_opcode_latency_initiation_dp 8,4
-specialized_unit_1 1,4,6,4,4,BRA  -trace_opcode_latency_initiation_spec_op_1 6,3
-specialized_unit_2 1,4,200,4,4,TEX
-specialized_unit_3 1,4,8,4,4,TENSOR  -trace_opcode_latency_initiation_spec_op_3 8,2
)";

class AccelSim : public ::testing::Test {
 protected:
  void Load(std::string_view text, std::string_view more = "") {
    LoadFiles({folder_.Write("a.config", text), folder_.Write("b.config", more)});
  }
  void LoadFiles(const std::vector<std::filesystem::path>& files) {
    model_ = LoadAccelSimModel(files, warnings_);
  }
  std::string ErrorFrom(std::string_view text) {
    return testing::ErrorOf([&] { Load(text); });
  }

  v1::Timing Configured(std::string_view text, std::string_view gpu = "") {
    v1::Annotation annotation = Described(text, gpu);
    model_->Apply(text, GetVendor().FindGpu(gpu), annotation, warnings_);
    return annotation.timing();
  }
  // "SP 7,5"
  std::string Figures(std::string_view text, std::string_view gpu = "") {
    const v1::Timing timing = Configured(text, gpu);
    return fmt::format("{} {},{}", timing.unit(), timing.latency().typical(), timing.issue_interval());
  }

  testing::TempDir folder_;
  Warnings warnings_;
  std::shared_ptr<const ModelOverlay> model_;
};

TEST_F(AccelSim, UnsetOptionsHaveTheSimulatorsDefaults) {
  Load("");
  EXPECT_EQ(Figures("IADD3"), "INT 4,1");
  EXPECT_EQ(Figures("FFMA"), "SP 4,1");
  EXPECT_EQ(Figures("DFMA"), "DP 4,1");
  EXPECT_EQ(Figures("MUFU"), "SFU 4,1");
  EXPECT_EQ(Figures("HMMA"), "TENSOR 4,4");
  EXPECT_THAT(warnings_.all(), Contains(HasSubstr("trace.config")));
}

TEST_F(AccelSim, TheSourceNamesTheOptionAndItsFile) {
  Load(kVoltaLike);
  EXPECT_EQ(Configured("FFMA").source(), "Accel-Sim: -trace_opcode_latency_initiation_sp 7,5 in a.config.");
  EXPECT_THAT(warnings_.all(), IsEmpty());
}

TEST_F(AccelSim, ModifiersDoNotChangeTheClass) {
  Load(kVoltaLike);
  EXPECT_EQ(Figures("@P0 IMAD.WIDE"), "INT 3,2");
}

TEST_F(AccelSim, Fp16HalvesTheIntervalButForPlainHmul2) {
  Load(kVoltaLike);
  EXPECT_EQ(Figures("HFMA2"), "SP 7,2");
  EXPECT_EQ(Figures("HMUL2"), "SP 7,5");
}

TEST_F(AccelSim, AHalvedIntervalIsAtLeastOne) {
  Load("-trace_opcode_latency_initiation_sp 2,1");
  EXPECT_EQ(Figures("HADD2"), "SP 2,1");
}

TEST_F(AccelSim, KillIsOnTheBranchUnit) {
  Load(kVoltaLike);
  EXPECT_EQ(Figures("KILL", "a100"), "BRA 6,3");
}

TEST_F(AccelSim, ImmaIsAnIntegerInstructionOnlyOnVolta) {
  Load(kVoltaLike);
  EXPECT_EQ(Figures("IMMA"), "INT 3,2");
  EXPECT_EQ(Figures("IMMA", "t4"), "TENSOR 8,2");
}

TEST_F(AccelSim, WithoutIntOrDpUnitsTheWorkMoves) {
  Load("-gpgpu_num_sp_units 4");
  EXPECT_EQ(Figures("IADD3"), "SP 4,1");
  EXPECT_EQ(Figures("DFMA"), "SFU 4,1");
}

TEST_F(AccelSim, MemoryStagesAddUp) {
  Load(kVoltaLike);
  const v1::Latency load = Configured("LDG").latency();
  EXPECT_EQ(std::tuple(load.min(), load.typical(), load.max()), std::tuple(20U, 180U, 280U));
  EXPECT_EQ(Configured("ATOMG").latency().min(), 160U);
  EXPECT_EQ(Configured("LDG.E.STRONG.GPU").latency().min(), 160U);
  EXPECT_EQ(Figures("LDS"), "LDST 21,1");
}

TEST_F(AccelSim, WithoutMemoryOptionsLoadsKeepTheBundledLatency) {
  Load("-trace_opcode_latency_initiation_sp 2,1");
  EXPECT_EQ(Configured("LDG", "a100").latency().max(), TimingOf("LDG", "a100").latency().max());
  EXPECT_THAT(Configured("LDG").source(), HasSubstr("gives no figure"));
}

TEST_F(AccelSim, ATilesShapeOverridesTheGmmaOption) {
  Load("-trace_opcode_latency_initiation_spec_op_5 128,32");
  EXPECT_EQ(Figures("HGMMA"), "GMMA 128,32");
  EXPECT_EQ(Figures("HGMMA.64x128x16.F32"), "GMMA 64,64");
  EXPECT_EQ(Figures("HGMMA.64x32x16.F32"), "GMMA 24,24");
}

TEST_F(AccelSim, TensorOptionsDoNothingToHmma) {
  Load(
      "-gpgpu_num_tensor_core_units 0\n-trace_opcode_latency_initiation_tensor 99,99\n"
      "-trace_opcode_latency_initiation_spec_op_3 8,4\n");
  EXPECT_EQ(Figures("HMMA"), "TENSOR 8,4");
  EXPECT_THAT(Configured("HMMA").source(), HasSubstr("-trace_opcode_latency_initiation_spec_op_3"));
}

TEST_F(AccelSim, AMissingUnitIsNamedWithBothArchitectures) {
  Load(kVoltaLike);
  Configured("UMOV", "sm_75");
  EXPECT_THAT(warnings_.all(),
              Contains(AllOf(HasSubstr("unit 4 (UDP)"), HasSubstr("Volta"), HasSubstr("Turing"))));
}

TEST_F(AccelSim, AUnitWithNoCopiesIsMissing) {
  Load(kVoltaLike, "-specialized_unit_3 1,0,8,4,4,TENSOR");
  Configured("HMMA");
  EXPECT_THAT(warnings_.all(), Contains(HasSubstr("no specialized unit 3")));
}

TEST_F(AccelSim, UnitsAfterADisabledOneAreNotRead) {
  Load(kVoltaLike, "-specialized_unit_2 0,4,200,4,4,TEX");
  Configured("HMMA");
  EXPECT_THAT(warnings_.all(), Contains(HasSubstr("no specialized unit 3")));
}

TEST_F(AccelSim, ANewerArchitectureUsesTheNearestTableAndSaysSo) {
  Load(kVoltaLike);
  EXPECT_EQ(Figures("FFMA", "sm_89"), "SP 7,5");
  EXPECT_THAT(warnings_.all(), Contains(AllOf(HasSubstr("sm_89"), HasSubstr("sm_86 (Ampere)"))));
}

TEST_F(AccelSim, AnOpcodeOutsideItsTablesIsKeptAndReported) {
  Load(kVoltaLike);
  EXPECT_EQ(Configured("BGMMA", "h100").unit(), "tensor");
  EXPECT_THAT(warnings_.all(), Contains(HasSubstr("no unit for BGMMA")));
}

TEST_F(AccelSim, TheLastSettingWins) {
  Load(kVoltaLike, "-trace_opcode_latency_initiation_sp 9,9 -trace_opcode_latency_initiation_sp 6,1");
  EXPECT_EQ(Figures("FFMA"), "SP 6,1");
}

TEST_F(AccelSim, CommentsQuotesFlagsAndLineBreaksAreOnlyLayout) {
  Load(
      "\xEF\xBB\xBF-unused \"a -trace_opcode_latency_initiation_dp 9,9\r\n  b\" -flag -offset -1\r\n"
      "-trace_opcode_latency_initiation_sp # 1,1\r\n\r\n6,2#x");
  EXPECT_EQ(Figures("FFMA"), "SP 6,2");
  EXPECT_EQ(Figures("DFMA"), "DP 4,1");
}

TEST_F(AccelSim, AnIncludeIsReadInPlace) {
  folder_.Write("base.inc", kVoltaLike);
  Load("-trace_opcode_latency_initiation_dp 1,1 -config base.inc -trace_opcode_latency_initiation_sp 6,2");
  EXPECT_EQ(Figures("DFMA"), "DP 8,4");
  EXPECT_EQ(Figures("FFMA"), "SP 6,2");
}

TEST_F(AccelSim, BadFilesNameThePlaceAndTheCause) {
  EXPECT_THAT(ErrorFrom("\n-trace_opcode_latency_initiation_sp 4"),
              AllOf(HasSubstr("a.config:2"), HasSubstr("LATENCY,INTERVAL")));
  EXPECT_THAT(ErrorFrom("-trace_opcode_latency_initiation_sp 4,0"), HasSubstr("at least 1"));
  EXPECT_THAT(ErrorFrom("-dram_latency -5"), HasSubstr("-dram_latency is '-5'"));
  EXPECT_THAT(ErrorFrom("-specialized_unit_1 1,4,4,4,4"), HasSubstr("NAME"));
  EXPECT_THAT(ErrorFrom("-x \"open"), HasSubstr("never closed"));
  EXPECT_THAT(ErrorFrom("{\"json\": 1}"), HasSubstr("expected an Accel-Sim option"));
  EXPECT_THAT(ErrorFrom("-config a.config"), HasSubstr("its own file"));
  EXPECT_THAT(ErrorFrom("-config absent.config"), HasSubstr("absent.config"));
}

TEST_F(AccelSim, EveryRealConfigGivesItsRecordedFigures) {
  SKIP_WITHOUT_SHARED_DATA();
  const std::string expected = testing::ReadFile(testing::Shared("reference/sim-configs.tsv"));
  const std::vector<std::string_view> lines = Split(Trim(expected), '\n');
  ASSERT_EQ(lines.size(), 12U);
  const std::array opcodes = {"IADD3", "FFMA", "DFMA", "MUFU", "BRA", "TEX", "HMMA", "UMOV", "HGMMA"};
  for (const std::string_view line : std::span(lines).subspan(1)) {
    const std::vector<std::string_view> cells = Split(line, '\t');
    LoadFiles({testing::Shared("data/accel-sim/configs/accel-sim") / cells[0]});
    for (size_t i = 0; i < opcodes.size(); ++i) {
      const std::string figures = Figures(opcodes.at(i));
      EXPECT_EQ(SplitWords(figures)[1], cells[i + 1] == "-" ? "4,4" : cells[i + 1])
          << cells[0] << " " << opcodes.at(i);
    }
    EXPECT_EQ(std::to_string(Configured("LDG").latency().min()), cells[17]) << cells[0];
  }
}

TEST_F(AccelSim, EveryOpcodeIsOnTheUnitOfTheSimulatorsOwnTables) {
  SKIP_WITHOUT_SHARED_DATA();
  const std::map<std::string_view, std::string_view> units = {{"ALU_OP", "INT"},
                                                              {"INTP_OP", "INT"},
                                                              {"SP_OP", "SP"},
                                                              {"DP_OP", "DP"},
                                                              {"SFU_OP", "SFU"},
                                                              {"LOAD_OP", "LDST"},
                                                              {"STORE_OP", "LDST"},
                                                              {"SPECIALIZED_UNIT_1_OP", "BRA"},
                                                              {"SPECIALIZED_UNIT_2_OP", "TEX"},
                                                              {"SPECIALIZED_UNIT_3_OP", "TENSOR"},
                                                              {"SPECIALIZED_UNIT_4_OP", "UDP"},
                                                              {"SPECIALIZED_UNIT_5_OP", "GMMA"}};
  // A departure, two graphics opcodes, and the simulator's own markers.
  const std::set<std::string_view> skipped = {"KILL", "CSMTEST", "VOTE_VTG", "REPLAY_START", "REPLAY_END"};
  Load(kVoltaLike);
  const std::string expected = testing::ReadFile(testing::Shared("reference/opcode-units.tsv"));
  int checked = 0;
  for (const std::string_view line : Split(Trim(expected), '\n')) {
    const std::vector<std::string_view> cells = Split(line, '\t');
    for (const auto& [column, gpu] : {std::pair(3, "v100"), {4, "t4"}, {5, "a100"}, {6, "h100"}}) {
      if (skipped.contains(cells[0]) || !units.contains(cells[column])) continue;
      EXPECT_EQ(Configured(cells[0], gpu).unit(), units.at(cells[column])) << cells[0] << " on " << gpu;
      ++checked;
    }
  }
  EXPECT_GT(checked, 600);
}

TEST_F(AccelSim, TheMicro2025ConfigsLoadWithAWarning) {
  SKIP_WITHOUT_SHARED_DATA();
  for (const char* name : {"SM75_RTX2080_TI", "SM86_RTXA6000", "SM120_RTX5070_TI"}) {
    warnings_ = {};
    LoadFiles({testing::Shared("data/accel-sim/configs/micro2025") / name});
    EXPECT_THAT(Figures("FFMA"), HasSubstr("SP 2,")) << name;
    EXPECT_THAT(warnings_.all(), Contains(HasSubstr("MICRO 2025"))) << name;
  }
}

TEST_F(AccelSim, AComputeCapabilityThatNoGpuHasTakesTheTableBeforeIt) {
  for (int sm = 0; sm < 140; ++sm) {
    Load(fmt::format("-gpgpu_compute_capability_major {} -gpgpu_compute_capability_minor {}", sm / 10,
                     sm % 10));
    EXPECT_EQ(Figures("FFMA"), "SP 4,1") << sm;
  }
  warnings_ = {};
  Load("-gpgpu_compute_capability_major 8 -gpgpu_compute_capability_minor 5");
  Figures("FFMA");
  EXPECT_THAT(warnings_.all(), Contains(HasSubstr("for sm_85 (Ampere), so that of sm_80")));
}

TEST(SimOptionsProperty, AnyLayoutGivesTheSameOptions) {
  EXPECT_TRUE(rc::check([](const std::vector<uint16_t>& values) {
    const auto gap = rc::gen::element<std::string>(" ", "\t", "\r\n", "\n\n", " # -note \"1\n");
    std::string text;
    for (const uint16_t value : values) text += fmt::format("-option{}{}{}", *gap, value, *gap);
    std::vector<uint16_t> read;
    for (const SimOption& option : ParseSimOptions(text, "x")) read.push_back(option.Numbers(1, "N")[0]);
    RC_ASSERT(read == values);
  }));
}

}  // namespace
}  // namespace gpusym::nvidia
