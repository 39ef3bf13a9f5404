"""The hardware profiles against their truth.json, through both ports."""

import collections
import json
import unittest

from harness import SHARED, ServerTest, b64, needs

FOLDERS = sorted(path.parent for path in SHARED.glob("data/gpu/*/truth.json"))


def sums(graph, kind, measure):
    totals = collections.Counter()
    for node in graph["nodes"]:
        if node["kind"] == kind:
            totals[node["name"].split(".")[0]] += int(node.get(measure, 0))
    return +totals


@unittest.skipUnless(FOLDERS, f"needs {SHARED}/data/gpu")
class RealProfiles(ServerTest):
    def check(self, annotate):
        self.assertEqual(len(FOLDERS), 14)
        for folder in FOLDERS:
            with self.subTest(folder.name):
                truth = json.loads((folder / "truth.json").read_text())
                graph = annotate((folder / "profile.pb.gz").read_bytes(), f"sm_{truth['sm']}")
                self.assertEqual(int(graph["total"]), truth["total_samples"])
                self.assertEqual(sums(graph, "stall", "total"), truth["reasons"])
                self.assertEqual(sums(graph, "stall", "notIssued"), truth["not_issued"])
                self.assertEqual(sums(graph, "instruction", "total"), truth["opcodes"])
                timings = {a["name"]: a["timing"] for a in graph["annotations"] if a["kind"] == "sass"}
                for opcode in truth["opcodes"]:
                    self.assertTrue(timings[opcode]["unit"] and timings[opcode]["latency"]["typical"], opcode)

    def test_http(self):
        self.check(lambda profile, gpu: self.server.curl(f"/v1/annotate?max_nodes=0&gpu={gpu}", body=profile).json())

    @needs("grpcurl")
    def test_grpc(self):
        self.check(
            lambda profile, gpu: self.server.grpcurl(
                "Annotate", {"profile": b64(profile), "options": {"maxNodes": 0, "gpu": gpu}}
            ).json()
        )
