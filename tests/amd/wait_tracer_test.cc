#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <deque>

#include "symbolizer/amd/isa.h"
#include "symbolizer/amd/listing/listing.h"

namespace gpusym::amd {
namespace {

using Indices = std::vector<uint32_t>;

// Every instruction takes one word, so a branch's operand counts instructions.
std::shared_ptr<const KernelCode> Assembled(std::string_view gpu, const std::vector<std::string>& lines) {
  ListedFunction function;
  for (const std::string& line : lines) function.push_back({4 * function.size(), line});
  return MakeKernelCode("kernel", function, GpuNamed(gpu));
}

Indices Awaited(const KernelCode& code, uint32_t wait) {
  Indices indices;
  for (const Producer& producer : code.Producers(wait, "waitcnt")) indices.push_back(producer.instruction);
  return indices;
}

Indices AwaitedByLast(std::string_view gpu, const std::vector<std::string>& lines) {
  return Awaited(*Assembled(gpu, lines), lines.size() - 1);
}

constexpr const char* kLoad = "global_load_dword v0, v[2:3], off";
constexpr const char* kStore = "global_store_dword v[2:3], v0, off";
constexpr const char* kLdsRead = "ds_read_b32 v0, v1";
constexpr const char* kScalarLoad = "s_load_dword s0, s[2:3], 0x0";

TEST(WaitTracer, LetsTheNewestRunOn) {
  EXPECT_EQ(AwaitedByLast("gfx942", {kLoad, kLoad, kLoad, "s_waitcnt vmcnt(1)"}), (Indices{0, 1}));
  EXPECT_EQ(AwaitedByLast("gfx942", {kLoad, kLoad, "s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(0)"}), Indices{1});
  EXPECT_EQ(AwaitedByLast("gfx942", {kLoad, "s_waitcnt vmcnt(1)"}), Indices{});
}

TEST(WaitTracer, CountsStoresWithLoadsOnlyBeforeGfx10) {
  EXPECT_EQ(AwaitedByLast("gfx942", {kLoad, kStore, "s_waitcnt vmcnt(1)"}), Indices{0});
  EXPECT_EQ(AwaitedByLast("gfx942", {kLoad, kStore, "s_waitcnt vmcnt(0)"}), (Indices{0, 1}));
  EXPECT_EQ(AwaitedByLast("gfx1030", {kLoad, kStore, "s_waitcnt vmcnt(0)"}), Indices{0});
  EXPECT_EQ(AwaitedByLast("gfx1030", {kLoad, kStore, "s_waitcnt_vscnt null, 0x0"}), Indices{1});
}

TEST(WaitTracer, TakesScalarLoadsToFinishInAnyOrder) {
  EXPECT_EQ(AwaitedByLast("gfx942", {kLdsRead, kLdsRead, "s_waitcnt lgkmcnt(1)"}), Indices{0});
  EXPECT_EQ(AwaitedByLast("gfx942", {kLdsRead, kScalarLoad, "s_waitcnt lgkmcnt(1)"}), (Indices{0, 1}));
  EXPECT_EQ(
      AwaitedByLast("gfx942", {kScalarLoad, kScalarLoad, "s_waitcnt lgkmcnt(1)", "s_waitcnt lgkmcnt(0)"}),
      (Indices{0, 1}));
  EXPECT_EQ(
      AwaitedByLast("gfx1201", {"ds_load_b32 v0, v1", "s_load_b32 s0, s[2:3], 0x0", "s_wait_kmcnt 0x0"}),
      Indices{1});
}

TEST(WaitTracer, PutsFlatAccessesOnBothCounters) {
  const std::string flat = "flat_load_dword v0, v[0:1]";
  EXPECT_EQ(AwaitedByLast("gfx1030", {flat, kLoad, "s_waitcnt lgkmcnt(0)"}), Indices{0});
  EXPECT_EQ(AwaitedByLast("gfx1030", {flat, kLoad, "s_waitcnt vmcnt(1)"}), Indices{0});
  EXPECT_EQ(AwaitedByLast("gfx942", {flat, kLoad, "s_waitcnt vmcnt(1)"}), (Indices{0, 1}));
}

TEST(WaitTracer, FollowsBranchesAndLoops) {
  EXPECT_EQ(AwaitedByLast("gfx942", {"s_cbranch_scc0 2", kLoad, "s_branch 1", kLoad, "s_waitcnt vmcnt(0)"}),
            (Indices{1, 3}));
  const auto loop =
      Assembled("gfx942", {kLoad, "s_waitcnt vmcnt(0)", kLoad, "s_cbranch_scc1 65533", "s_endpgm"});
  EXPECT_EQ(Awaited(*loop, 1), (Indices{0, 2}));
  EXPECT_EQ(AwaitedByLast("gfx942", {kLoad, "s_swappc_b64 s[30:31], s[4:5]", kLoad, "s_waitcnt vmcnt(0)"}),
            Indices{2});
}

TEST(WaitTracer, EndsAProgramOnItsStores) {
  EXPECT_EQ(AwaitedByLast("gfx942", {kStore, "s_waitcnt vmcnt(0)", kStore, "s_endpgm"}), Indices{2});
}

TEST(WaitTracer, WeighsMemoryAboveLds) {
  const auto code = Assembled("gfx942", {kLdsRead, kLoad, "s_waitcnt vmcnt(0) lgkmcnt(0)"});
  const std::vector<Producer> producers = code->Producers(2, "waitcnt");
  ASSERT_EQ(producers.size(), 2);
  EXPECT_GT(producers[1].weight, 10 * producers[0].weight);
  EXPECT_TRUE(code->Producers(2, "no_instruction_available").empty());
}

TEST(WaitTracer, NamesOnlyTheNearestOfVeryManyCauses) {
  std::vector<std::string> lines(1000, kScalarLoad);
  lines.emplace_back("s_waitcnt lgkmcnt(0)");
  const Indices awaited = AwaitedByLast("gfx942", lines);
  ASSERT_EQ(awaited.size(), 256);
  EXPECT_EQ(awaited.front(), 1000 - 256);
}

TEST(WaitTracer, AgreesWithAQueueRunForwards) {
  EXPECT_TRUE(rc::check([] {
    constexpr int kAnAccess = -1;
    const auto step = rc::gen::element(kAnAccess, kAnAccess, kAnAccess, kAnAccess, 0, 1, 2, 5);
    const auto steps = *rc::gen::nonEmpty(rc::gen::container<std::vector<int>>(step));
    std::vector<std::string> lines;
    lines.reserve(steps.size());
    for (const int count : steps)
      lines.push_back(count == kAnAccess ? kLoad : fmt::format("s_waitcnt vmcnt({})", count));
    const auto code = Assembled("gfx942", lines);
    std::deque<uint32_t> queue;
    for (uint32_t index = 0; index < steps.size(); ++index) {
      Indices retired;
      if (steps[index] == kAnAccess) queue.push_back(index);
      for (; steps[index] != kAnAccess && std::ssize(queue) > steps[index]; queue.pop_front())
        retired.push_back(queue.front());
      RC_ASSERT(Awaited(*code, index) == retired);
    }
  }));
}

}  // namespace
}  // namespace gpusym::amd
