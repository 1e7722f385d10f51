"""Uses the HTML report in headless Chromium. usage: report_test.py ONNXSCOPE"""

import html
import json
import os
import re
import shlex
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
const press = (target, key) => target.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
const isInside = (part, whole) => {
  const [inner, outer] = [part, whole].map((each) => each.getBoundingClientRect());
  return inner.width > 0 && inner.left >= outer.left && inner.right <= outer.right
    && inner.top >= outer.top && inner.bottom <= outer.bottom;
};
const column = (index) => all("#rows .row").map((row) => row.children[index].textContent);
"""


def chromium(width):
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or sys.exit("chromium is not on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    return [program, "--headless", "--disable-gpu", "--no-first-run", f"--window-size={width},900", *quiet, *as_root]


def profile(model, *options):
    return json.loads(subprocess.check_output([BINARY, "profile", model, "--json", "--quiet", *options]))


class ReportTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def use(self, model, options, script, width=1400, fragment=""):
        """What the script returns, once it has run on the model's report."""
        page = self.folder / "report.html"
        subprocess.check_call([BINARY, "report", model, "--quiet", "-o", page, *options])
        probe = f"""<script>(() => {{ {HELPERS} let result;
            try {{ result = (() => {{ {script} }})(); }} catch (error) {{ result = {{error: error.stack}}; }}
            addEventListener("load", () => {{
              document.body.textContent = JSON.stringify({{result, title: document.title}}); }}); }})();</script>"""
        page.write_text(page.read_text().replace("</body>", probe + "</body>"))
        command = [
            *chromium(width),
            f"--user-data-dir={self.folder / 'profile'}",
            "--dump-dom",
            page.as_uri() + fragment,
        ]
        dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
        found = json.loads(html.unescape(re.search(r"<body[^>]*>(.*)</body>", dom, re.S).group(1)))
        self.assertTrue(found["title"].endswith(" - onnxscope"))
        self.assertNotIn("error", found["result"])
        return found["result"]

    def test_rounded_sizes_give_numbers_and_data_gives_a_range(self):
        model = self.folder / "rounded.onnxtxt"
        model.write_text("""<ir_version: 8, opset_import: ["": 17]>
            g (float[1,w] x, bool[3] keep) => (y, z) <float[2] s = {1, 1.3}, float[1,1] one = {1}> {
              wide = Resize(x, , s)
              y = MatMul(one, wide)
              kept = Compress<axis=1>(wide, keep)
              z = MatMul(one, kept)
            }""")
        script = """return [10, 90].map((w) => { setDims({w}); return $("#total-macs").textContent; });"""
        # In float32, 90 times 1.3 is less than 117.
        self.assertEqual(self.use(model, [], script), ["13 to 16", "116 to 119"])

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
        self.assertRegex(result["warning"], r"^The model cannot run at these sizes: \S+ needs tokens % 4 == 0")

    def test_the_verdict_follows_the_sizes(self):
        script = """const card = () => ({verdict: $(".badge").textContent, summary: $(".summary").textContent,
                warnings: all("#targets .warning").length, command: $(".command code").textContent});
            setDims({batch: 1, height: 224, width: 224}); const within = card(); const status = column(6)[0];
            setDims({width: 4096}); return {within, status, beyond: card()};"""
        result = self.use("samples/resnet50.onnx", ["--target=dla"], script)
        within, beyond = result["within"], result["beyond"]
        self.assertEqual((within["verdict"], within["warnings"], result["status"]), ("fail", 0, "supported"))
        checked = subprocess.run([BINARY, *shlex.split(within["command"])[1:]], capture_output=True, text=True).stdout
        self.assertIn("120 supported, 1 folded, 1 fallback.", checked)
        self.assertIn("120 supported, 1 folded, 1 fallback.", within["summary"])
        self.assertEqual((beyond["verdict"], beyond["warnings"]), ("undecided", 1))
        self.assertIn("width=4096", beyond["command"])

    def test_the_url_keeps_sizes_theme_and_selection(self):
        state = """{macs: $("#total-macs").textContent, theme: document.documentElement.className,
                    row: $("#rows .selected").textContent, batch: $("[data-symbol=batch]").value, url: location.hash}"""
        script = f"""setDims({{batch: 7}}); $("#theme").click(); all("#rows .row")[3].click(); return {state};"""
        left = self.use("samples/resnet50.onnx", [], script)
        self.assertEqual(self.use("samples/resnet50.onnx", [], f"return {state};", fragment=left["url"]), left)

    def test_an_empty_cache_has_figures_and_an_invalid_size_has_none(self):
        script = """const state = () => [$("#total-macs").textContent, $("#broken").textContent,
                                         $("#memory").checkVisibility()];
            setDims({batch: 1, sequence: 7, past: 0, total: 7}); const empty = state();
            return {empty, invalid: ["", "0", "1.5"].map((batch) => (setDims({batch}), state()))};"""
        result = self.use("samples/decoder.onnx", [], script)
        macs = profile("samples/decoder.onnx", "--dim=batch=1,sequence=7,past=0,total=7")["total"]["macs"]
        self.assertEqual(result["empty"], [f"{macs:,}", "", True])
        self.assertEqual(result["invalid"], [["?", "batch must be a whole number of 1 or more.", False]] * 3)

    def test_each_chosen_node_is_named_in_the_graph_or_said_to_be_hidden(self):
        script = """const chosen = all(".finding").map((link) => {
                link.click();
                return {named: $("#chosen").textContent.startsWith(link.textContent),
                        visible: isInside($("#chosen"), $("#graph")), why: $("#selection").textContent};
            });
            type($("#search"), "Constant"); $("#rows .row").click();
            return {chosen, hidden: $("#selection").textContent};"""
        result = self.use("samples/detector.onnx", ["--target=dla", "--shape=1x3x640x640"], script)
        self.assertGreaterEqual(len(result["chosen"]), 14)
        for chosen in result["chosen"]:
            self.assertTrue(chosen["named"] and chosen["visible"], chosen)
            self.assertIn("On dla (", chosen["why"])
        self.assertIn("It is hidden in the graph", result["hidden"])

    def test_the_keyboard_selects_and_pans(self):
        script = """const selected = () => $("#rows .selected").children[1].textContent;
            const view = () => $("#graph svg").getAttribute("viewBox");
            press($("#table"), "ArrowDown"); press($("#table"), "ArrowDown"); const row = selected();
            const before = view(); press($("#graph"), "ArrowDown"); const panned = view() !== before;
            const box = all("#graph .node[tabindex='0']").at(-1); box.focus(); press(document.activeElement, "Enter");
            return {row, panned, box: $("#graph .selected") === box};"""
        self.assertEqual(
            self.use("samples/resnet50.onnx", [], script), {"row": "/relu/Relu", "panned": True, "box": True}
        )

    def test_the_page_reads_well_at_each_width(self):
        script = """const headline = all("#graph .graph > text").every((text) => isInside(text, $("#graph")));
            const fields = all("#sizes input").every((field) => isInside(field, $("#sizes")));
            for (let i = 0; i < 200; i++) press($("#graph"), "ArrowLeft");
            const [x, , width] = $("#graph svg").getAttribute("viewBox").split(" ").map(Number);
            $("#table").scrollLeft = 1e4;
            const [head, row] = [$("#head"), $("#rows .row")].map((part) => part.lastChild.getBoundingClientRect());
            return {headline, fields, inSight: x + width > 0, fits: document.body.scrollWidth <= innerWidth,
                    covered: $("#head").getBoundingClientRect().right >= row.right && head.left === row.left,
                    name: isInside($("#rows .name"), $("#table")),
                    end: getComputedStyle($(".name")).direction === "rtl",
                    code: !$("#targets").textContent.includes("`") && all("details code").length > 0,
                    words: getComputedStyle($("#by-module td")).overflowWrap === "normal"};"""
        for width in (500, 960, 1280):
            result = self.use("samples/decoder.onnx", ["--target=hlsl"], script, width)
            self.assertEqual([name for name, holds in result.items() if not holds], [], width)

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
