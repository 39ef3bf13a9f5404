#include "symbolizer/base/text.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "gpusym/v1/symbolizer.pb.h"
#include "symbolizer/base/proto_json.h"
#include "tests/support/files.h"

namespace gpusym {
namespace {

using ::testing::HasSubstr;

TEST(Demangle, ReadsWholeAndCutNames) {
  EXPECT_EQ(Demangle("_Z4gemmPfi"), "gemm(float*, int)");
  EXPECT_EQ(Demangle("triton_poi_fused_0"), "triton_poi_fused_0");
  const std::string cut = ("_ZN7cutlass6KernelIN4gemm200" + std::string(200, 'x')).substr(0, 127);
  EXPECT_THAT(Demangle(cut),
              ::testing::AllOf(::testing::StartsWith("cutlass::Kernel<gemm"), HasSubstr("...")));
}

TEST(Demangle, GivesUpOnANameThatExpandsExponentially) {
  std::string symbol = "_Z1f1AIiiE";
  for (const char earlier : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
    symbol += fmt::format("S_IS{0}_S{0}_E", earlier);
  }
  EXPECT_EQ(Demangle(symbol), symbol);
}

TEST(Printable, LeavesNoControlCharacter) {
  EXPECT_EQ(Printable("a\x1b[0m\n\xff"), "a\\x1b[0m\\x0a\uFFFD");
  EXPECT_TRUE(rc::check([](const std::string& bytes) {
    const std::string text = Printable(bytes);
    RC_ASSERT(ValidUtf8(text) == text);
    for (const unsigned char byte : text) RC_ASSERT(byte >= ' ' && byte != 0x7f);
  }));
}

TEST(Json, ReadsBackWhatItWrites) {
  EXPECT_TRUE(rc::check([](const std::string& bytes, int64_t total, uint64_t pc) {
    v1::AnnotateResponse written, read;
    written.set_document(bytes);
    v1::Node& node = *written.add_nodes();
    node.set_name(ValidUtf8(bytes));
    node.set_total(total);
    node.set_pc(pc);
    const std::string json = ToJson(written);
    FromJson(json, read);
    RC_ASSERT(read.SerializeAsString() == written.SerializeAsString());
    RC_ASSERT(json.find('<') == std::string::npos);
  }));
}

TEST(Json, NamesTheFieldThatItRefuses) {
  v1::DiffRequest request;
  EXPECT_THAT(testing::ErrorOf([&] { FromJson(R"({"options": {"gpus": "h100"}})", request); }),
              HasSubstr("gpus"));
  EXPECT_THAT(testing::ErrorOf([&] { FromJson(R"({"options": {"warps": -1}})", request); }),
              HasSubstr("warps"));
}

}  // namespace
}  // namespace gpusym
