"""Checks that ONNX's checker and ONNX Runtime accept what `infer -o` writes, wherever they accept the original."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import onnx
import onnxruntime
from onnx.external_data_helper import ExternalDataInfo, _get_all_tensors, uses_external_data

LARGEST_DATA_FILE = 2**30


def check(path: Path) -> None:
    onnx.checker.check_model(path, full_check=True)


def load(path: Path) -> None:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def complaint(judge: Callable[[Path], None], path: Path) -> str | None:
    try:
        judge(path)
    except Exception as error:  # the two have no common base class
        return str(error)
    return None


def stage(model: Path, folder: Path) -> Path:
    """Copies the model and its external data. Weights that are absent become zeros."""
    sizes: dict[str, int] = {}
    for tensor in _get_all_tensors(onnx.load(model, load_external_data=False)):
        if uses_external_data(tensor):
            info = ExternalDataInfo(tensor)
            sizes[info.location] = max(sizes.get(info.location, 0), (info.offset or 0) + (info.length or 0))
    for location, size in sizes.items():
        if (model.parent / location).exists():
            shutil.copy(model.parent / location, folder / location)
        elif size <= LARGEST_DATA_FILE:
            with (folder / location).open("wb") as file:
                file.truncate(size)
    return Path(shutil.copy(model, folder))


def verify(binary: Path, model: Path) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as source, tempfile.TemporaryDirectory() as destination:
        original = stage(model, Path(source))
        annotated = Path(destination) / "annotated.onnx"
        subprocess.run([binary, "infer", original, "-o", annotated], capture_output=True, check=True)
        for judge in (check, load):
            if (why := complaint(judge, annotated)) and not complaint(judge, original):
                yield f"{model.name}: {judge.__name__}: {why}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the onnxscope executable")
    parser.add_argument("models", type=Path, nargs="+")
    args = parser.parse_args()
    refused = 0
    for model in args.models:
        problems = list(verify(args.binary, model))
        refused += bool(problems)
        for problem in problems:
            print(problem.replace("\n", " ")[:400], flush=True)
    print(f"{len(args.models) - refused}/{len(args.models)} annotated models are accepted wherever the original is")
    return int(refused > 0)


if __name__ == "__main__":
    sys.exit(main())
