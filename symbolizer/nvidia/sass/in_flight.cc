#include "symbolizer/nvidia/sass/in_flight.h"

#include <algorithm>
#include <queue>
#include <tuple>

namespace gpusym::nvidia {

InFlight::InFlight(const ControlFlow& flow, std::span<const uint32_t> issue_cycles, std::vector<Event> events)
    : flow_(flow),
      issue_cycles_(issue_cycles),
      events_(std::move(events)),
      first_arrival_(flow.blocks.size(), kEndOfList),
      arrival_count_(flow.blocks.size()) {
  if (std::ranges::any_of(events_, &Event::starts)) Propagate();
}

bool InFlight::CollectInBlock(uint32_t block, uint32_t end, std::vector<Operation>& operations) const {
  auto event = std::make_reverse_iterator(std::ranges::lower_bound(events_, end, {}, &Event::instruction));
  for (; event != events_.rend() && event->instruction >= flow_.blocks[block].first; ++event) {
    if (event->starts) {
      operations.push_back({event->instruction, issue_cycles_[end] - issue_cycles_[event->instruction]});
    }
    if (event->ends || operations.size() == kMostKept) return false;
  }
  return true;
}

bool InFlight::Accepts(uint32_t block, uint32_t instruction) const {
  if (arrival_count_[block] == kMostKept) return false;
  for (uint32_t at = first_arrival_[block]; at != kEndOfList; at = arrivals_[at].next) {
    if (arrivals_[at].operation.instruction == instruction) return false;
  }
  return true;
}

// Dijkstra's search from all operations at once, in which a block takes the first few that reach it.
void InFlight::Propagate() {
  using Step = std::tuple<uint32_t, uint32_t, uint32_t>;  // Age, instruction, and the block that it leaves.
  std::priority_queue<Step, std::vector<Step>, std::greater<>> steps;
  std::vector<bool> lets_through(flow_.blocks.size());
  std::vector<Operation> started;
  for (uint32_t block = 0; block < flow_.blocks.size(); ++block) {
    started.clear();
    lets_through[block] = CollectInBlock(block, flow_.blocks[block].end, started);
    for (const Operation& operation : started) steps.emplace(operation.age, operation.instruction, block);
  }
  while (!steps.empty()) {
    const auto [age, instruction, from] = steps.top();
    steps.pop();
    for (const uint32_t block : flow_.blocks[from].successors) {
      if (!Accepts(block, instruction)) continue;
      arrivals_.push_back({{instruction, age}, first_arrival_[block]});
      first_arrival_[block] = arrivals_.size() - 1;
      ++arrival_count_[block];
      if (!lets_through[block]) continue;
      const uint32_t length =
          issue_cycles_[flow_.blocks[block].end] - issue_cycles_[flow_.blocks[block].first];
      steps.emplace(age + length, instruction, block);
    }
  }
}

std::vector<InFlight::Operation> InFlight::Before(uint32_t instruction) const {
  std::vector<Operation> operations;
  const uint32_t block = flow_.block_of[instruction];
  if (!CollectInBlock(block, instruction, operations)) return operations;
  const size_t from_this_block = operations.size();
  const uint32_t first = flow_.blocks[block].first;
  for (uint32_t at = first_arrival_[block]; at != kEndOfList; at = arrivals_[at].next) {
    const Operation& arrived = arrivals_[at].operation;
    const bool already_listed = arrived.instruction >= first && arrived.instruction < instruction;
    if (already_listed) continue;
    operations.push_back(
        {arrived.instruction, arrived.age + issue_cycles_[instruction] - issue_cycles_[first]});
  }
  std::reverse(operations.begin() + from_this_block, operations.end());
  operations.resize(std::min(operations.size(), kMostKept));
  return operations;
}

}  // namespace gpusym::nvidia
