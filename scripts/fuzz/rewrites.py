"""Runs random graphs in ONNX Runtime before and after `fix` and `split`. docs/development.md has the method."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from whole_graphs import make_graph

TARGETS = ["dla", "dla", "dla --device xavier", "hlsl", "hlsl", "hlsl@5.4", "dml", "dml@1.17", "tensorrt", "webgpu"]
FAULTS = ("crash", "does not run", "differs")
Tensors = dict[str, Any]


def command_for(seed: int, feeds: Tensors) -> list[str]:
    dice = random.Random(f"command {seed}")
    target = ["--target", *dice.choice(TARGETS).split()]
    words = dice.choice([["fix"], ["fix", "--opset", "11"], ["fix", *target], ["fix", *target], ["split", *target]])
    if dice.random() < 0.3:
        words += [f"--shape={name}:{'x'.join(map(str, feeds[name].shape))}" for name in ("x", "z")]
    return words


def run(paths: list[Path], feeds: Tensors, is_optimized: bool) -> Tensors:
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    if not is_optimized:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    known = dict(feeds)
    for path in paths:
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"], enable_fallback=False)
        results = session.run(None, {value.name: known[value.name] for value in session.get_inputs()})
        known |= zip((value.name for value in session.get_outputs()), results, strict=True)
    return known


def difference(old: Any, new: Any, scale: float) -> str:
    """Empty if they agree. `scale` is the largest value in the run, on which rounding errors depend."""
    if old.shape != new.shape or old.dtype != new.dtype:
        return f"{old.dtype}{old.shape} became {new.dtype}{new.shape}"
    tolerance = (2e-2 if old.dtype == np.float16 else 1e-4) * scale
    is_close = np.isclose(new.astype(float), old.astype(float), rtol=0, atol=tolerance, equal_nan=True)
    return "" if is_close.all() else f"{old[~is_close][:3]} became {new[~is_close][:3]}"


def compare(original: Path, parts: list[Path], feeds: Tensors, needs_finite: bool) -> tuple[str, str]:
    expected = run([original], feeds, is_optimized=False)
    numbers = np.concatenate([value.astype(float).ravel() for value in expected.values()])
    try:
        results = run(parts, feeds, is_optimized=False)
        if loads_optimized(original, feeds):
            run(parts, feeds, is_optimized=True)
    except Exception as error:
        return "does not run", " ".join(str(error).split())[-300:]
    if needs_finite and not np.isfinite(numbers).all():
        return "outside its conditions", ""
    scale = float(np.abs(numbers[np.isfinite(numbers)]).max())
    found = next(filter(None, (difference(value, results[name], scale) for name, value in expected.items())), "")
    return ("differs", found) if found else ("same", "")


def loads_optimized(path: Path, feeds: Tensors) -> bool:
    try:
        run([path], feeds, is_optimized=True)
    except Exception:
        return False
    return True


def trial(binary: Path, keep: Path | None, seed: int) -> tuple[str, str]:
    model, feeds = make_graph(seed)
    words = command_for(seed, feeds)
    with tempfile.TemporaryDirectory() as scratch:
        folder = keep / str(seed) if keep else Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        original, out = folder / "original.onnx", folder / "out"
        onnx.save(model, original)
        try:
            run([original], feeds, is_optimized=False)
        except Exception:
            return "the original does not run", ""
        done = subprocess.run(
            [binary, words[0], original, *words[1:], "-o", out, "--json"], capture_output=True, text=True
        )
        if done.returncode == 2 and "--opset" in done.stderr:
            return "refused", ""
        if done.returncode not in (0, 1) or not done.stdout:
            return "crash", f"{' '.join(words)}: exit {done.returncode}: {done.stderr[-300:]}"
        report = json.loads(done.stdout)
        parts = [out / part["file"] for part in report["parts"]] if words[0] == "split" else [out]
        kind, details = compare(original, parts, feeds, any("infinity" in text for text in report["conditions"]))
        changes = sorted({change["id"] for change in report["changes"]})
        return kind, f"{' '.join(words)}: {details}; after {', '.join(changes)}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--graphs", type=int, default=300)
    parser.add_argument("--keep", type=Path, help="a folder for the models")
    options = parser.parse_args()
    onnxruntime.set_default_logger_severity(4)
    seeds = range(options.first, options.first + options.graphs)
    outcomes: Counter[str] = Counter()
    with ProcessPoolExecutor() as pool:
        trials = pool.map(partial(trial, options.binary, options.keep), seeds, chunksize=10)
        for seed, (kind, details) in zip(seeds, trials, strict=True):
            outcomes[kind] += 1
            if kind in FAULTS:
                print(f"seed {seed}: {kind}: {details}", flush=True)
    print(dict(outcomes))
    return int(outcomes["same"] == 0 or any(outcomes[kind] for kind in FAULTS))


if __name__ == "__main__":
    sys.exit(main())
