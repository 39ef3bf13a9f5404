#!/usr/bin/env python3
"""Holds `gpusym report` against the model-labelled causes of the real kernels in data/gpu.

The peer maps each kernel's largest stall reason straight to a cause. Exits with 1 if a target is missed, and
with 77 without the data. $GPUSYM_REAL_CUBINS/<kernel>/kernel.cubin adds the row with binaries.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

CAUSE_OF_REASON = {
    "long_scoreboard": "memory_latency",
    "lg_throttle": "memory_queue",
    "tex_throttle": "memory_queue",
    "short_scoreboard": "shared_memory",
    "mio_throttle": "shared_memory",
    "math_pipe_throttle": "math_pipe",
    "barrier": "barrier",
    "drain": "store_drain",
    "wait": "dependency",
    "imc_miss": "constant_cache",
    "no_instructions": "instruction_fetch",
    "not_selected": "issue_bound",
    "selected": "issue_bound",
}
# Kernels whose first finding may be unlabelled, and may be other than the main label.
ALLOWED_MISSES = {"binary": (0, 2), "labels": (1, 3), "no PCs": (2, 4)}
PROFILE_LOCATION, PROFILE_PERIOD, LOCATION_ADDRESS = 4, 12, 3


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        shift, at = shift + 7, at + 1
        if data[at - 1] < 0x80:
            return value, at


def fields(message: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Each field's number, whole encoding and payload. These profiles have varint and delimited fields only."""
    at = 0
    while at < len(message):
        tag, after_tag = read_varint(message, at)
        value, payload = read_varint(message, after_tag)
        end = payload + (value if tag & 7 == 2 else 0)
        yield tag >> 3, message[at:end], message[payload:end]
        at = end


def without_pcs(profile: bytes) -> bytes:
    """What an export from Parca leaves: no addresses and no period."""
    out = bytearray()
    for number, whole, payload in fields(gzip.decompress(profile)):
        if number == PROFILE_LOCATION:
            kept = b"".join(field for inner, field, _ in fields(payload) if inner != LOCATION_ADDRESS)
            out += bytes([whole[0], len(kept)]) + kept
        elif number != PROFILE_PERIOD:
            out += whole
    return bytes(out)


def report(gpusym: str, profile: bytes, truth: Json, *flags: str) -> Json:
    command = [gpusym, "report", "-", "--format", "json", "--gpu", f"sm_{truth['sm']}", *flags]
    done = subprocess.run(command, input=profile, capture_output=True, check=True)
    kernel: Json = json.loads(done.stdout)["kernels"][0]
    for column in ("total", "blamed"):
        if sum(int(i.get(column, 0)) for i in kernel["instructions"]) != truth["total_samples"]:
            sys.exit(f"{truth['kernel']}: the instructions' {column} does not add up to the kernel's samples")
    return kernel


def first_cause(kernel: Json) -> str:
    return str(kernel["findings"][0]["cause"]) if kernel.get("findings") else "-"


def first_causes(gpusym: str, folder: Path, truth: Json, cubins: str | None) -> dict[str, str]:
    profile = (folder / "profile.pb.gz").read_bytes()
    causes = {}
    if cubins:
        kernel = report(gpusym, profile, truth, "--binary", f"{cubins}/{folder.name}/kernel.cubin")
        if not kernel.get("hasCode"):
            sys.exit(f"{folder.name}: the cubin did not match")
        causes["binary"] = first_cause(kernel)
    causes["labels"] = first_cause(report(gpusym, profile, truth))
    causes["no PCs"] = first_cause(report(gpusym, without_pcs(profile), truth))
    causes["top stall"] = CAUSE_OF_REASON.get(max(truth["reasons"], key=truth["reasons"].get), "-")
    return causes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpusym", default="build/gpusym")
    gpusym = parser.parse_args().gpusym
    data = Path(os.environ.get("GPUSYM_SHARED", "../shared")) / "data/gpu"
    truths = {path.parent: json.loads(path.read_text()) for path in sorted(data.glob("*/truth.json"))}
    if not truths:
        print(f"skipped: needs {data}")
        return 77
    cubins = os.environ.get("GPUSYM_REAL_CUBINS")
    if not cubins:
        print("skipped the column with binaries: needs $GPUSYM_REAL_CUBINS")
    results = {folder: first_causes(gpusym, folder, truth, cubins) for folder, truth in truths.items()}
    modes = list(next(iter(results.values())))

    print(f"{'first finding':28}" + "".join(f"{mode:18}" for mode in modes) + "model-labelled")
    for folder, causes in results.items():
        row = "".join(f"{causes[mode]:18}" for mode in modes)
        print(f"{folder.name:28}{row}{', '.join(truths[folder]['causes'])}")
    print()
    failed = False
    for mode in modes:
        among = sum(results[f][mode] in truths[f]["causes"] for f in truths)
        is_main = sum(results[f][mode] == truths[f]["causes"][0] for f in truths)
        unlabelled, other = ALLOWED_MISSES.get(mode, (len(truths), len(truths)))
        missed = among < len(truths) - unlabelled or is_main < len(truths) - other
        print(f"{mode:10} among the labels in {among} of {len(truths)}, the main one in {is_main}" + "  MISSED" * missed)
        failed |= missed
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
