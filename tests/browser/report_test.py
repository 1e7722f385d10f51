"""Uses the HTML report in headless Chromium. usage: report_test.py ONNXSCOPE"""

import html
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import onnx
from onnx import TensorProto, helper

BINARY = sys.argv.pop(1)
HOSTILE = "</script><img src=x onerror=\"document.title='attacked'\">\\N<!--"
# What a user does, as events on the page.
HELPERS = """
const $ = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const type = (field, value) => { field.value = value; field.dispatchEvent(new Event("input", {bubbles: true})); };
const setDims = (dims) => Object.entries(dims).forEach(([name, size]) => type($(`[data-symbol=${name}]`), size));
const sortBy = (title) => all("#head button").find((button) => button.textContent === title).click();
const column = (index) => all("#rows .row").map((row) => row.children[index].textContent);
"""


def chromium():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or sys.exit("chromium is not on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    return [program, "--headless", "--disable-gpu", "--no-first-run", "--window-size=1400,900", *quiet, *as_root]


def profile(model, *options):
    return json.loads(subprocess.check_output([BINARY, "profile", model, "--json", "--quiet", *options]))


class ReportTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def use(self, model, options, script):
        """What the script returns, once it has run on the model's report."""
        page = self.folder / "report.html"
        subprocess.check_call([BINARY, "report", model, "--quiet", "-o", page, *options])
        probe = f"""<script>(() => {{ {HELPERS} let result;
            try {{ result = (() => {{ {script} }})(); }} catch (error) {{ result = {{error: error.stack}}; }}
            addEventListener("load", () => {{
              document.body.textContent = JSON.stringify({{result, title: document.title}}); }}); }})();</script>"""
        page.write_text(page.read_text().replace("</body>", probe + "</body>"))
        command = [*chromium(), f"--user-data-dir={self.folder / 'profile'}", "--dump-dom", page.as_uri()]
        dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
        found = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.S).group(1)))
        self.assertTrue(found["title"].endswith(" - onnxscope"))
        self.assertNotIn("error", found["result"])
        return found["result"]

    def chain(self, names, op):
        tensors = ["x", *(f"t{i}" for i in range(len(names)))]
        nodes = [helper.make_node(op, [tensors[i]], [tensors[i + 1]], name) for i, name in enumerate(names)]
        ends = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 1, 2, 2]) for name in ("x", tensors[-1])]
        path = self.folder / "chain.onnx"
        onnx.save(helper.make_model(helper.make_graph(nodes, "chain", ends[:1], ends[1:])), path)
        return path

    def test_sort_and_search(self):
        script = """sortBy("MACs"); const costliest = column(1)[0];
            sortBy("MACs"); const cheapest = column(4)[0];
            type($("#search"), "layer4 relu");
            return {costliest, cheapest, found: column(2), count: $("#matches").textContent};"""
        result = self.use("samples/resnet50.onnx", ["--shape=1x3x224x224"], script)
        self.assertEqual(
            result, {"costliest": "/conv1/Conv", "cheapest": "0", "found": ["Relu"] * 9, "count": "9 of 122"}
        )

    def test_a_finding_shows_its_node(self):
        script = """type($("#search"), "conv1"); $(".finding").click();
            const [box, pane] = [$("#graph .selected"), $("#graph")].map((part) => part.getBoundingClientRect());
            return {row: $("#rows .selected").children[1].textContent, box: $("#graph .selected").textContent,
                    inView: box.top > pane.top && box.bottom < pane.bottom};"""
        result = self.use("samples/resnet50.onnx", ["--target=dla", "--shape=1x3x224x224"], script)
        self.assertEqual(result["row"], "/avgpool/GlobalAveragePool")
        self.assertIn("GlobalAveragePool", result["box"])
        self.assertTrue(result["inView"])

    def test_totals_follow_the_sizes(self):
        for model, dims in [
            ("samples/resnet50.onnx", {"batch": 3, "height": 333, "width": 97}),
            ("samples/decoder.onnx", {"batch": 2, "sequence": 7, "past": 100_000_001, "total": 100_000_008}),
        ]:
            script = f"""setDims({json.dumps(dims)});
                return {{macs: $("#total-macs").textContent, peak: $("#peak").textContent,
                        fine: $("#broken").hidden}};"""
            result = self.use(model, [], script)
            expected = profile(model, *(f"--dim={name}={size}" for name, size in dims.items()))
            self.assertEqual(result["macs"], f"{expected['total']['macs']:,}")
            self.assertIn(f" {expected['memory']['peak_bytes']:,} bytes", result["peak"])
            self.assertTrue(result["fine"])

    def test_a_broken_constraint_warns(self):
        script = """const atFirst = $("#broken").hidden; setDims({tokens: 7});
            return {atFirst, warning: $("#broken").textContent};"""
        result = self.use("samples/dynamic-reshape.onnxtxt", [], script)
        self.assertTrue(result["atFirst"])
        self.assertIn("tokens % 4 == 0", result["warning"])

    def test_a_hostile_name_stays_text(self):
        script = """$(".finding").click();
            return {images: all("img").length, row: column(1)[0], drawn: $("#graph .selected").textContent};"""
        result = self.use(self.chain([HOSTILE], "Exp"), ["--target=dla"], script)
        self.assertEqual(result["images"], 0)
        self.assertEqual(result["row"], HOSTILE)
        self.assertIn("</script><img", result["drawn"])
        self.assertIn(">\\N<!--", result["drawn"])

    def test_only_the_rows_in_view_exist(self):
        script = """$("#table").scrollTop = 1e9; $("#table").dispatchEvent(new Event("scroll"));
            return {last: column(1).at(-1), rows: column(1).length};"""
        result = self.use(self.chain([f"n{i}" for i in range(10_000)], "Relu"), [], script)
        self.assertEqual(result["last"], "n9999")
        self.assertLess(result["rows"], 50)


if __name__ == "__main__":
    unittest.main()
