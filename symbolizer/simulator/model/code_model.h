// Simulates a kernel from its binary. That gives the scheduling exactly, but neither addresses nor the size
// of a block, so both are assumed.
#pragma once

#include <span>
#include <vector>

#include "symbolizer/simulator/model/outcome.h"
#include "symbolizer/simulator/model/walk.h"

namespace gpusym::sim {

// Factors on the usual behaviour of each kind of access. These are what fitting changes.
struct MemoryGuess {
  double misses = 1;          // On the miss rates of loads, in L1 and in L2.
  double scatter = 1;         // On the passes and sectors of a coalesced global access.
  double bank_conflicts = 1;  // On the passes of a shared-memory access.
};

struct CodeRun {
  uint32_t warps = 1;   // Per scheduler.
  uint64_t budget = 0;  // Warp instructions. Up to twice this is spent if the first run misses hot code.
  MemoryGuess memory;
  bool single_wave = false;  // Every block starts on a cold SM.
};

struct HitRates {
  double l1 = 0;
  double l2 = 0;
};

// Whether the compiler scheduled this code, which the model needs.
bool HasIssueControl(const KernelCode& code);
inline constexpr std::string_view kNoIssueControl =
    "only NVIDIA code from Volta on is modelled, as it carries stall counts and scoreboards";

class CodeModel {
 public:
  // At least one block must run.
  CodeModel(const KernelCode& code, const Frequencies& frequencies, const Gpu& gpu, MnemonicTable& mnemonics);

  const Program& program() const { return program_; }
  const Machine& machine() const { return machine_; }
  // The number of instructions that make up nine tenths of all executions.
  uint32_t hot_size() const { return hot_size_; }

  Outcome Run(const CodeRun& run) const;
  HitRates HitRatesOf(const MemoryGuess& guess) const;

 private:
  struct Access {
    float bytes = 0;  // Of the whole warp.
    float l1_misses = 0;
    float l2_misses = 0;
    bool is_shared = false;
    bool is_local = false;
    bool skips_l1 = false;
  };
  static Access UsualAccess(const Mnemonic& mnemonic, bool guarded, bool in_loop);
  Step StepOf(uint32_t op, const MemoryGuess& guess) const;
  SmOptions Layout(const CodeRun& run) const;
  std::vector<uint32_t> Starts(size_t places, std::span<const Tally> timed, double& missed) const;

  const Machine& machine_;
  Program program_;
  std::vector<Access> accesses_;  // Parallel to the ops, as is the next.
  std::vector<double> shares_;    // Of all executions.
  WalkGraph graph_;
  uint32_t hot_size_ = 0;
  bool has_barrier_ = false;
};

}  // namespace gpusym::sim
