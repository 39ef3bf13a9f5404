#include "symbolizer/amd/listing/wait_tracer.h"

#include <algorithm>
#include <deque>
#include <map>

#include "symbolizer/amd/classify.h"
#include "symbolizer/base/containers.h"

namespace gpusym::amd {
namespace {

// No counter holds more, and a wave stops issuing when one is full.
constexpr uint32_t kMostPending = 64;
// Blocks and accesses looked at for one wait, nearest first. It keeps a whole kernel's cost linear.
constexpr size_t kSearchBudget = 20'000;
// Likewise for memory: accesses that finish in any order stay pending until a wait for zero.
constexpr size_t kMostCauses = 4 * size_t{kMostPending};
// A wait is there for a value. Stores that share its counter delay it only by the way.
constexpr double kWriteWeight = 0.25;

}  // namespace

class WaitTracer::Search {
 public:
  Search(const Track& track, const ControlFlow& flow, uint32_t wait, uint32_t at_most)
      : track_(track), flow_(flow), at_most_(at_most) {
    paths_.push_back({.block = flow.block_of[wait], .end = wait});
    for (; !paths_.empty() && work_ < kSearchBudget; paths_.pop_front()) Follow(paths_.front());
  }

  std::vector<const Step*> Awaited() const {
    const bool in_order = std::ranges::all_of(pending_, [&](const auto& entry) {
      return entry.first->is_ordered && entry.first->event->order == pending_.begin()->first->event->order;
    });
    std::vector<const Step*> steps;
    for (const auto& [step, is_old_enough] : pending_) {
      if (is_old_enough || !in_order) steps.push_back(step);
    }
    return steps;
  }

 private:
  struct Path {
    uint32_t block = 0;
    uint32_t end = 0;              // Go back from before this instruction.
    uint32_t newer = 0;            // Accesses between here and the wait, counted up to at_most_.
    uint32_t room = kMostPending;  // How many older ones that keep order can still be pending.
  };

  // False once nothing older can be pending, or enough are known.
  bool Pass(const Step& step, Path& path) {
    if (step.event == nullptr) {
      if (step.at_most == 0) return false;
      path.room = std::min(path.room, step.at_most);
    } else if (path.room > 0 || !step.is_ordered) {
      if (pending_.size() == kMostCauses) return false;
      pending_[&step] |= path.newer >= at_most_;
      path.newer = std::min(path.newer + 1, at_most_);
      if (step.is_ordered) --path.room;
    }
    return path.room > 0 || track_.has_unordered;
  }

  void Follow(Path path) {
    const ControlFlow::Block& block = flow_.blocks[path.block];
    auto step = std::ranges::lower_bound(track_.steps, path.end, {}, &Step::instruction);
    while (step != track_.steps.begin()) {
      --step;
      if (step->instruction < block.first) break;
      if (++work_ > kSearchBudget || !Pass(*step, path)) return;
    }
    for (const uint32_t before : block.predecessors) {
      if (++work_ > kSearchBudget) return;
      // A path with less room finds nothing that this one did not.
      const auto [best, is_new] = most_room_.try_emplace({before, path.newer}, path.room);
      if (!is_new && best->second >= path.room) continue;
      best->second = path.room;
      paths_.push_back({before, flow_.blocks[before].end, path.newer, path.room});
    }
  }

  const Track& track_;
  const ControlFlow& flow_;
  const uint32_t at_most_;
  std::deque<Path> paths_;
  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, uint32_t> most_room_;
  std::map<const Step*, bool> pending_;  // True if on some path it is not among the newest at_most_.
  size_t work_ = 0;
};

WaitTracer::WaitTracer(std::span<const Instruction> code, const ControlFlow& flow, Isa isa)
    : code_(code), flow_(flow), isa_(isa) {
  for (uint32_t index = 0; index < code.size(); ++index) AddSteps(index);
}

WaitTracer::Track& WaitTracer::TrackOf(const Counter* counter) {
  const auto found = std::ranges::find(tracks_, counter, &Track::counter);
  return found != tracks_.end() ? *found : tracks_.emplace_back(Track{counter});
}

void WaitTracer::AddSteps(uint32_t index) {
  const InstructionText text(code_[index].text);
  for (const auto& [counter, at_most] : WaitsOf(text, isa_)) {
    TrackOf(counter).steps.push_back({.instruction = index, .at_most = at_most.value_or(0)});
  }
  if (code_[index].flow == Flow::kCall && !code_[index].target) {
    // A called function opens by waiting for everything but stores that have their own counter.
    for (const Event& event : AllEvents()) {
      if (event.CounterOn(isa_) && !event.is_write) TrackOf(event.CounterOn(isa_)).steps.push_back({index});
    }
  }
  const InstructionClass* type = Classify(text);
  if (type == nullptr) return;
  // Its LDS and memory halves finish apart, which the counters allow for only from gfx10 on.
  const bool is_early_flat = isa_ < Isa::kGfx10 && text.base.starts_with("flat_");
  const double latency = SchedulingWeight(text, *type, isa_).value_or(1);
  for (const Event* event : type->events) {
    if (event->CounterOn(isa_) == nullptr) continue;
    Track& track = TrackOf(event->CounterOn(isa_));
    const bool is_ordered = !event->order.empty() && !is_early_flat;
    const double weight = event->is_expert ? 1 : latency * (event->is_write ? kWriteWeight : 1);
    track.steps.push_back({index, event, is_ordered, 0, weight});
    track.has_unordered |= !is_ordered;
  }
}

std::vector<Producer> WaitTracer::Trace(uint32_t wait) const {
  const bool is_end = code_[wait].flow == Flow::kExit;
  const std::vector<CounterWait> waits = WaitsOf(InstructionText(code_[wait].text), isa_);
  std::map<uint32_t, double> weights;
  for (const Track& track : tracks_) {
    const auto named = std::ranges::find(waits, track.counter, &CounterWait::counter);
    if (named == waits.end() && !is_end) continue;
    for (const Step* step : Search(track, flow_, wait, is_end ? 0 : named->at_most.value_or(0)).Awaited()) {
      if (is_end && !step->event->is_write) continue;
      weights[step->instruction] = std::max(weights[step->instruction], step->weight);
    }
  }
  std::vector<Producer> producers;
  producers.reserve(weights.size());
  for (const auto& [instruction, weight] : weights) producers.push_back({instruction, weight});
  return producers;
}

size_t WaitTracer::memory_bytes() const {
  size_t bytes = 0;
  for (const Track& track : tracks_) bytes += track.steps.capacity() * sizeof(Step);
  return bytes;
}

}  // namespace gpusym::amd
