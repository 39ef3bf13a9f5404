"""AMD samples and listings through the same routes as any other."""

from harness import ROOT, ServerTest

FIXTURES = ROOT / "tests/fixtures/amd"


class Amd(ServerTest):
    def test_lookup(self):
        [wait] = self.server.curl("/v1/lookup?name=s_wait_kmcnt%200x0&gpu=gfx1201").json()["annotations"]
        self.assertEqual((wait["kind"], wait["counters"]), ("amdgpu", ["kmcnt"]))
        kinds = {entry["kind"] for entry in self.server.curl("/v1/instructions?gpu=mi300x").json()["annotations"]}
        self.assertEqual(kinds, {"amdgpu"})

    def test_a_csv_posted_with_its_kernel_trace(self):
        parts = [(FIXTURES / "samples.csv").read_bytes(), b'"Dispatch_Id","Kernel_Name"\n1,"copy"\n']
        report = self.server.curl(f"/v1/report?part={len(parts[0])}&part={len(parts[1])}", body=b"".join(parts)).json()
        self.assertEqual({k["name"]: k["total"] for k in report["kernels"]}, {"copy": "2", "unknown kernel": "1"})

    def test_an_uploaded_listing_moves_the_blame(self):
        def blamed():
            kernel = self.server.curl("/v1/report", body=(FIXTURES / "results.json").read_bytes()).json()["kernels"][0]
            return {row["opcode"]: int(row.get("blamed", 0)) for row in kernel["instructions"]}

        self.assertEqual(blamed(), {"s_waitcnt": 1, "global_load_dword": 1})
        self.assertEqual(self.server.curl("/v1/binaries", body=(FIXTURES / "gfx942.txt").read_bytes()).status, 200)
        self.assertEqual(blamed(), {"s_waitcnt": 0, "global_load_dword": 2})
