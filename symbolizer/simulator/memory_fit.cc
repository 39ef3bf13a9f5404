#include "symbolizer/simulator/memory_fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gpusym::sim {
namespace {

constexpr double kMostMisses = 4;  // Every load then goes to DRAM.

StallCycles PerIssue(const Outcome& outcome) {
  StallCycles cycles = outcome.total.cycles;
  for (double& each : cycles) each /= outcome.total.executions();
  return cycles;
}

double Distance(const StallCycles& a, const StallCycles& b) {
  double apart = 0;
  double net = 0;
  for (size_t stall = 0; stall < kStallCount; ++stall) {
    apart += std::abs(a[stall] - b[stall]);
    net += a[stall] - b[stall];
  }
  return apart + std::abs(net);
}

// Each factor answers for the states that it drives most directly.
MemoryGuess Adjusted(MemoryGuess guess, const StallCycles& simulated, const StallCycles& sampled,
                     double boldness) {
  // Keeps states that hardly occur from moving a factor.
  const double slack = 0.05 * std::accumulate(sampled.begin(), sampled.end(), 0.0);
  const auto step = [&](std::initializer_list<Stall> stalls) {
    double wanted = slack;
    double got = slack;
    for (const Stall stall : stalls) {
      wanted += sampled[stall];
      got += simulated[stall];
    }
    return std::pow(std::clamp(wanted / got, 0.125, 8.0), boldness);
  };
  const double slower = step({kLongScoreboard, kDrain});
  // Once every load misses, only more traffic can make it slower.
  const double more_traffic = guess.misses >= kMostMisses && slower > 1 ? slower : step({kLgThrottle});
  guess.misses = std::clamp(guess.misses * slower, 0.001, kMostMisses);
  guess.scatter = std::clamp<double>(guess.scatter * more_traffic, 1, kLanes);
  guess.bank_conflicts =
      std::clamp<double>(guess.bank_conflicts * step({kMioThrottle, kShortScoreboard}), 1, kLanes);
  return guess;
}

}  // namespace

Outcome FitMemory(const CodeModel& model, const StallCycles& sampled, const Outcome& predicted,
                  CodeRun& run) {
  Outcome best;
  double least = INFINITY;
  CodeRun trial = run;
  StallCycles latest = PerIssue(predicted);
  double previous = Distance(latest, sampled);
  double boldness = 0.9;
  for (uint32_t attempt = 0; attempt < kFitRuns; ++attempt) {
    // The last run returns to the first guess if nothing has beaten it.
    const bool gives_up = attempt + 1 == kFitRuns && least > Distance(PerIssue(predicted), sampled);
    trial.memory = gives_up ? MemoryGuess() : Adjusted(trial.memory, latest, sampled, boldness);
    Outcome outcome = model.Run(trial);
    latest = PerIssue(outcome);
    const double distance = Distance(latest, sampled);
    if (distance > previous) boldness *= 0.6;
    previous = distance;
    if (distance >= least) continue;
    least = distance;
    best = std::move(outcome);
    run = trial;
  }
  return best;
}

}  // namespace gpusym::sim
