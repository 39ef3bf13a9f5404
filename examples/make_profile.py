#!/usr/bin/env python3
"""Writes profile.pb.gz: the simulator's stalls for kernels.sm_80.cubin, laid out as parca-agent would send them."""

import argparse
import gzip
import hashlib
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
CUBIN = HERE / "kernels.sm_80.cubin"
PERIOD_NS = 2**20 * 1_000_000 // 1_410_000  # The agent's default interval, at an A100's clock.


class Launch(NamedTuple):
    symbol: str
    warps: int  # Per scheduler.
    samples: int
    callers: list[str]  # Below main, outermost first.


LAUNCHES = [
    Launch("_Z16gather_potentialPK8ParticlePKiS3_Pfi", 4, 46_000, ["Simulation::step", "compute_forces"]),
    Launch("_Z10apply_dragPfii", 12, 27_000, ["Simulation::step", "integrate"]),
    Launch("_Z13busiest_shellPKfPiii", 8, 16_000, ["Simulation::analyse", "find_shells"]),
    Launch("_Z12total_energyPKfPfi", 4, 11_000, ["Simulation::analyse", "check_energy"]),
]


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields: tuple[int, int | bytes]) -> bytes:
    return b"".join(
        varint(tag << 3) + varint(value) if isinstance(value, int) else varint(tag << 3 | 2) + varint(len(value)) + value
        for tag, value in fields
    )


class Pprof:
    """Field numbers are those of pprof's profile.proto."""

    def __init__(self) -> None:
        self.strings = {"": 0}
        self.ids: dict[tuple[int, bytes], int] = {}
        self.fields: list[tuple[int, int | bytes]] = []

    def text(self, value: str) -> int:
        return self.strings.setdefault(value, len(self.strings))

    def entry(self, table: int, body: bytes) -> int:
        if (table, body) not in self.ids:
            self.ids[table, body] = 1 + sum(other == table for other, _ in self.ids)
            self.fields.append((table, message((1, self.ids[table, body])) + body))
        return self.ids[table, body]

    def mapping(self, file: str, build_id: str = "") -> int:
        return self.entry(3, message((5, self.text(file)), (6, self.text(build_id)), (7, 1)))

    def location(self, mapping: int, address: int, name: str, system_name: str) -> int:
        function = self.entry(5, message((2, self.text(name)), (3, self.text(system_name))))
        return self.entry(4, message((2, mapping), (3, address), (4, message((1, function)))))

    def pair(self, first: str, second: str) -> bytes:
        return message((1, self.text(first)), (2, self.text(second)))

    def add_sample(self, stack: list[int], value: int, labels: dict[str, str]) -> None:
        sample = message((1, b"".join(map(varint, stack))), (2, value), *((3, self.pair(*kv)) for kv in labels.items()))
        self.fields.append((2, sample))

    def encode(self) -> bytes:
        return gzip.compress(message(*self.fields, *((6, text.encode()) for text in self.strings)), mtime=0)


def simulated_samples(gpusym: str, launch: Launch) -> Iterator[tuple[int, str, str, int]]:
    """Yields pc, opcode, stall reason and count, scaled to the launch's number of samples."""
    simulate = [gpusym, "simulate", str(CUBIN), "--gpu", "a100", "--kernel", launch.symbol, "--format", "pprof"]
    profile = subprocess.check_output([*simulate, "--warps", str(launch.warps)])
    annotate = [gpusym, "annotate", "-", "--max-nodes", "0", "--format", "json"]
    graph = json.loads(subprocess.check_output(annotate, input=profile, stderr=subprocess.DEVNULL))
    scale = launch.samples / int(graph["total"])
    for node in graph["nodes"]:
        if node["kind"] != "stall":
            continue
        instruction = graph["nodes"][node["parent"]]
        opcode, reason = (graph["annotations"][each["annotations"][0]]["name"] for each in (instruction, node))
        for suffix, cycles in (("", node["total"]), ("_not_issued", node.get("notIssued", 0))):
            if count := round(int(cycles) * scale):
                yield int(instruction["pc"]), opcode, reason + suffix, count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpusym", default="build/gpusym")
    args = parser.parse_args()
    code = CUBIN.read_bytes()
    build_id = hashlib.sha256(code[:4096] + code[-4096:] + len(code).to_bytes(8, "big")).hexdigest()[:32]

    pprof = Pprof()
    pprof.fields += [(1, pprof.pair("gpu_pcsample", "count")), (11, pprof.pair("gpu_pcsample", "nanoseconds"))]
    pprof.fields += [(12, PERIOD_NS), (10, 10**9), (13, pprof.text("these stalls were simulated by gpusym, not measured"))]
    program = pprof.mapping("particles")
    cubin = pprof.mapping(f"cubin-{build_id[:16]}", build_id)
    for launch in LAUNCHES:
        frames = ["main", *launch.callers, "cudaLaunchKernel"]
        callers = [pprof.location(program, 0, name, name) for name in reversed(frames)]
        for pc, opcode, reason, count in simulated_samples(args.gpusym, launch):
            labels = {"cuda_sass_instruction": opcode, "cuda_stall_reason": reason}
            labels |= {"comm": "particles", "gpu_model": "a100", "simulated": "true"}
            pprof.add_sample([pprof.location(cubin, pc, "", launch.symbol), *callers], count, labels)
    (HERE / "profile.pb.gz").write_bytes(pprof.encode())


if __name__ == "__main__":
    main()
