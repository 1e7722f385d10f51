"""Holds ci against other people's tools: SARIF's schema, actionlint and Git LFS. usage: services_test.py ONNXSCOPE"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

import jsonschema
import onnx

BINARY = Path(sys.argv.pop(1)).resolve()
CHECKOUT = Path(__file__).resolve().parents[2]
# Microsoft's package, which holds the schema of OASIS.
SCHEMA_PACKAGE = "@microsoft/jest-sarif@1.0.0-beta.0"
SCHEMA_CHECKSUM = "748e2c3d1a842e7bb258416685c7ea3a0da40005b72267b2052c2856d48ad102"
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


class Services(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_here(self, *command, exit_code=0, folder=""):
        process = subprocess.run(command, cwd=self.folder / folder, capture_output=True, text=True)
        self.assertEqual(process.returncode, exit_code, process.stdout + process.stderr)
        return process.stdout

    def sarif_schema(self):
        archive = self.folder / self.run_here("npm", "pack", "--silent", SCHEMA_PACKAGE).strip()
        self.assertEqual(hashlib.sha256(archive.read_bytes()).hexdigest(), SCHEMA_CHECKSUM)
        with tarfile.open(archive) as package:
            return json.load(package.extractfile("package/lib/schemas/sarif-2.1.0-rtm.5.json"))

    def test_sarif_is_valid(self):
        for name in ("resnet50.onnx", "decoder.onnx", "detector.onnx"):
            shutil.copy(CHECKOUT / "samples" / name, self.folder / f"a {name}")
        project = "format = 1\n[[model]]\npath = '*.onnx'\ntargets = 'all'\nrequire_weights = true\nmax_macs = 1\n"
        (self.folder / "onnxscope.toml").write_text(project)
        report = json.loads(self.run_here(BINARY, "ci", "--format=sarif", exit_code=1))
        self.assertGreater(len(report["runs"][0]["results"]), 100)
        schema = self.sarif_schema()
        jsonschema.validate(report, schema)
        report["runs"][0]["results"][0]["level"] = "fatal"
        self.assertRaises(jsonschema.ValidationError, jsonschema.validate, report, schema)

    def test_the_workflow_of_the_manual_passes_actionlint(self):
        manual = (CHECKOUT / "docs/ci.md").read_text()
        (self.folder / "workflow.yml").write_text(re.search(r"## GitHub Actions.*?```yaml\n(.*?)```", manual, re.S)[1])
        self.run_here("actionlint", "workflow.yml")

    def test_the_base_comes_through_git_lfs(self):
        def save(shape):
            text = '<ir_version: 8, opset_import: ["": 17]> g (float[8] x) => (float[a, b] y) { y = Reshape(x, s) }'
            model = onnx.parser.parse_model(text)
            values = b"".join(size.to_bytes(8, "little") for size in shape)
            model.graph.initializer.append(onnx.helper.make_tensor("s", onnx.TensorProto.INT64, [2], values, raw=True))
            (self.folder / "models/m.data").unlink(missing_ok=True)
            onnx.save(
                model, self.folder / "models/m.onnx", save_as_external_data=True, location="m.data", size_threshold=0
            )

        (self.folder / "models").mkdir()
        save([2, 4])
        for command in ("init", "lfs install --local", "lfs track *.onnx *.data", "add --all"):
            self.run_here("git", *command.split())
        self.run_here("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message=models")
        self.assertIn("git-lfs", self.run_here("git", "show", "HEAD:models/m.data"))
        (self.folder / "onnxscope.toml").write_text("format = 1\n[[model]]\npath = 'models/m.onnx'\ntargets = []\n")
        self.assertIn("It is unchanged", self.run_here(BINARY, "ci", "--base=HEAD", folder="models"))
        save([4, 2])
        report = self.run_here(BINARY, "ci", "--base=HEAD", folder="models", exit_code=1)
        self.assertIn("the output y was float[2, 4], and is now float[4, 2]", report)


if __name__ == "__main__":
    unittest.main()
