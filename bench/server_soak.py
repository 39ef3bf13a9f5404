#!/usr/bin/env python3
"""Keeps a mixed load on both ports, and checks that memory, open files and threads do not grow.

The first third of the run warms the caches. The exit status is 1 if the last third is above the second
by more than the tolerance, or if any answer is wrong. A full run takes `--seconds 600`.
"""

import itertools
import os
import socket
import statistics
import sys
import tempfile
import time
from collections.abc import Callable

from serving import arguments, harness, health_watch, repeating, resident_mib, synthetic

TOLERANCE = {"resident MiB": 2, "open files": 4, "threads": 2}


def mixed_requests(server: harness.Server) -> dict[str, tuple[Callable[[int], object], object]]:
    """By name: a request, given a number that is never used twice, and what it must return."""
    example, cubin = harness.PROFILE.read_bytes(), harness.CUBIN.read_bytes()
    large = synthetic.heavy(2_000_000)

    def post(target: str, body: bytes) -> int:
        return server.post(target, body)[0]

    def new_names(number: int) -> bytes:
        return synthetic.profile(synthetic.sample([1])).replace(b"samples", b"%07d" % (number % 10**7))

    def new_lookups(number: int) -> int:
        """Each URL is new to the cache, which so turns over again and again."""
        url = f"http://{server.http}/v1/lookup?name=LDG&name=HMMA&name=long_scoreboard&name=x{number}-"
        return harness.run_curl(url + "0", [f"{url}{i}" for i in range(1, 100)], None)[0].count(b'"unknown"')

    def vanish(number: int) -> None:
        host, port = server.http.split(":")
        with socket.create_connection((host, int(port))) as connection:
            head = b"POST /v1/report HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % len(example)
            connection.sendall(head + example[: len(example) - number % 3])

    def grpc(method: str, profile: bytes) -> str:
        return server.grpc_bytes(method, synthetic.field(1, profile)).code

    return {
        "lookups": (new_lookups, 100),
        "binary": (lambda _: post("/v1/binaries", cubin), 200),
        "annotate": (lambda _: post("/v1/annotate?format=pprof", example), 200),
        "large": (lambda _: post("/v1/annotate", large), 200),
        "new names": (lambda n: post("/v1/annotate", new_names(n)), 200),
        "report": (lambda _: post("/v1/report?format=html", example), 200),
        "diff": (lambda _: post(f"/v1/diff?part={len(example)}&part={len(example)}", example * 2), 200),
        "simulate": (lambda _: post("/v1/simulate", example), 200),
        "cut": (lambda _: post("/v1/annotate", example[:-20]), 400),
        "unknown path": (lambda n: post(f"/{n}", b""), 404),
        "vanish": (vanish, None),
        "metrics": (lambda _: server.curl("/metrics").status, 200),
        "gRPC": (lambda _: grpc("Report", example), "0"),
        "gRPC large": (lambda _: grpc("Annotate", large), "0"),
        "gRPC cut": (lambda _: grpc("Annotate", example[:-20]), "3"),
    }


def usage(server: harness.Server) -> list[float]:
    """In the order of TOLERANCE."""
    return [resident_mib(server), *(len(os.listdir(f"/proc/{server.process.pid}/{part}")) for part in ("fd", "task"))]


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--seconds", type=float, default=45)
    parser.add_argument("--clients", type=int, default=2)
    parser.add_argument("--pause", type=float, default=0, help="seconds that a client waits between requests")
    options = parser.parse_args()
    numbers = itertools.count()
    readings = []

    with tempfile.TemporaryDirectory() as data, harness.Server("--data-dir", data, command=[options.gpusym]) as server:
        server.post("/v1/binaries", harness.CUBIN.read_bytes())
        requests = list(mixed_requests(server).items())

        def ask() -> None:
            turn, index = divmod(next(numbers), len(requests))
            name, (request, expected) = requests[index]
            got = request(turn)
            assert got == expected, f"{name}: {got}, not {expected}"

        with health_watch(server) as waits, repeating(*[ask] * options.clients, pause=options.pause):
            for _ in range(90):
                time.sleep(options.seconds / 90)
                readings.append(usage(server))
        harness.eventually(lambda: server.metric("gpusym_memory_reserved_bytes") == 0)

    turns = next(numbers) // len(requests)
    print(f"{turns:,} turns of {len(requests)} kinds of request in {options.seconds:.0f} s")
    print(f"{len(waits):,} health checks answered, the slowest in {max(waits) * 1e3:.0f} ms")
    print(f"{'medians':14}{'2nd third':>10}{'3rd third':>10}{'ratio':>8}")
    grew = False
    for (name, tolerance), values in zip(TOLERANCE.items(), zip(*readings)):
        earlier, later = statistics.median(values[30:60]), statistics.median(values[60:])
        grew |= later > earlier + tolerance
        print(f"{name:14}{earlier:10.1f}{later:10.1f}{later / earlier:8.2f}")
    return int(grew)


if __name__ == "__main__":
    sys.exit(main())
