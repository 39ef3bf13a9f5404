// Every build of the held-out kernels: against nvdisasm's listing, and against what their source means.
#include <map>
#include <set>

#include "tests/nvidia_binary/fixtures.h"

namespace gpusym::nvidia {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

struct ListedRow {
  explicit ListedRow(std::string_view line) {
    const std::vector<std::string_view> cells = Split(line, '\t');
    kernel = cells.at(0);
    pc = ParseNumber<uint64_t>(cells.at(1)).value();
    operation = Trim(fmt::format("{} {}", cells.at(2), cells.at(3)));
    operands = cells.at(4);
    in_helper = cells.at(5) == "1";
    lines = cells.at(6);
  }
  std::string_view kernel;
  uint64_t pc;
  std::string operation;
  std::string_view operands;
  bool in_helper;
  std::string_view lines;
};

// The few operands that gpusym decodes are the last ones.
std::string ExpectedText(const ListedRow& row, std::string_view opcode) {
  const std::vector<std::string_view> operands = SplitWords(row.operands);
  if (opcode == "DEPBAR" || row.operation == "WARPGROUP.DEPBAR.LE")
    return fmt::format("{} {}", row.operation, row.operands);
  const bool is_direct_call = row.operation.find("CALL.REL") != std::string::npos && operands.size() == 1;
  const bool keeps_last = opcode == "BRA" || is_direct_call || row.operands.ends_with("gsb0");
  return keeps_last ? fmt::format("{} {}", row.operation, operands.back()) : row.operation;
}

// nvdisasm does not show where a helper was called from.
std::string ListedLines(const KernelCode& code, const ListedRow& row) {
  std::vector<SourceFrame> chain = code.SourceAt(row.pc);
  const size_t most = row.in_helper ? std::max<size_t>(SplitWords(row.lines).size(), 1) : chain.size();
  std::string lines;
  for (size_t taken = 0; taken < most && !chain.empty(); ++taken, chain.pop_back()) {
    if (!chain.back().file.empty())
      lines += fmt::format(" {}:{}", BaseName(chain.back().file), chain.back().line);
  }
  return std::string(Trim(lines));
}

std::vector<uint32_t> ProducersAt(const KernelCode& code, uint32_t index, std::string_view stall) {
  std::vector<uint32_t> indices;
  for (const Producer& producer : code.Producers(index, stall)) indices.push_back(producer.instruction);
  return indices;
}

class HeldOut : public ::testing::TestWithParam<std::string> {
 protected:
  bool is_debug() const { return GetParam().ends_with(".debug"); }
  int sm() const { return std::stoi(GetParam().substr(std::string_view("abiN.sm_").size())); }

  CudaFile file_{ListedFile(GetParam() + ".cubin")};
};

TEST_P(HeldOut, AgreesWithNvdisasm) {
  const std::string listing = ListedFile(GetParam() + ".tsv");
  std::shared_ptr<const KernelCode> code;
  std::vector<std::string> differences;
  std::string_view listed_before;
  size_t other_call_sites = 0;
  const std::vector<std::string_view> lines = Split(listing, '\n');
  ASSERT_GT(lines.size(), 2000);
  for (const std::string_view line : std::span(lines).subspan(1, lines.size() - 2)) {
    const ListedRow row(line);
    if (row.pc == 0) code = file_.Load(row.kernel);
    const Instruction& instruction = code->instructions()[code->IndexAt(row.pc).value()];
    const std::string chain = ListedLines(*code, row);
    // nvdisasm prints no new chain while the innermost line stays the same, even if the call site changes.
    const bool may_be_stale = std::exchange(listed_before, row.lines) == row.lines &&
                              Split(chain, ' ').front() == Split(row.lines, ' ').front();
    if (chain != row.lines && may_be_stale) ++other_call_sites;
    if (instruction.text != ExpectedText(row, instruction.opcode) || (chain != row.lines && !may_be_stale)) {
      differences.push_back(fmt::format("{} | {} <> {}", instruction.text, chain, line));
    }
  }
  EXPECT_THAT(differences, IsEmpty()) << differences.size() << " differ";
  EXPECT_LT(other_call_sites, lines.size() / 100);
  EXPECT_THAT(file_.warnings(), IsEmpty());
  EXPECT_EQ(file_.objects().at(0).target, fmt::format("sm_{}", sm()));
}

TEST_P(HeldOut, TellsADebugBuild) {
  for (const std::string_view kernel : {"softmax", "gravity", "dispatch"}) {
    EXPECT_EQ(file_.Load(kernel)->is_debug_build(), is_debug()) << kernel;
  }
}

TEST_P(HeldOut, FollowsAJumpTable) {
  const auto code = file_.Load("dispatch");
  const uint32_t jump = Containing(*code, "BRX").at(0);
  EXPECT_EQ(code->instructions()[jump].indirect_targets.size(), 3);
  EXPECT_EQ(code->flow().blocks[code->flow().block_of[jump]].successors.size(), 3);
}

class Optimised : public HeldOut {};

TEST_P(Optimised, NamesInlinedFunctionsAndHelpers) {
  const auto softmax = file_.Load("softmax");
  EXPECT_EQ(SourceOf(*softmax, FirstPc(*softmax, "SHFL")).substr(0, 52),
            "softmax@held_out.cu:19 _Z8warp_maxf@held_out.cu:7 _Z");
  if (GetParam().ends_with(".rdc")) return;  // There, helpers have sections of their own.
  const auto price = file_.Load("option_price");
  const uint64_t division = price->instructions()[Containing(*price, "CALL").at(0)].target.value();
  EXPECT_EQ(SourceOf(*price, division), "option_price@held_out.cu:26 __cuda_sm20_div_rn_f64_full@:0");
}

TEST_P(Optimised, BlamesEveryGlobalLoadSomewhere) {
  for (const std::string_view kernel : {"softmax", "gravity", "dropout", "attention_scores", "interpret"}) {
    const auto code = file_.Load(kernel);
    std::vector<uint32_t> blamed;
    for (uint32_t index = 0; index < code->instructions().size(); ++index) {
      std::ranges::copy(ProducersAt(*code, index, "long_scoreboard"), std::back_inserter(blamed));
    }
    for (const uint32_t load : Containing(*code, "LDG.")) {
      // A load without a scoreboard relies on a later one's, since they return in order.
      if (code->instructions()[load].control->write_scoreboard == IssueControl::kNoScoreboard) continue;
      EXPECT_THAT(blamed, Contains(load)) << kernel;
    }
  }
}

TEST_P(Optimised, BlamesTheFenceAndTheBarrier) {
  const auto code = file_.Load("hash_insert");
  EXPECT_THAT(ProducersAt(*code, Containing(*code, "ERRBAR").at(0), "membar"),
              ElementsAre(Containing(*code, "MEMBAR").back()));
  const uint32_t barrier = Containing(*code, "BAR.SYNC").at(0);
  EXPECT_THAT(ProducersAt(*code, barrier + 1, "barrier"), ElementsAre(barrier));
}

class WithAsyncCopies : public HeldOut {};

TEST_P(WithAsyncCopies, BlamesTheOlderCopyAcrossTheBackEdge) {
  const auto code = file_.Load("double_buffered");
  const std::vector<uint32_t> copies = Containing(*code, "LDGSTS");
  const std::vector<uint32_t> waits = Containing(*code, "DEPBAR.LE");
  ASSERT_EQ(copies.size(), 3);
  ASSERT_EQ(waits.size(), 2);
  EXPECT_THAT(ProducersAt(*code, waits[0] + 1, "long_scoreboard"), ElementsAre(copies[0], copies[2]));
  EXPECT_THAT(ProducersAt(*code, waits[1] + 1, "long_scoreboard"), ElementsAre(copies[1]));
  EXPECT_EQ(code->flow().loops.size(), 1);
}

// The opcodes that the branch after each mbarrier poll is blamed on, by the poll's line in the kernel.
std::map<uint32_t, std::set<std::string>> CausesOfPolls(const KernelCode& code) {
  std::map<uint32_t, std::set<std::string>> causes;
  const std::vector<uint32_t> branches = Containing(code, "BRA");
  for (const uint32_t poll : Containing(code, "SYNCS.PHASECHK")) {
    for (const uint32_t cause :
         ProducersAt(code, *std::ranges::upper_bound(branches, poll), "long_scoreboard")) {
      causes[code.SourceAt(code.instructions()[poll].pc).at(0).line].insert(
          code.instructions()[cause].opcode);
    }
  }
  return causes;
}

TEST(HeldOutPipeline, AConsumerWaitsForTheCopyAndAProducerAtItsPoll) {
  for (const std::string build : {"abi7.sm_90a", "abi8.sm_90a", "abi8.sm_100a"}) {
    auto causes = CausesOfPolls(*CudaFile(ListedFile(build + ".cubin")).Load("producer_consumer"));
    EXPECT_THAT(causes[102], ElementsAre("SYNCS")) << build;
    EXPECT_THAT(causes[112], ElementsAre("UTMALDG")) << build;
  }
}

TEST(HeldOutPipeline, AWarpgroupWaitsForItsMatrixProduct) {
  const auto code = CudaFile(ListedFile("abi8.sm_90a.cubin")).Load("producer_consumer");
  const uint32_t product = Containing(*code, "HGMMA").at(0);
  EXPECT_THAT(ProducersAt(*code, Containing(*code, "WARPGROUP.DEPBAR").at(0), "barrier"),
              ElementsAre(product));
  EXPECT_EQ(ProducersAt(*code, product, "warpgroup_arrive"), Containing(*code, "WARPGROUP.ARRIVE"));
}

TEST(HeldOutPipeline, AReaderOfTensorMemoryWaitsForTheProduct) {
  const auto causes =
      CausesOfPolls(*CudaFile(ListedFile("abi8.sm_100a.cubin")).Load("tensor_memory_product"));
  ASSERT_FALSE(causes.empty());
  for (const auto& [line, opcodes] : causes) EXPECT_THAT(opcodes, ElementsAre("UTCHMMA"));
}

auto BuildsWithout(std::initializer_list<std::string_view> parts) {
  std::vector<std::string> builds = ListedBuilds();
  for (const std::string_view part : parts) {
    std::erase_if(builds, [&](const std::string& build) { return build.find(part) != std::string::npos; });
  }
  return ::testing::ValuesIn(builds);
}

std::string BuildName(const ::testing::TestParamInfo<std::string>& build) {
  std::string name = build.param;
  std::ranges::replace(name, '.', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Builds, HeldOut, BuildsWithout({}), BuildName);
INSTANTIATE_TEST_SUITE_P(Builds, Optimised, BuildsWithout({"debug"}), BuildName);
INSTANTIATE_TEST_SUITE_P(Builds, WithAsyncCopies, BuildsWithout({"debug", "sm_75"}), BuildName);

}  // namespace
}  // namespace gpusym::nvidia
