"""The hardware profiles, and what a flame graph of each must add up to."""

import json

from commands import DATA, number, sums


def gpu_cases():
    folders = sorted(DATA.glob("gpu/sm*"))
    assert len(folders) >= 14
    return [(folder / "profile.pb.gz", json.loads((folder / "truth.json").read_text())) for folder in folders]


def assert_true_totals(test, graph, truth):
    test.assertEqual(number(graph, "total"), truth["total_samples"])
    test.assertEqual(sums(graph, "stall"), truth["reasons"])
    test.assertEqual(sums(graph, "stall", "notIssued"), truth["not_issued"])
    opcodes = sums(graph, "instruction")
    test.assertEqual(opcodes.pop("(unknown)", 0), truth["samples_without_opcode"])
    test.assertEqual(opcodes, truth["opcodes"])
    timings = {a["name"]: a["timing"] for a in graph["annotations"] if a["kind"] == "sass"}
    test.assertEqual(set(timings), set(opcodes))
    test.assertTrue(all(t["unit"] and t["latency"]["max"] for t in timings.values()), timings)
