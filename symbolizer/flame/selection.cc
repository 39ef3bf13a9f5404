#include "symbolizer/flame/selection.h"

#include <algorithm>
#include <numeric>
#include <queue>

#include "symbolizer/base/text.h"

namespace gpusym {
namespace {

// A node that may be shown. Only the view that made it reads `first` and `end`.
struct Candidate {
  FrameId frame{};
  Weights weights;
  int64_t self = 0;
  NodeId example{};
  bool has_children = false;
  uint32_t first = 0, end = 0;
};

class CallersFirst {
 public:
  explicit CallersFirst(const CallTree& tree) : tree_(tree), starts_(tree.nodes.size() + 2) {
    const size_t size = tree.nodes.size();
    for (NodeId id{1}; id < tree.nodes.next_id(); id = Next(id)) ++starts_[Index(tree.nodes[id].parent) + 2];
    // Most nodes are leaves, whose total is their own, so only the others get a slot for it.
    slots_.resize(size);
    totals_.reserve(size);
    for (NodeId id{}; id < slots_.next_id(); id = Next(id)) {
      if (starts_[Index(id) + 2] == 0) continue;
      totals_.push_back(tree.contents[id].self);
      slots_[id] = totals_.size();
    }
    for (size_t node = size - 1; node > 0; --node) {
      const auto id = static_cast<NodeId>(node);
      totals_[slots_[tree.nodes[id].parent] - 1].Add(TotalOf(id));
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    children_.resize(size);
    for (NodeId id{1}; id < tree.nodes.next_id(); id = Next(id))
      children_[starts_[Index(tree.nodes[id].parent) + 1]++] = id;
  }

  Candidate Root() const { return Of({}); }

  void Expand(const Candidate& parent, std::vector<Candidate>& out) const {
    out.reserve(parent.end - parent.first);
    for (uint32_t i = parent.first; i < parent.end; ++i) out.push_back(Of(children_[i]));
  }

 private:
  const Weights& TotalOf(NodeId id) const {
    return slots_[id] == 0 ? tree_.contents[id].self : totals_[slots_[id] - 1];
  }

  Candidate Of(NodeId id) const {
    return {tree_.nodes[id].frame, TotalOf(id),        tree_.contents[id].self.total, id,
            slots_[id] != 0,       starts_[Index(id)], starts_[Index(id) + 1]};
  }

  const CallTree& tree_;
  std::vector<uint32_t> starts_;
  std::vector<NodeId> children_;
  IdVector<NodeId, uint32_t> slots_;
  std::vector<Weights> totals_;
};

// The inverted tree can be a stack's depth times larger, so it is only made where it is shown: a node is
// the range of walks, each from a sampled node towards the root, that have passed the same frames.
class LeavesFirst {
 public:
  explicit LeavesFirst(const CallTree& tree) : tree_(tree) {
    for (NodeId id{}; id < tree.nodes.next_id(); id = Next(id)) {
      const Weights& self = tree.contents[id].self;
      if (self.magnitude != 0 || self.not_issued != 0) walks_.push_back({tree.nodes[id].frame, id, id});
    }
    root_ = Sum({}, 0, walks_.size());
  }

  Candidate Root() const { return root_; }

  void Expand(const Candidate& parent, std::vector<Candidate>& out) {
    const std::span<Walk> walks = std::span(walks_).subspan(parent.first, parent.end - parent.first);
    if (!std::ranges::is_sorted(walks, {}, &Walk::frame)) std::ranges::sort(walks, {}, &Walk::frame);
    for (uint32_t first = parent.first, end = first; first < parent.end; first = end) {
      const FrameId frame = walks_[first].frame;
      while (end < parent.end && walks_[end].frame == frame) ++end;
      if (frame != FrameId{}) out.push_back(Sum(frame, first, end));
    }
  }

 private:
  struct Walk {
    FrameId frame;  // Of `at`.
    NodeId at;
    NodeId sampled;
  };

  // Adds up a range, and steps its walks past `frame`.
  Candidate Sum(FrameId frame, uint32_t first, uint32_t end) {
    Candidate node{.frame = frame, .first = first, .end = end};
    double heaviest = -1;
    for (uint32_t i = first; i < end; ++i) {
      Walk& walk = walks_[i];
      const Weights& weights = tree_.contents[walk.sampled].self;
      node.weights.Add(weights);
      if (frame != FrameId{}) {
        if (weights.magnitude > heaviest) heaviest = weights.magnitude, node.example = walk.at;
        walk.at = tree_.nodes[walk.at].parent;
        walk.frame = tree_.nodes[walk.at].frame;
      }
      if (walk.at == NodeId{}) node.self += weights.total;
      node.has_children |= walk.at != NodeId{};
    }
    return node;
  }

  const CallTree& tree_;
  std::vector<Walk> walks_;
  Candidate root_;
};

// The page abbreviates a long key to "." and its 32-bit FNV-1a hash, so that a deep path fits in a URL.
bool HasZoomKey(const CallTree& tree, FrameId id, std::string_view wanted) {
  const Frame& frame = tree.frames[id];
  std::string key = ValidUtf8(tree.strings[frame.name]);
  if (frame.pc != Frame::kNoPc) key += fmt::format("@{}", frame.pc);
  if (key == wanted) return true;
  uint32_t hash = 0x811c9dc5;
  for (const char byte : key) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x01000193;
  return wanted == fmt::format(".{:08x}", hash);
}

template <typename View>
class Selector {
 public:
  Selector(const CallTree& tree, const v1::Options& options) : tree_(tree), options_(options), view_(tree) {}

  std::vector<ShownNode> Run(size_t max_nodes) {
    // Even with no budget: inverting multiplies the nodes by the stacks' depth.
    const size_t most_nodes = std::max<size_t>(4'000'000, 2 * tree_.nodes.size());
    const Candidate root = view_.Root();
    if (max_nodes == 1) return {{.weights = root.weights, .self = root.weights.total}};
    size_t used = root.has_children ? 2 : 1;  // Each node with unshown children will need an "other".
    Show(root, 0, 0);
    while (!queue_.empty()) {
      const uint32_t parent = queue_.top().second;
      queue_.pop();
      Family& family = families_[parent];
      const Candidate next = family.waiting.back();
      used += (next.has_children ? 2 : 1) - (family.unshown == 1 ? 1 : 0);
      if (max_nodes != 0 && used > max_nodes) break;
      if (used > most_nodes) {
        Fail(ErrorKind::kTooLarge,
             "the inverted graph has more than {} nodes; set a lower budget (--max-nodes)", most_nodes);
      }
      family.waiting.pop_back();
      --family.unshown;
      family.rest.Add(next.weights, -1);
      Offer(parent);
      Show(next, parent, family.depth + 1);
    }
    for (uint32_t parent = 0; parent < families_.size(); ++parent) {
      const Family& family = families_[parent];
      if (family.unshown > 0)
        shown_.push_back({.parent = parent, .weights = family.rest, .self = family.rest.total});
    }
    return std::move(shown_);
  }

 private:
  struct Family {
    std::vector<Candidate> waiting;  // Lightest first.
    Weights rest;
    uint32_t unshown = 0;
    uint32_t depth = 0;
  };

  void Show(const Candidate& node, uint32_t parent, uint32_t depth) {
    shown_.push_back({parent, node.frame, node.weights, node.self, node.example});
    Family& family = families_.emplace_back();
    family.depth = depth;
    if (!node.has_children) return;
    view_.Expand(node, family.waiting);
    family.unshown = family.waiting.size();
    for (const Candidate& child : family.waiting) family.rest.Add(child.weights);
    if (depth < static_cast<uint32_t>(options_.zoom_size())) {
      std::erase_if(family.waiting, [&](const Candidate& child) {
        return !HasZoomKey(tree_, child.frame, options_.zoom(depth));
      });
    }
    // Ties go by content, never by id, so that the order of the samples does not matter.
    std::sort(family.waiting.begin(), family.waiting.end(), [&](const Candidate& a, const Candidate& b) {
      if (a.weights.magnitude != b.weights.magnitude) return a.weights.magnitude < b.weights.magnitude;
      return Order(b) < Order(a);
    });
    Offer(families_.size() - 1);
  }

  auto Order(const Candidate& node) const {
    const Frame& frame = tree_.frames[node.frame];
    return std::tuple(tree_.strings[frame.name], frame.pc, tree_.strings[frame.file], frame.line, frame.kind);
  }

  void Offer(uint32_t parent) {
    std::vector<Candidate>& waiting = families_[parent].waiting;
    if (waiting.empty()) return waiting.shrink_to_fit();
    queue_.emplace(waiting.back().weights.magnitude, parent);
  }

  const CallTree& tree_;
  const v1::Options& options_;
  View view_;
  std::vector<ShownNode> shown_;
  std::vector<Family> families_;                            // Parallel to shown_.
  std::priority_queue<std::pair<double, uint32_t>> queue_;  // Each parent, by its heaviest waiting child.
};

}  // namespace

std::vector<ShownNode> SelectNodes(const CallTree& tree, const v1::Options& options, size_t max_nodes) {
  return options.invert() ? Selector<LeavesFirst>(tree, options).Run(max_nodes)
                          : Selector<CallersFirst>(tree, options).Run(max_nodes);
}

TreeOptions TreeOptionsFor(const v1::Options& options) {
  constexpr int kMostGroupLevels = 16;
  if (options.group_by_size() > kMostGroupLevels) {
    Fail(ErrorKind::kBadUsage, "group_by takes at most {} labels", kMostGroupLevels);
  }
  return {.detail = options.invert() ? TreeOptions::Detail::kLines : TreeOptions::Detail::kPcs,
          .moves_stalls_to_causes = options.view() == "cause",
          .group_by = {options.group_by().begin(), options.group_by().end()}};
}

}  // namespace gpusym
