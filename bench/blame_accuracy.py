#!/usr/bin/env python3
"""Decodes and blames the real kernels under $GPUSYM_REAL_CUBINS, with their opcode labels removed.

Each kernel is a folder with profile.pb.gz and kernel.cubin. The peer is no blame at all: the share of
long_scoreboard that was sampled on a memory instruction. Exits with 1 if a kernel misses a target, and with
77 without the data.
"""

import argparse
import gzip
import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

MEMORY_OPCODE = re.compile(r"(LD|ST)[GL]?|LDGSTS|ATOMG?|REDG?|TEX|TLD4?|SU(LD|ST)|UTMA(LDG|STG)|UBLKCP")
MOVED_STALLS = ("long_scoreboard", "short_scoreboard", "wait", "barrier", "membar", "drain")
LEAST_NAMED, LEAST_ON_MEMORY = 0.999, 0.9


def instructions(gpusym: str, profile: bytes, *flags: str | Path) -> dict[str, Any]:
    command = [gpusym, "report", "-", "--format", "json", *flags]
    report = json.loads(subprocess.run(command, input=profile, capture_output=True, check=True).stdout)
    return {instruction["pc"]: instruction for instruction in report["kernels"][0]["instructions"]}


def measure(gpusym: str, folder: Path) -> Counter[str]:
    profile = gzip.decompress((folder / "profile.pb.gz").read_bytes())
    labelled = instructions(gpusym, profile)
    unlabelled = profile.replace(b"cuda_sass_instruction", b"a_label_nobody_reads_")
    if any(i.get("opcode") for i in instructions(gpusym, unlabelled).values()):
        sys.exit(f"{folder.name}: the opcode labels were not removed")
    decoded = instructions(gpusym, unlabelled, "--binary", folder / "kernel.cubin")

    def is_memory(pc: str) -> bool:
        return MEMORY_OPCODE.fullmatch(decoded[pc].get("opcode", "")) is not None

    counts: Counter[str] = Counter()
    for pc, instruction in decoded.items():
        samples, opcode = int(instruction.get("total", 0)), instruction.get("opcode")
        stalls = {reason: int(count) for reason, count in instruction.get("stalls", {}).items()}
        counts.update(stalls, samples=samples, named=samples * bool(opcode))
        if label := labelled.get(pc, {}).get("opcode"):
            counts.update(labelled=samples, agreeing=samples * (opcode == label))
        counts["sampled on memory"] += stalls.get("long_scoreboard", 0) * is_memory(pc)
        for edge in instruction.get("waitsFor", []):
            counts[f"moved {edge['reason']}"] += int(edge["samples"])
            if edge["reason"] == "long_scoreboard" and is_memory(edge.get("pc", "0")):
                counts["moved to memory"] += int(edge["samples"])
    return counts


def print_row(name: str, counts: Counter[str]) -> None:
    ratios = [("named", "samples"), ("agreeing", "labelled")]
    ratios += [("moved to memory", "long_scoreboard"), ("sampled on memory", "long_scoreboard")]
    cells = (f"{counts[part] / counts[whole]:.2%}" if counts[whole] else "-" for part, whole in ratios)
    print(f"{name:28}" + "".join(f"{cell:>13}" for cell in cells))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gpusym", default="build/gpusym")
    gpusym = parser.parse_args().gpusym
    cubins = os.environ.get("GPUSYM_REAL_CUBINS")
    folders = sorted(path.parent for path in Path(cubins).glob("*/kernel.cubin")) if cubins else []
    if not folders:
        print("skipped: needs $GPUSYM_REAL_CUBINS")
        return 77
    print(f"{'':28}{'samples':^26}{'long_scoreboard on memory':>26}")
    print(f"{'kernel':28}{'with opcode':>13}{'as labelled':>13}{'with blame':>13}{'without':>13}")
    total: Counter[str] = Counter()
    missed = False
    for folder in folders:
        counts = measure(gpusym, folder)
        print_row(folder.name, counts)
        total += counts
        missed |= counts["named"] < LEAST_NAMED * counts["samples"]
        missed |= counts["moved to memory"] < LEAST_ON_MEMORY * counts["long_scoreboard"]
    print_row("all", total)
    print("moved:", ", ".join(f"{r} {total[f'moved {r}'] / total[r]:.2%}" for r in MOVED_STALLS if total[r]))
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
