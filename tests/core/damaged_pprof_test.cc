#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "symbolizer/base/input.h"
#include "symbolizer/engine/engine.h"
#include "symbolizer/formats/pprof.h"

namespace gpusym {
namespace {

std::string PlainGpuProfile() {
  Profile profile;
  profile.sample_types = {profile.MakeType("gpu_pcsample", "count")};
  const MappingId cubin = profile.mappings.Intern({.file = profile.strings.Intern("cubin-00")});
  const FunctionId kernel = profile.functions.Intern({.system_name = profile.strings.Intern("_Z4gemmPf")});
  int64_t count = 100;
  for (const std::string_view reason : {"wait", "wait_not_issued", "selected", "long_scoreboard"}) {
    const std::string stall = fmt::format("smsp__pcsamp_warps_issue_stalled_{}", reason);
    const LabelSet labels{
        {profile.MakeLabel("cuda_sass_instruction", "FFMA"), profile.MakeLabel("cuda_stall_reason", stall)}};
    const StackId stack = profile.Push({}, profile.locations.Intern({cubin, 16, {{kernel}}}));
    profile.AddSample({stack, profile.label_sets.Intern(labels)}, {&--count, 1});
  }
  const std::string compressed = WritePprof(profile);
  const Input input{"", compressed};
  return std::string(InputStream(input, {}).PeekAll());
}

TEST(DamagedPprof, IsRefusedOrReadsBackWithTheSameTotal) {
  Warnings warnings;
  const Engine engine({}, warnings);
  const std::string whole = PlainGpuProfile();
  v1::Options as_pprof;
  as_pprof.set_format("pprof");
  int accepted = 0;
  EXPECT_TRUE(rc::check([&] {
    std::string bytes = whole;
    const auto position = rc::gen::resize(100, rc::gen::inRange<size_t>(0, bytes.size()));
    for (int edits = *rc::gen::inRange(1, 4); edits > 0; --edits)
      bytes[*position] = *rc::gen::arbitrary<char>();
    if (*rc::gen::inRange(0, 8) == 7) bytes.resize(*position);
    const Input input{"damaged", bytes};
    int64_t total = 0;
    try {
      total = engine.Annotate({&input, 1}, {}).total();
    } catch (const Error& error) {
      RC_ASSERT(error.kind() == ErrorKind::kBadInput);
      return;
    }
    ++accepted;
    const std::string written = engine.Annotate({&input, 1}, as_pprof).document();
    const Input again{"output", written};
    RC_ASSERT(engine.Annotate({&again, 1}, {}).total() == total);
  }));
  EXPECT_GT(accepted, 0);
}

}  // namespace
}  // namespace gpusym
