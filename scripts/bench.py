"""Times whole processes: onnxscope beside its peers, and on models of growing size."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import onnx
from onnx import TensorProto, helper
from weights import load_filled

Command = Sequence[str | Path]

PEER_MODELS = ["resnet50-torchscript-op17", "bert-torchscript-op14", "llama-kv-torchscript-op17"]
ONNX_PEER = "import sys, onnx; onnx.shape_inference.infer_shapes(onnx.load(sys.argv[1]), data_prop=True)"
ORT_PEER = (
    "import sys, onnx; from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference as S;"
    "S.infer_shapes(onnx.load(sys.argv[1]), auto_merge=True)"
)
# A child's peak memory starts at its parent's, so a small process of its own starts each run.
LAUNCHER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
for _ in range(int(sys.argv[1])):
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ, file_actions=quiet), 0)
    print([time.perf_counter() - start, usage.ru_maxrss * 1024, os.waitstatus_to_exitcode(status)])
"""


@dataclass
class Cost:
    seconds: float
    peak_bytes: int
    exit_code: int

    def __str__(self) -> str:
        return f"{self.seconds * 1000:,.0f} ms, {self.peak_bytes / 1e6:,.0f} MB"


def measure(command: Command, runs: int = 15) -> Cost:
    """The median time and the greatest peak."""
    printed = subprocess.check_output([sys.executable, "-S", "-c", LAUNCHER, str(runs), *command], text=True)
    times, peaks, exit_codes = zip(*map(json.loads, printed.splitlines()), strict=True)
    return Cost(statistics.median(times), max(peaks), exit_codes[-1])


class Bench:
    def __init__(self, binary: Path, corpus: Path, scratch: Path) -> None:
        self.binary = binary
        self.corpus = corpus
        self.scratch = scratch

    def ours(self, *arguments: str | Path, runs: int = 15) -> Cost:
        cost = measure([self.binary, *arguments], runs)
        if cost.exit_code not in (0, 1):
            sys.exit(f"onnxscope {' '.join(map(str, arguments))} ended with {cost.exit_code}")
        return cost

    def peers(self) -> None:
        header("Model", "infer", "onnx", "ONNX Runtime", "Against onnx", "profile", "check (dla, dml)", "infer -o")
        for name in PEER_MODELS:
            path = self.scratch / "filled.onnx"
            onnx.save(load_filled(self.corpus / f"{name}.onnx"), path)
            infer = self.ours("infer", path)
            first, second = (measure([sys.executable, "-c", peer, path], 3) for peer in (ONNX_PEER, ORT_PEER))
            checks = [self.ours("check", path, "--target", target) for target in ("dla", "dml")]
            row(
                f"{name}, {path.stat().st_size / 1e6:.0f} MB",
                infer,
                first,
                second if second.exit_code == 0 else "fails",
                f"{first.seconds / infer.seconds:.0f}x",
                f"{self.ours('profile', path).seconds / infer.seconds:.2f}x",
                ", ".join(f"{check.seconds / infer.seconds:.2f}x" for check in checks),
                self.ours("infer", path, "-o", self.scratch / "annotated.onnx", runs=3),
            )

    def whole_corpus(self) -> None:
        models = sorted(self.corpus.glob("*.onnx"))
        header("Command", "Slowest model", "Its time", "Median against infer", "Worst against infer")
        infer = {model: self.ours("infer", model, runs=5).seconds for model in models}
        targets = ["dla", "tensorrt", "hlsl", "dml", "cpu", "cuda", "openvino", "dnnl"]
        for command in ["infer", "profile", *(f"check --target {target}" for target in targets)]:
            times = {model: self.ours(*command.split(), model, runs=5).seconds for model in models}
            times = infer if command == "infer" else times
            ratios = {model: times[model] / infer[model] for model in models}
            slowest, worst = max(models, key=times.__getitem__), max(models, key=ratios.__getitem__)
            median = statistics.median(ratios.values())
            row(
                command,
                slowest.stem,
                f"{times[slowest] * 1000:.0f} ms",
                f"{median:.2f}x",
                f"{ratios[worst]:.2f}x ({worst.stem})",
            )
        one_by_one = sum(self.ours("check", model, "--target", "all", runs=3).seconds for model in models)
        together = self.ours("check", *models, "--target", "all", runs=3).seconds
        print(f"\nAll {len(models)} models on all targets: {one_by_one:.2f} s one by one,", end=" ")
        print(f"and {together:.2f} s in one call on {os.cpu_count()} cores.")

    def weights(self) -> None:
        header("Weights", "infer", "profile", "check --target dml")
        for label, rows, external in [
            ("4 KB", 1, False),
            ("2 GB in the file", 488_281, False),
            ("100 GB, external", 24_414_063, True),
        ]:
            path = self.scratch / "weights.onnx"
            save_product(path, rows, external)
            row(
                label, self.ours("infer", path), self.ours("profile", path), self.ours("check", path, "--target", "dml")
            )

    def nodes(self) -> None:
        header("Nodes", "infer", "profile", "check --target dml")
        for form in ("deep", "wide"):
            for count in (10_000, 100_000, 1_000_000):
                path = self.scratch / "nodes.onnx"
                save_nodes(path, count, form == "deep")
                commands = (["infer"], ["profile"], ["check", "--target", "dml"])
                row(f"{count:,}, {form}", *(self.ours(*command, path, runs=3) for command in commands))


def save_model(path: Path, graph: onnx.GraphProto) -> None:
    graph.input.append(helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", 1024]))
    graph.output.append(helper.make_tensor_value_info("y", TensorProto.FLOAT, None))
    path.write_bytes(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString()
    )


def save_product(path: Path, rows: int, external: bool) -> None:
    graph = helper.make_graph([helper.make_node("Gemm", ["x", "w"], ["y"], transB=1)], "product", [], [])
    weight = graph.initializer.add(name="w", data_type=TensorProto.FLOAT, dims=[rows, 1024])
    if external:
        weight.data_location = TensorProto.EXTERNAL
        weight.external_data.add(key="location", value="weights.data")
        with (path.parent / "weights.data").open("wb") as data:
            data.truncate(rows * 4096)
    else:
        weight.raw_data = bytes(rows * 4096)
    save_model(path, graph)


def save_nodes(path: Path, count: int, deep: bool) -> None:
    """A chain, or as many branches that one Sum joins."""
    graph = onnx.GraphProto(name="nodes")
    names = [f"t{i}" for i in range(count - 1)]
    for before, name in zip(["x", *names], names, strict=False):
        graph.node.add(op_type="LeakyRelu", input=[before if deep else "x"], output=[name])
    graph.node.add(op_type="Sum", input=names[-1:] if deep else names, output=["y"])
    save_model(path, graph)


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def main() -> None:
    parts = {"peers": Bench.peers, "corpus": Bench.whole_corpus, "weights": Bench.weights, "nodes": Bench.nodes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("corpus", type=Path, help="a folder of models whose weights are absent")
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name, part in parts.items():
            if options.only in (None, name):
                part(Bench(options.binary, options.corpus, Path(scratch)))


if __name__ == "__main__":
    main()
