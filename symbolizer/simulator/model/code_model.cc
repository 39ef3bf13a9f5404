#include "symbolizer/simulator/model/code_model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gpusym::sim {
namespace {

// Usual miss rates. Narrow loads in a loop mostly find data that a neighbour or an earlier trip brought in.
// Wide ones stream tiles, which other blocks share through L2. Outside loops, data is seen for the first
// time.
constexpr float kLoopL1Misses = 0.4F;
constexpr float kLoopL2Misses = 0.25F;
constexpr float kTileL2Misses = 0.25F;
constexpr float kLocalL1Misses = 0.25F;
constexpr uint32_t kWideBytes = 16;
// A guard on a store is a bounds check, which nearly all lanes pass, or picks one lane.
constexpr float kGuardedStoreLanes = 0.5F;
constexpr float kBulkCopyBytes = 8192;
constexpr double kLatencySpread = 0.5;
constexpr uint32_t kBlockWarpsPerScheduler = 4;  // At most: a block of 512 threads.

Op ScheduledOp(const Mnemonic& mnemonic, const IssueControl& control, uint32_t position) {
  const auto token = [](uint8_t scoreboard) {
    return scoreboard < kScoreboards ? Token{scoreboard} : kNoToken;
  };
  Op op = mnemonic.op;
  op.position = position;
  op.stall_cycles = control.stall_cycles;
  op.yields = control.yields;
  for (Token scoreboard = 0; scoreboard < kScoreboards; ++scoreboard) {
    if ((control.wait_mask >> scoreboard & 1) != 0) op.WaitFor(scoreboard);
  }
  // Stall counts cover a fixed-latency result. Its scoreboard is there for chips on which the unit is queued.
  if (op.is_queued() || op.action == Action::kCommit) {
    op.result = token(control.write_scoreboard);
    op.sources_read = token(control.read_scoreboard);
  }
  op.counted = token(control.counted_scoreboard);
  op.count = control.count;
  return op;
}

uint32_t HotSize(std::vector<double> shares) {
  std::ranges::sort(shares, std::greater());
  uint32_t size = 0;
  for (double sum = 0; size < shares.size() && sum < 0.9; ++size) sum += shares[size];
  return size;
}

}  // namespace

bool HasIssueControl(const KernelCode& code) {
  return std::ranges::any_of(code.instructions(), [](const Instruction& i) { return i.control.has_value(); });
}

CodeModel::CodeModel(const KernelCode& code, const Frequencies& frequencies, const Gpu& gpu,
                     MnemonicTable& mnemonics)
    : machine_(MachineOf(gpu)) {
  const std::span<const Instruction> instructions = code.instructions();
  const std::vector<ControlFlow::Loop>& loops = code.flow().loops;
  std::vector<bool> reads_constants;
  auto loop = loops.begin();
  uint32_t loops_end = 0;
  for (const BlockFrequency& block : frequencies) {
    for (uint32_t i = block.first; i < block.end && block.frequency > 0; ++i) {
      for (; loop != loops.end() && loop->first <= i; ++loop) loops_end = std::max(loops_end, loop->end);
      const Instruction& instruction = instructions[i];
      const std::string& text = instruction.text.empty() ? instruction.opcode : instruction.text;
      const Mnemonic mnemonic = mnemonics.Find(text);
      program_.ops.push_back(ScheduledOp(mnemonic, instruction.control.value_or(IssueControl()), i));
      program_.sources.push_back({instruction.pc, text});
      accesses_.push_back(UsualAccess(mnemonic, instruction.conditional, i < loops_end));
      shares_.push_back(block.frequency);
      // A kernel begins by reading its stack pointer from constant memory.
      reads_constants.push_back(mnemonic.reads_constants || i == 0);
    }
  }
  const auto op_at = [&](uint32_t position) -> uint32_t {
    return std::ranges::lower_bound(program_.ops, position, {}, &Op::position) - program_.ops.begin();
  };
  for (const ControlFlow::Loop& each : loops) {
    const OpRange range = {op_at(each.first), op_at(each.end)};
    if (range.end > range.first) program_.loops.push_back(range);
  }
  program_.units = mnemonics.units();
  program_.memory = mnemonics.memory();
  MarkColdMisses(program_, reads_constants);

  const double total = std::accumulate(shares_.begin(), shares_.end(), 0.0);
  for (double& share : shares_) share /= total;
  hot_size_ = HotSize(shares_);
  has_barrier_ = program_.HasBarrier();
  graph_ = WalkGraph(frequencies, program_);
}

CodeModel::Access CodeModel::UsualAccess(const Mnemonic& mnemonic, bool guarded, bool in_loop) {
  const Action action = mnemonic.op.action;
  Access access = {.bytes = static_cast<float>(mnemonic.bytes * kLanes),
                   .l1_misses = 1,
                   .l2_misses = 1,
                   .is_shared = mnemonic.is_shared,
                   .is_local = mnemonic.is_local,
                   .skips_l1 = mnemonic.skips_l1};
  if (mnemonic.is_local) {
    access.l1_misses = kLocalL1Misses;
    access.l2_misses = kLoopL2Misses;
  } else if (action == Action::kStore || action == Action::kAtomic) {
    if (guarded) access.bytes *= kGuardedStoreLanes;
    if (action == Action::kAtomic) access.l2_misses = kLoopL2Misses;
  } else if (action == Action::kBulkCopy || action == Action::kAsyncCopy || mnemonic.bytes >= kWideBytes) {
    if (action == Action::kBulkCopy) access.bytes = kBulkCopyBytes;
    if (in_loop || action != Action::kLoad) access.l2_misses = kTileL2Misses;
  } else if (in_loop) {
    access.l1_misses = kLoopL1Misses;
    access.l2_misses = kLoopL2Misses;
  }
  return access;
}

Step CodeModel::StepOf(uint32_t index, const MemoryGuess& guess) const {
  const Op& op = program_.ops[index];
  const Access& access = accesses_[index];
  if (!op.uses_load_store_unit()) return {.op = index};
  const double passes = std::max(1.0F, access.bytes / kLineBytes);
  if (!op.reaches_global_memory()) {
    return {.op = index,
            .passes = static_cast<float>(passes * (access.is_shared ? guess.bank_conflicts : 1)),
            .latency = static_cast<float>(op.latency)};
  }
  const bool is_store = op.action == Action::kStore;
  const double misses = is_store && !access.is_local ? 1 : guess.misses;
  const double l1_misses = access.skips_l1 ? 1 : std::min(1.0, access.l1_misses * misses);
  const double l2_misses = std::min(1.0, access.l2_misses * misses);
  const double scatter = access.is_local || op.action == Action::kBulkCopy ? 1 : guess.scatter;
  // At worst, each lane has a line and a sector to itself.
  const double sectors = std::min<double>(access.bytes / kSectorBytes * scatter,
                                          std::max<double>(kLanes, access.bytes / kSectorBytes));
  const MemoryLatencies& memory = program_.memory;
  // L2 acknowledges a store whether or not it holds the line.
  const double beyond_l1 = is_store ? memory.l2 : std::lerp(memory.l2, memory.dram, l2_misses);
  return {.op = index,
          .passes = static_cast<float>(std::min(passes * scatter, std::max<double>(kLanes, passes))),
          .l2_sectors = static_cast<float>(sectors * l1_misses),
          .dram_sectors = static_cast<float>(sectors * l1_misses * l2_misses),
          .latency = static_cast<float>(std::lerp(memory.l1, beyond_l1, l1_misses))};
}

HitRates CodeModel::HitRatesOf(const MemoryGuess& guess) const {
  double requested = 0;
  double from_l2 = 0;
  double from_dram = 0;
  for (uint32_t op = 0; op < shares_.size(); ++op) {
    if (!program_.ops[op].reaches_global_memory() || program_.ops[op].action == Action::kStore) continue;
    const Step step = StepOf(op, {.misses = guess.misses});
    requested += shares_[op] * accesses_[op].bytes / kSectorBytes;
    from_l2 += shares_[op] * step.l2_sectors;
    from_dram += shares_[op] * step.dram_sectors;
  }
  return {requested > 0 ? std::max(0.0, 1 - from_l2 / requested) : 0,
          from_l2 > 0 ? 1 - from_dram / from_l2 : 0};
}

SmOptions CodeModel::Layout(const CodeRun& run) const {
  SmOptions options;
  // Schedulers are alike, so one stands for all. Only barriers make the others worth their cost.
  const bool affordable = run.budget >= uint64_t{3} * kSchedulers * run.warps * hot_size_;
  options.schedulers = has_barrier_ && affordable ? kSchedulers : 1;
  const uint32_t blocks =
      has_barrier_ ? (run.warps + kBlockWarpsPerScheduler - 1) / kBlockWarpsPerScheduler : run.warps;
  for (uint32_t block = 0; block < blocks; ++block) {
    options.places.push_back((run.warps + block) / blocks * options.schedulers);
  }
  options.limit = run.budget;
  options.warm_up = run.budget / 5;
  options.cold_start = run.single_wave ? ColdStart::kEveryBlock : ColdStart::kNever;
  options.latency_spread = kLatencySpread;
  return options;
}

// Basic blocks spread evenly over the executions that are not yet timed, whose share is put in `missed`.
std::vector<uint32_t> CodeModel::Starts(size_t places, std::span<const Tally> timed, double& missed) const {
  std::vector<double> running_total;
  missed = 0;
  for (const WalkBlock& block : graph_.blocks()) {
    for (uint32_t op = block.ops.first; op < block.ops.end; ++op) {
      if (timed[op].executions() == 0) missed += shares_[op];
    }
    running_total.push_back(missed);
  }
  std::vector<uint32_t> starts;
  for (size_t place = 0; place < places; ++place) {
    const double point = missed * (static_cast<double>(place) + 0.5) / static_cast<double>(places);
    starts.push_back(std::ranges::lower_bound(running_total, point) - running_total.begin());
  }
  return starts;
}

Outcome CodeModel::Run(const CodeRun& run) const {
  constexpr int kMaxRuns = 4;
  constexpr double kTolerableMissed = 0.05;
  std::vector<Step> steps(shares_.size());
  for (uint32_t op = 0; op < steps.size(); ++op) steps[op] = StepOf(op, run.memory);

  SmOptions options = Layout(run);
  std::vector<Tally> timed(steps.size());
  SmRun all;
  // A kernel with several long phases is sampled in each: a further run starts in the code not yet seen.
  for (int attempt = 0; attempt < kMaxRuns; ++attempt) {
    double missed = 0;
    const std::vector<uint32_t> starts = Starts(options.places.size(), timed, missed);
    if (missed < kTolerableMissed) break;
    Walk walk(graph_, steps, options.places, starts);
    all += RunSm(program_, machine_, options, walk, timed);
    options.limit = run.budget / (kMaxRuns - 1);
    options.warm_up = options.limit / 10;
  }

  // Code that no run reached is taken to behave like the rest.
  std::vector<double> executions(steps.size());
  for (size_t op = 0; op < steps.size(); ++op) executions[op] = timed[op].executions() > 0 ? shares_[op] : 0;
  const double scale =
      static_cast<double>(all.instructions) / std::accumulate(executions.begin(), executions.end(), 0.0);
  for (double& count : executions) count *= scale;
  Outcome outcome = Reweighted(std::move(timed), executions, all);
  outcome.schedulers = kSchedulers;
  return outcome;
}

}  // namespace gpusym::sim
