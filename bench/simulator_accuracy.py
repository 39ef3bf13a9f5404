#!/usr/bin/env python3
"""Scores the simulator's predictions against stalls sampled on real GPUs.

The simulator gets a kernel's cubin, its warp count and its `selected` samples, and nothing else: not the other
stalls, and not the GPU's name. The peer is a guess that each kernel behaves like the average of the others.
Prints the table of docs/simulator.md, and exits with 1 if a median misses its target.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LEAST_OVERLAP = 0.70
MOST_ERROR = 0.30
SKIPPED = 77
Shares = dict[str, float]


@dataclass
class Behaviour:
    stalls: Shares
    cycles_per_issue: float

    def overlap(self, other: "Behaviour") -> float:
        return sum(min(share, other.stalls.get(reason, 0)) for reason, share in self.stalls.items())

    def error(self, measured: "Behaviour") -> float:
        return self.cycles_per_issue / measured.cycles_per_issue - 1

    def top_stall(self) -> str:
        reason = max(self.stalls, key=lambda name: self.stalls[name])
        return f"{reason} {self.stalls[reason]:.0%}"


def measured_behaviour(truth: dict[str, Any]) -> Behaviour:
    total, reasons = truth["total_samples"], truth["reasons"]
    return Behaviour({reason: count / total for reason, count in reasons.items()}, total / reasons["selected"])


def average(others: list[Behaviour]) -> Behaviour:
    reasons = {reason for other in others for reason in other.stalls}
    stalls = {reason: statistics.mean(other.stalls.get(reason, 0) for other in others) for reason in reasons}
    return Behaviour(stalls, statistics.geometric_mean(other.cycles_per_issue for other in others))


def predict(gpusym: str, cubin: Path, profile: Path, warps: int) -> Behaviour:
    only_selected = "cuda_stall_reason=.*_stalled_selected"
    command = [gpusym, "simulate", str(cubin), "--profile", str(profile), "--label", only_selected]
    command += ["--warps", str(warps), "--format", "json"]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(result.stderr)
    (kernel,) = json.loads(result.stdout)["kernels"]
    if kernel["againstProfile"]["sampledCyclesPerIssue"] != 1:
        sys.exit(f"{profile}: samples other than `selected` reached the simulator")
    return Behaviour(kernel["stalls"], kernel["cyclesPerIssue"])


def medians(pairs: list[tuple[Behaviour, Behaviour]]) -> tuple[float, float]:
    return (
        statistics.median(guess.overlap(measured) for guess, measured in pairs),
        statistics.median(abs(guess.error(measured)) for guess, measured in pairs),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpusym", default="build/gpusym")
    parser.add_argument("--data", type=Path, default=Path(os.environ.get("GPUSYM_SHARED", "../shared"), "data/gpu"))
    parser.add_argument(
        "--cubins",
        type=Path,
        default=os.environ.get("GPUSYM_REAL_CUBINS"),
        help="holds NAME/kernel.cubin for each folder of --data (default: $GPUSYM_REAL_CUBINS)",
    )
    args = parser.parse_args()
    folders = sorted(path.parent for path in args.data.glob("*/truth.json"))
    if not folders or args.cubins is None:
        print(f"skipped: needs {args.data} and $GPUSYM_REAL_CUBINS")
        return SKIPPED

    truths = [json.loads((folder / "truth.json").read_text()) for folder in folders]
    measured = [measured_behaviour(truth) for truth in truths]
    pairs = []
    print("| Kernel | Warps | Overlap | Cycles per issue: measured | predicted | error | Top stall: measured | predicted |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | --- | --- |")
    for folder, truth, real in zip(folders, truths, measured):
        warps = max(1, round(truth["warps_per_scheduler"]))
        guess = predict(args.gpusym, args.cubins / folder.name / "kernel.cubin", folder / "profile.pb.gz", warps)
        pairs.append((guess, real))
        print(
            f"| {folder.name} | {warps} | {guess.overlap(real):.2f} | {real.cycles_per_issue:.1f} "
            f"| {guess.cycles_per_issue:.1f} | {guess.error(real):+.0%} | {real.top_stall()} | {guess.top_stall()} |"
        )

    overlap, error = medians(pairs)
    peer = medians([(average(measured[:i] + measured[i + 1 :]), real) for i, real in enumerate(measured)])
    print(f"\nsimulator:             median overlap {overlap:.2f}, median error {error:.0%}")
    print(f"average of the others: median overlap {peer[0]:.2f}, median error {peer[1]:.0%}")
    print(f"target:                median overlap {LEAST_OVERLAP:.2f}, median error {MOST_ERROR:.0%}")
    counted = [(guess, Behaviour({}, truth["cycles_per_issue"])) for (guess, _), truth in zip(pairs, truths)]
    print(f"against the hardware counters' cycles per issue instead of the samples': {medians(counted)[1]:.0%}")
    return 0 if overlap >= LEAST_OVERLAP and error <= MOST_ERROR else 1


if __name__ == "__main__":
    sys.exit(main())
