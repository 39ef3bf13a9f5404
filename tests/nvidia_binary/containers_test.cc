#include <elf.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "symbolizer/base/bytes.h"
#include "symbolizer/nvidia/binary/cubin.h"
#include "tests/nvidia_binary/exercise.h"
#include "tests/nvidia_binary/fixtures.h"

namespace gpusym::nvidia {
namespace {

using ::testing::ElementsAre;
using testing::ErrorOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr std::string_view kTinyAddition = "scale@tiny.cu:6 _Z5twicef@tiny.cu:2";

std::vector<std::string> OfEachCubin(const CudaFile& file, std::string CodeObject::* property) {
  std::vector<std::string> values;
  for (const CodeObject& object : file.objects()) values.push_back(object.*property);
  return values;
}

template <typename Change>
std::string WithSectionHeaders(const std::string& bytes, const Change& change) {
  std::string changed = bytes;
  const ElfFile elf(bytes);
  for (const ElfFile::Section& section : elf.sections()) {
    const size_t at = LoadAt<Elf64_Ehdr>(bytes, 0, "").e_shoff + section.index * sizeof(Elf64_Shdr);
    auto header = LoadAt<Elf64_Shdr>(bytes, at, "");
    change(section.name, header);
    std::memcpy(&changed[at], &header, sizeof(header));
  }
  return changed;
}

// The agent empties all but the debug, symbol, relocation and note sections. It also moves the section names
// from first place to last, and does not tell the symbols that the others have moved up.
std::string StrippedLikeTheAgent(const std::string& cubin) {
  std::string bytes = WithSectionHeaders(cubin, [](std::string_view name, Elf64_Shdr& header) {
    constexpr std::array<uint32_t, 5> kKept = {SHT_SYMTAB, SHT_STRTAB, SHT_REL, SHT_RELA, SHT_NOTE};
    if (!name.starts_with(".debug_") && std::ranges::count(kKept, header.sh_type) == 0)
      header.sh_type = SHT_NOBITS;
    header.sh_link = name == ".symtab" ? header.sh_link - 1 : 0;
  });
  auto header = LoadAt<Elf64_Ehdr>(bytes, 0, "");
  const auto section = [&](size_t index) {
    return bytes.begin() + header.e_shoff + index * sizeof(Elf64_Shdr);
  };
  std::rotate(section(1), section(2), section(header.e_shnum));
  header.e_shstrndx = header.e_shnum - 1;
  std::memcpy(bytes.data(), &header, sizeof(header));
  return bytes;
}

// The library, with `data` in place of its .data and without its own GPU code.
std::string HostFileWithData(const std::string& data) {
  const std::string library = Tiny("library.so");
  return WithSectionHeaders(library,
                            [&](std::string_view name, Elf64_Shdr& header) {
                              if (name == ".nv_fatbin") header.sh_size = 0;
                              if (name == ".data")
                                std::tie(header.sh_offset, header.sh_size) =
                                    std::pair(library.size(), data.size());
                            }) +
         data;
}

// The expected values are from Python's hashlib, over the first and last 4096 bytes and the length.
TEST(BuildId, IsTheAgents) {
  EXPECT_EQ(AgentBuildId("short"), "44a7e1d2bd59d26f377a8dd07d0461ac");
  EXPECT_EQ(AgentBuildId(std::string(5000, 'a') + std::string(5000, 'b')),
            "cdde90f23a102957bc93fef3d1335735");
}

TEST(Containers, ACubinOfEitherAbiGivesItsKernelAndLines) {
  for (const auto& [target, abi] : {std::pair("sm_80", 7), std::pair("sm_90", 8)}) {
    const std::string bytes = Tiny(fmt::format("{}.cubin", target));
    ASSERT_EQ(bytes[EI_ABIVERSION], abi);
    CudaFile file(bytes);
    EXPECT_THAT(OfEachCubin(file, &CodeObject::target), ElementsAre(target));
    EXPECT_THAT(file.objects()[0].kernels, ElementsAre("scale"));
    const auto code = file.Load("scale");
    EXPECT_EQ(SourceOf(*code, FirstPc(*code, "FADD")), kTinyAddition);
    EXPECT_EQ(code->SourceAt(0).at(0).file, "/src/tests/fixtures/cuda/tiny.cu");
    EXPECT_EQ(ErrorOf([&] { file.Load("other"); }), "the cubin has no kernel named other");
  }
}

TEST(Containers, ACubinKeepsItsBuildIdWhereverItIsEmbedded) {
  const std::string old_id = AgentBuildId(Tiny("sm_80.cubin"));
  const std::string new_id = AgentBuildId(Tiny("sm_90.cubin"));
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases = {
      {Tiny("plain.fatbin"), {old_id, new_id}},
      {Tiny("zstd.fatbin"), {old_id, new_id}},
      {Tiny("lz4.fatbin"), {old_id}},
      {Tiny("lz4.fatbin") + std::string(24, '\0') + Tiny("zstd.fatbin"), {old_id, old_id, new_id}},
      {HostFileWithData("odd" + Tiny("sm_90.cubin") +
                        "\x7f"
                        "ELF text" +
                        Tiny("sm_80.cubin") + "end"),
       {new_id, old_id}},
      {HostFileWithData("\x50\xed\x55\xba not one" + Tiny("plain.fatbin") + Tiny("sm_80.cubin")),
       {old_id, new_id, old_id}},
  };
  for (const auto& [bytes, ids] : cases) {
    CudaFile file(bytes);
    EXPECT_EQ(OfEachCubin(file, &CodeObject::build_id), ids);
    for (size_t object = 0; object < file.objects().size(); ++object) {
      const auto code = file.Load("scale", object);
      EXPECT_EQ(SourceOf(*code, FirstPc(*code, "FADD")), kTinyAddition);
    }
    EXPECT_THAT(file.warnings(), IsEmpty());
  }
}

TEST(Containers, HostFilesGiveOneCubinForEachTarget) {
  for (const std::string_view name : {"executable", "library.so", "relocatable.a"}) {
    CudaFile file(Tiny(name));
    EXPECT_THAT(OfEachCubin(file, &CodeObject::target), ElementsAre("sm_80", "sm_120")) << name;
    EXPECT_FALSE(file.objects().at(0).has_lines);
    EXPECT_EQ(Containing(*file.Load("scale", 1), "FADD").size(), 1);
    EXPECT_THAT(file.warnings(), IsEmpty());
  }
}

TEST(Containers, OtherFilesHaveNoCubinsAndPtxSaysWhy) {
  for (const std::string& bytes : {std::string(), std::string("some text"), HostFileWithData("")}) {
    const CudaFile file(bytes);
    EXPECT_THAT(file.objects(), IsEmpty());
    EXPECT_THAT(file.warnings(), IsEmpty());
  }
  EXPECT_THAT(CudaFile(Tiny("ptx_only.fatbin")).warnings(),
              ElementsAre(HasSubstr("build it with -arch=sm_NN")));
}

TEST(Containers, AStrippedCubinHasEachKernelsOwnLinesButNoCodeOrId) {
  for (const std::string name : {"abi7.sm_80.cubin", "abi8.sm_120a.cubin", "abi8.sm_120a.rdc.cubin"}) {
    CudaFile whole(ListedFile(name));
    CudaFile stripped(StrippedLikeTheAgent(ListedFile(name)));
    EXPECT_FALSE(stripped.objects().at(0).has_code);
    EXPECT_EQ(stripped.objects()[0].build_id, "");
    for (const std::string& kernel : whole.objects().at(0).kernels) {
      const auto code = whole.Load(kernel);
      const auto lines = stripped.Load(kernel);
      EXPECT_THAT(lines->instructions(), IsEmpty());
      for (const Instruction& instruction : code->instructions()) {
        // Without the code, the call of a helper cannot be found, so only the last frames are the same.
        const std::string chain = SourceOf(*code, instruction.pc);
        const std::string last = chain.substr(chain.rfind(' ') + 1);
        ASSERT_THAT(SourceOf(*lines, instruction.pc), ::testing::EndsWith(last)) << name << kernel;
      }
    }
    EXPECT_THAT(stripped.warnings(), IsEmpty());
  }
}

TEST(Damage, ACutFileIsRefusedOrGivesItsWholeCubins) {
  EXPECT_THAT(ErrorOf([] { CudaFile(Tiny("sm_80.cubin").substr(0, 2000)); }), HasSubstr("cut short"));
  EXPECT_THAT(ErrorOf([] { CudaFile(Tiny("lz4.fatbin").substr(0, 900)); }), HasSubstr("cut short"));
  const std::string whole = Tiny("plain.fatbin");
  const CudaFile file(whole.substr(0, whole.size() - 100));
  EXPECT_THAT(OfEachCubin(file, &CodeObject::target), ElementsAre("sm_80"));
  EXPECT_THAT(file.warnings(), ElementsAre(HasSubstr("some of its cubins were skipped")));
}

TEST(Damage, AHostFileWhoseDataWasStrippedKeepsItsCubins) {
  const std::string library = Tiny("library.so");
  const std::string stripped = WithSectionHeaders(library, [](std::string_view name, Elf64_Shdr& header) {
    if (name == ".data") header.sh_type = SHT_NOBITS;
  });
  EXPECT_EQ(OfEachCubin(CudaFile(stripped), &CodeObject::build_id),
            OfEachCubin(CudaFile(library), &CodeObject::build_id));
}

TEST(Damage, ABadLineTableCostsOnlyTheLines) {
  CudaFile file(WithSectionHeaders(Tiny("sm_90.cubin"), [](std::string_view name, Elf64_Shdr& header) {
    if (name == ".debug_line") header.sh_size -= 5;
  }));
  const auto code = file.Load("scale");
  EXPECT_THAT(code->SourceAt(FirstPc(*code, "FADD")), IsEmpty());
  EXPECT_THAT(file.warnings(), ElementsAre(HasSubstr("scale is read without its source lines")));
}

TEST(Damage, AnEntryOverTheLimitNamesTheFlag) {
  EXPECT_THAT(ErrorOf([] { CudaFile(Tiny("zstd.fatbin"), {.limits = {.max_binary_bytes = 3000}}); }),
              HasSubstr("over the limit of 3000 (--max-binary-bytes)"));
}

TEST(Targets, ANewerOneIsDecodedAsTheNearestAndAnOlderGivesLines) {
  const auto as_sm = [](char sm) {
    std::string bytes = Tiny("sm_90.cubin");
    bytes[offsetof(Elf64_Ehdr, e_flags) + 1] = sm;
    return CudaFile(bytes);
  };
  CudaFile newer = as_sm(92);
  const uint64_t addition = FirstPc(*newer.Load("scale"), "FADD");
  EXPECT_THAT(newer.warnings(), ElementsAre(HasSubstr("sm_92 code is decoded as sm_90")));
  CudaFile older = as_sm(61);
  EXPECT_EQ(SourceOf(*older.Load("scale"), addition), kTinyAddition);
  EXPECT_THAT(older.warnings(), ElementsAre(HasSubstr("source lines only")));
}

RC_GTEST_PROP(Damage, ChangedBytesNeverBreakAContract, ()) {
  std::string bytes =
      Tiny(*rc::gen::element<std::string>("sm_80.cubin", "sm_90.cubin", "plain.fatbin", "zstd.fatbin",
                                          "lz4.fatbin", "library.so", "relocatable.a"));
  RC_ASSERT(testing::ExerciseCudaFile(bytes) > 0);
  const auto anywhere = rc::gen::resize(100, rc::gen::inRange<size_t>(0, bytes.size()));
  for (int round = 0; round < 8; ++round) {
    for (int change = 0; change < 8; ++change) bytes[*anywhere] = *rc::gen::arbitrary<char>();
    testing::ExerciseCudaFile(bytes);
  }
  testing::ExerciseCudaFile(bytes.substr(0, *anywhere));
}

}  // namespace
}  // namespace gpusym::nvidia
