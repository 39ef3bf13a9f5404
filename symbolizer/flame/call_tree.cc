#include "symbolizer/flame/call_tree.h"

#include <algorithm>
#include <cmath>

#include "symbolizer/annotate/label_frames.h"
#include "symbolizer/annotate/sample_labels.h"
#include "symbolizer/base/memory_meter.h"
#include "symbolizer/flame/cause_split.h"

namespace gpusym {

// Adds one profile. Frames are made once per function and site, and paths once per stack.
class CallTree::Builder {
 public:
  Builder(CallTree& tree, const GpuProfile& gpu, std::optional<double> base_scale)
      : tree_(tree), gpu_(gpu), profile_(gpu.profile), base_scale_(base_scale) {
    strings_.resize(profile_.strings.size());
    function_names_.resize(profile_.functions.size());
    function_frames_.resize(profile_.functions.size());
    bare_frames_.resize(profile_.mappings.size());
    kernel_frames_.resize(gpu_.kernels.size());
    groups_.resize(profile_.label_sets.size());
    stack_nodes_.resize(profile_.stacks.size());
    site_ranges_.resize(gpu_.sites.size());
    for (const Reason& reason : gpu_.reasons) {
      stall_frames_.Add(Intern(
          {.name = Name(reason.short_name), .kind = FrameKind::kStall, .annotation = reason.annotation}));
    }
  }

  void Run() {
    std::optional<CauseSplit> split;
    if (tree_.options_.moves_stalls_to_causes) split.emplace(gpu_);
    const size_t expected = tree_.nodes.size() + profile_.stacks.size() + gpu_.rows.size();
    tree_.nodes.reserve(expected);
    tree_.contents.reserve(expected);
    for (size_t index = 0; index < gpu_.rows.size(); ++index) {
      const int64_t value = gpu_.Value(index);
      const int64_t not_issued = gpu_.NotIssued(index);
      if (value == 0 && not_issued == 0) continue;
      const Row& row = gpu_.rows[index];
      const NodeId group = GroupNode(profile_.samples[index].labels);
      if (row.site == SiteId{}) {
        Count(gpu_.is_kernel_time ? TimedKernelNode(group, row.callers) : StackNode(group, row.callers),
              value, not_issued);
        continue;
      }
      const NodeId launch = StackNode(group, row.callers);
      if (!split) {
        Count(StallNode(launch, row.site, row), value, not_issued);
        continue;
      }
      for (const Cell& part : split->Take({row.site, row.reason, value, not_issued})) {
        Count(StallNode(launch, part.site, row), part.total, part.not_issued);
      }
    }
  }

 private:
  void Count(NodeId node, int64_t value, int64_t not_issued) {
    const double size = std::abs(static_cast<double>(value));
    tree_.contents[node].self.Add(base_scale_ ? Weights{.base = value, .magnitude = size * *base_scale_}
                                              : Weights{value, not_issued, 0, size});
  }

  NodeId Child(NodeId parent, FrameId frame, bool inlined = false) {
    const Node node{parent, frame};
    const auto id = static_cast<NodeId>(tree_.index_.FindOrInsert(
        absl::HashOf(node.key()), tree_.nodes.size(),
        [&](uint32_t other) { return tree_.nodes[static_cast<NodeId>(other)].key() == node.key(); }));
    if (id == tree_.nodes.next_id()) {
      constexpr size_t kBytesPerNode = 160;  // Here, and while the nodes to show are picked.
      MemoryMeter::Announce(kBytesPerNode);
      tree_.nodes.push_back(node);
      tree_.contents.emplace_back();
      tree_.always_inlined.push_back(inlined);
    } else if (!inlined) {
      tree_.always_inlined[id] = false;
    }
    return id;
  }

  FrameId Intern(Frame frame) {
    if (base_scale_) frame.annotation = {};
    if (tree_.options_.detail != TreeOptions::Detail::kPcs) frame.pc = Frame::kNoPc, frame.identity = 0;
    if (tree_.options_.detail == TreeOptions::Detail::kNames)
      frame = {.name = frame.name, .kind = FrameKind::kFunction};
    return tree_.frames.Intern(frame);
  }

  StringId Name(std::string_view text) { return tree_.strings.Intern(text); }

  StringId Copy(StringId id) {
    if (id != StringId{} && strings_[id] == StringId{}) strings_[id] = Name(gpu_.Text(id));
    return strings_[id];
  }

  StringId FunctionName(FunctionId id) {
    if (function_names_[id] == StringId{}) function_names_[id] = Name(profile_.DisplayName(id));
    return function_names_[id];
  }

  StringId FileOf(const Line& line) { return Copy(profile_.functions[line.function].file); }
  StringId BinaryOf(const Location& location) { return Copy(profile_.mappings[location.mapping].file); }

  NodeId GroupNode(LabelSetId labels) {
    if (tree_.options_.group_by.empty()) return {};
    NodeId& node = groups_[labels];
    if (node != NodeId{}) return node;
    for (const std::string& key : tree_.options_.group_by) {
      const std::string value = LabelText(profile_, labels, key);
      const StringId name = Name(fmt::format("{}={}", key, value.empty() ? "(none)" : value));
      node = Child(node, Intern({.name = name, .kind = FrameKind::kFunction}));
    }
    return node;
  }

  NodeId LocationNode(NodeId node, LocationId id) {
    const Location& location = profile_.locations[id];
    if (location.lines.empty()) {
      FrameId& bare = bare_frames_[location.mapping];
      if (bare == FrameId{}) {
        bare = Intern({.name = Name(profile_.DisplayName(id)),
                       .kind = FrameKind::kFunction,
                       .binary = BinaryOf(location)});
      }
      return Child(node, bare);
    }
    for (size_t depth = location.lines.size(); depth-- > 0;) {
      const Line& line = location.lines[depth];
      FrameId& function = function_frames_[line.function];
      if (function == FrameId{}) {
        function = Intern({.name = FunctionName(line.function),
                           .file = FileOf(line),
                           .kind = FrameKind::kFunction,
                           .binary = BinaryOf(location)});
      }
      node = Child(node, function, depth + 1 < location.lines.size());
    }
    return node;
  }

  NodeId& KnownStack(NodeId group, StackId stack) {
    return group == NodeId{} ? stack_nodes_[stack] : grouped_stack_nodes_[{group, stack}];
  }

  NodeId StackNode(NodeId group, StackId stack) {
    unknown_stacks_.clear();
    for (; stack != StackId{} && KnownStack(group, stack) == NodeId{};
         stack = profile_.stacks[stack].callers) {
      unknown_stacks_.push_back(stack);
    }
    NodeId node = stack == StackId{} ? group : KnownStack(group, stack);
    for (auto id = unknown_stacks_.rbegin(); id != unknown_stacks_.rend(); ++id) {
      KnownStack(group, *id) = node = LocationNode(node, profile_.stacks[*id].leaf);
    }
    return node;
  }

  NodeId TimedKernelNode(NodeId group, StackId stack) {
    const auto [callers, leaf] = profile_.stacks[stack];
    const auto& lines = profile_.locations[leaf].lines;
    if (lines.empty()) return StackNode(group, stack);
    return Child(StackNode(group, callers),
                 Intern({.name = FunctionName(lines.back().function), .kind = FrameKind::kKernel}));
  }

  FrameId KernelFrame(KernelId id, StringId binary) {
    if (kernel_frames_[id] != FrameId{}) return kernel_frames_[id];
    const Kernel& kernel = gpu_.kernels[id];
    const StringId identity = Name(fmt::format("{} {} {}", kernel.symbol, kernel.build_id,
                                               kernel.gpu != nullptr ? kernel.gpu->name : ""));
    return kernel_frames_[id] = Intern({.name = Name(kernel.name),
                                        .kind = FrameKind::kKernel,
                                        .binary = binary,
                                        .identity = Index(identity)});
  }

  // The frames from the kernel down to the instruction.
  std::span<const FrameId> FramesOf(SiteId id) {
    auto& [first, count] = site_ranges_[id];
    if (count != 0) return std::span(site_frames_).subspan(first, count);
    const Site& site = gpu_.sites[id];
    const Location& location = profile_.locations[site.location];
    const StringId binary = BinaryOf(location);
    const FrameId kernel = KernelFrame(site.kernel, binary);
    first = site_frames_.size();
    site_frames_.push_back(kernel);
    for (size_t depth = location.lines.size() - 1; depth-- > 0;) {
      const Line& call = location.lines[depth + 1];
      site_frames_.push_back(Intern({.name = FunctionName(location.lines[depth].function),
                                     .file = FileOf(call),
                                     .line = static_cast<uint32_t>(call.line),
                                     .kind = FrameKind::kInlined,
                                     .binary = binary}));
    }
    site_frames_.push_back(Intern({.pc = site.pc.value_or(Frame::kNoPc),
                                   .name = site.label == StringId{} ? Name(kUnknownOpcode) : Copy(site.label),
                                   .file = FileOf(location.lines[0]),
                                   .line = static_cast<uint32_t>(location.lines[0].line),
                                   .kind = FrameKind::kInstruction,
                                   .annotation = site.annotation,
                                   .binary = binary,
                                   .identity = Index(kernel)}));
    count = site_frames_.size() - first;
    return std::span(site_frames_).subspan(first);
  }

  NodeId StallNode(NodeId launch, SiteId site, const Row& row) {
    if (launch != last_launch_ || site != last_site_) {
      last_instruction_ = last_launch_ = launch;
      last_site_ = site;
      for (const FrameId frame : FramesOf(site)) last_instruction_ = Child(last_instruction_, frame);
    }
    if (row.reason == ReasonId{}) return last_instruction_;
    const NodeId node = Child(last_instruction_, stall_frames_[row.reason]);
    if (!base_scale_) {
      tree_.contents[node].stalled_at = row.site;
      tree_.contents[node].reason = row.reason;
    }
    return node;
  }

  CallTree& tree_;
  const GpuProfile& gpu_;
  const Profile& profile_;
  const std::optional<double> base_scale_;
  IdVector<StringId, StringId> strings_;
  IdVector<FunctionId, StringId> function_names_;
  IdVector<FunctionId, FrameId> function_frames_;
  IdVector<MappingId, FrameId> bare_frames_;
  IdVector<KernelId, FrameId> kernel_frames_;
  IdVector<ReasonId, FrameId> stall_frames_;
  IdVector<SiteId, std::pair<uint32_t, uint32_t>> site_ranges_;  // First and count, in site_frames_.
  std::vector<FrameId> site_frames_;
  IdVector<LabelSetId, NodeId> groups_;
  IdVector<StackId, NodeId> stack_nodes_;
  absl::flat_hash_map<std::pair<NodeId, StackId>, NodeId> grouped_stack_nodes_;
  std::vector<StackId> unknown_stacks_;
  NodeId last_launch_{}, last_instruction_{};
  SiteId last_site_{};
};

void CallTree::Add(const GpuProfile& gpu) { Builder(*this, gpu, std::nullopt).Run(); }

void CallTree::AddBase(const GpuProfile& gpu, double scale) { Builder(*this, gpu, scale).Run(); }

}  // namespace gpusym
