"""Compares the nodes that `check --target cpu` calls folded with those that ONNX Runtime's basic optimiser removes."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

MOST_WEIGHTS = 200_000_000


def with_random_weights(path: Path) -> onnx.ModelProto | None:
    """None if they are too many. Zeros would not do, because the optimiser merges equal constants."""
    model = onnx.load(path, load_external_data=False)
    held = (attribute.t for node in model.graph.node for attribute in node.attribute)
    absent = [tensor for tensor in (*model.graph.initializer, *held) if tensor.external_data]
    if sum(np.prod(tensor.dims) for tensor in absent) > MOST_WEIGHTS:
        return None
    dice = np.random.default_rng(0)
    for tensor in absent:
        values = dice.random(tuple(tensor.dims), np.float32) + 1
        tensor.CopyFrom(
            numpy_helper.from_array(values.astype(helper.tensor_dtype_to_np_dtype(tensor.data_type)), tensor.name)
        )
    for node in model.graph.node:
        node.name = node.name or node.output[0]
    return model


def surviving_nodes(model: onnx.ModelProto) -> dict[str, str]:
    """The operator of each node of the main graph, by name."""
    with tempfile.NamedTemporaryFile(suffix=".onnx") as optimized:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = optimized.name
        onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        return {node.name: node.op_type for node in onnx.load(optimized.name).graph.node}


def record(path: Path, folder: Path) -> dict[str, dict[str, str]]:
    answer = folder / f"{path.stem}.json"
    if not answer.exists():
        model = with_random_weights(path)
        nodes = (
            {"before": {n.name: n.op_type for n in model.graph.node}, "after": surviving_nodes(model)} if model else {}
        )
        answer.write_text(json.dumps(nodes))
    return dict(json.loads(answer.read_text()))


def compare(binary: Path, path: Path, before: dict[str, str], after: dict[str, str]) -> bool:
    """A node that the runtime replaces by a new one, in a fusion or to move a Transpose, is not folded."""
    version = onnxruntime.__version__.rpartition(".")[0]
    done = subprocess.run([binary, "check", path, "--target", f"cpu@{version}", "--json"], capture_output=True)
    kept = {node["name"] for node in json.loads(done.stdout)["nodes"] if node["status"] != "folded"} & before.keys()
    wrongly_folded = Counter(before[name] for name in (after.keys() & before.keys()) - kept)
    gone = Counter(before[name] for name in kept - after.keys())
    new = Counter(after[name] for name in after.keys() - before.keys())
    agrees = not wrongly_folded and gone.total() <= new.total()
    if not agrees:
        print(f"{path.stem}: {len(after)} nodes survive")
        print(f"  folded, but survive: {dict(wrongly_folded)}\n  kept, but gone: {dict(gone)}\n  new: {dict(new)}")
    return agrees


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--keep", type=Path, help="a folder for the runtime's answers, which are reused")
    options = parser.parse_args()
    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(4)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        answers = ((path, record(path, folder)) for path in options.models)
        agreements = [compare(options.binary, path, **nodes) for path, nodes in answers if nodes]
    print(f"{sum(agreements)} of {len(agreements)} models agree")
    return int(not all(agreements))


if __name__ == "__main__":
    sys.exit(main())
