// --operands, against stand-ins for nvdisasm.
#include <cstdlib>

#include "tests/nvidia_binary/fixtures.h"

namespace gpusym::nvidia {
namespace {

class Operands : public ::testing::Test {
 protected:
  Operands() { setenv("PATH", folder_.path().c_str(), 1); }
  ~Operands() override { setenv("PATH", path_.c_str(), 1); }

  void InstallNvdisasm(const std::string& script) {
    std::filesystem::permissions(folder_.Write("nvdisasm", "#!/bin/sh\n" + script),
                                 std::filesystem::perms::owner_all);
  }
  std::string FirstText() { return file_.Load("scale")->instructions()[0].text; }

  std::string path_ = std::getenv("PATH");
  testing::TempDir folder_;
  CudaFile file_{Tiny("sm_90.cubin"), {.operands = true}};
};

TEST_F(Operands, ComeFromTheListing) {
  InstallNvdisasm(
      R"(echo "  /*0000*/   LDC R1, $3 ;  /* 0x00 */"; echo "  /*fff0*/  NOP;"; echo "/*0010*/ @P0")");
  EXPECT_EQ(FirstText(), "LDC R1, SM90a");
  EXPECT_THAT(file_.warnings(), ::testing::IsEmpty());
}

TEST_F(Operands, AreLeftOutWithAWarningIfItIsAbsentOrFails) {
  EXPECT_EQ(FirstText(), "LDC");
  InstallNvdisasm("exit 1");
  EXPECT_EQ(FirstText(), "LDC");
  EXPECT_THAT(file_.warnings(),
              ::testing::ElementsAre(::testing::HasSubstr("not on PATH"), ::testing::HasSubstr("failed")));
}

}  // namespace
}  // namespace gpusym::nvidia
