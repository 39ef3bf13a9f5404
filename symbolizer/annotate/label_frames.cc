#include "symbolizer/annotate/label_frames.h"

#include <algorithm>

#include "gpusym/v1/annotation.pb.h"
#include "symbolizer/annotate/sample_labels.h"
#include "symbolizer/annotate/sample_types.h"
#include "symbolizer/base/text.h"

namespace gpusym {
namespace {

struct FrameRole {
  enum Kind : uint8_t { kUnexamined, kOrdinary, kLine, kInstruction, kStall } kind = kUnexamined;
  bool is_ours = false;
  const Vendor* vendor = nullptr;
  StringId label{};
  std::optional<uint64_t> pc;
};

struct LiftedStack {
  StackId stack{};
  const Vendor* vendor = nullptr;
  StringId instruction{};
  StringId stall{};
};

class FrameLifter {
 public:
  FrameLifter(Profile& profile, Vendors vendors) : profile_(profile), vendors_(vendors) {
    sole_functions_.reserve(profile.locations.size());
    for (LocationId id{}; id < profile.locations.next_id(); id = Next(id)) {
      const auto& lines = profile.locations[id].lines;
      sole_functions_.Add(lines.size() == 1 ? lines[0].function : FunctionId{});
    }
  }

  // Nothing if the stack has no such frame.
  std::optional<LiftedStack> Lift(StackId stack) {
    LiftedStack lifted{stack};
    const auto take = [&](FrameRole::Kind kind, bool plausible = true) -> const FrameRole* {
      const FrameRole& role = RoleOf(profile_.stacks[lifted.stack].leaf);
      if (role.kind != kind || !(role.is_ours || plausible)) return nullptr;
      lifted.stack = profile_.stacks[lifted.stack].callers;
      if (lifted.vendor == nullptr) lifted.vendor = role.vendor;
      return &role;
    };
    const FrameRole* const stall = take(FrameRole::kStall);
    const FrameRole* const instruction =
        take(FrameRole::kInstruction, stall != nullptr || is_gpu_profile_ || HasNoOrigin(lifted.stack));
    take(FrameRole::kLine);
    if (lifted.stack == stack) return std::nullopt;
    if (stall != nullptr) lifted.stall = stall->label;
    if (instruction != nullptr) lifted.instruction = instruction->label;
    lifted.stack = WithWholeGpuFrame(lifted.stack, instruction != nullptr ? instruction->pc : std::nullopt);
    return lifted;
  }

 private:
  bool HasNoOrigin(StackId stack) const {
    const Location& leaf = profile_.locations[profile_.stacks[stack].leaf];
    return leaf.lines.size() == 1 && profile_.functions[leaf.lines[0].function].file == StringId{} &&
           profile_.mappings[leaf.mapping].file == StringId{};
  }

  // Restores a PC that Parca dropped, and joins the early layout's offset frame with its kernel frame.
  StackId WithWholeGpuFrame(StackId stack, std::optional<uint64_t> pc) {
    if (stack == StackId{}) return stack;
    auto [callers, leaf] = profile_.stacks[stack];
    Location location = profile_.locations[leaf];
    if (!pc && !location.lines.empty()) return stack;
    location.address = pc.value_or(location.address);
    if (location.lines.empty() && callers != StackId{}) {
      location.lines = profile_.locations[profile_.stacks[callers].leaf].lines;
      if (!location.lines.empty()) callers = profile_.stacks[callers].callers;
    }
    return profile_.Push(callers, profile_.locations.Intern(location));
  }

  const FrameRole& RoleOf(LocationId id) {
    const FunctionId function = sole_functions_[id];
    if (roles_[function].kind == FrameRole::kUnexamined)
      roles_[function] = Examine(profile_.functions[function]);
    return roles_[function];
  }

  FrameRole Examine(const Function& function) const {
    const std::string_view file = profile_.strings[function.file];
    const StringId shown = function.name != StringId{} ? function.name : function.system_name;
    FrameRole role{.kind = FrameRole::kOrdinary, .is_ours = file.starts_with("[gpusym "), .label = shown};
    if (shown == StringId{}) return role;
    if (file == kLineFrameFile) role.kind = FrameRole::kLine;
    if (file == kStallFrameFile) role.kind = FrameRole::kStall;
    if (file.starts_with(kInstructionFrameFile)) {
      role.kind = FrameRole::kInstruction;
      const size_t digits = file.find("+0x");
      if (digits != std::string_view::npos) role.pc = ParseNumber<uint64_t>(file.substr(digits + 3), 16);
    }
    if (role.is_ours && function.system_name != StringId{}) role.label = function.system_name;
    if (role.is_ours && profile_.strings[role.label] == kUnknownOpcode) role.label = {};

    const std::string_view name = profile_.strings[role.label];
    const NameMatch match = role.is_ours ? NameMatch::kForgiving : NameMatch::kExact;
    // Symbols and qualified names are most of a CPU profile, and no vendor need be asked about them.
    if (!role.is_ours && name.find_first_of(".:/(<$") != std::string_view::npos) return role;
    v1::Annotation unused;
    for (const Vendor* vendor : vendors_) {
      const bool stall = role.kind != FrameRole::kInstruction && vendor->DescribeStall(name, match, unused);
      if (!stall && !vendor->DescribeInstruction(name, match, {}, unused)) continue;
      // A short stall name may well be a user's function.
      if (stall && !role.is_ours && unused.name() != name) continue;
      if (!role.is_ours) role.kind = stall ? FrameRole::kStall : FrameRole::kInstruction;
      role.vendor = vendor;
      break;
    }
    return role;
  }

  Profile& profile_;
  Vendors vendors_;
  const bool is_gpu_profile_ = IsGpuProfile(profile_);
  IdVector<LocationId, FunctionId> sole_functions_;  // Unlike the locations, it fits the cache.
  IdVector<FunctionId, FrameRole> roles_ = IdVector<FunctionId, FrameRole>(profile_.functions.size());
};

}  // namespace

void TurnFramesIntoLabels(Profile& profile, Vendors vendors) {
  FrameLifter lifter(profile, vendors);
  StackId last_stack{};
  std::optional<LiftedStack> lifted;
  IdVector<LabelSetId, SampleLabels> labelled;
  for (Sample& sample : profile.samples) {
    if (sample.stack != last_stack) lifted = lifter.Lift(last_stack = sample.stack);
    if (!lifted) continue;
    if (labelled.empty()) labelled = ReadSampleLabels(profile, vendors);
    sample.stack = lifted->stack;
    const SampleLabels& had = labelled[sample.labels];
    const Vendor* const vendor = had.vendor != nullptr ? had.vendor : lifted->vendor;
    const bool adds_instruction = had.instruction == StringId{} && lifted->instruction != StringId{};
    const bool adds_stall = had.stall == StringId{} && lifted->stall != StringId{};
    if (vendor == nullptr || !(adds_instruction || adds_stall)) continue;
    LabelSet set = profile.label_sets[sample.labels];
    if (adds_instruction) SetLabel(profile, set, vendor->instruction_label(), lifted->instruction);
    if (adds_stall) SetLabel(profile, set, vendor->stall_label(), lifted->stall);
    sample.labels = profile.label_sets.Intern(set);
  }
}

}  // namespace gpusym
