"""Finds the executable that came with this package, and runs it."""

from __future__ import annotations

import functools
import importlib.metadata
import json
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Union

from ._error import Error

GATE_FAILED = 1


class Serializable(Protocol):
    """An `onnx.ModelProto`."""

    def SerializeToString(self) -> bytes: ...  # noqa: N802


FilePath = Union[str, "os.PathLike[str]"]
Model = Union[FilePath, bytes, Serializable]


@dataclass(frozen=True)
class Answer:
    document: dict[str, Any]
    gate_passed: bool
    diagnostics: str


@functools.cache
def find_executable() -> Path:
    """The path of the `onnxscope` command."""
    name = "onnxscope.exe" if os.name == "nt" else "onnxscope"
    installed = [
        Path(str(file.locate()))
        for distribution in importlib.metadata.distributions(name="onnxscope")
        for file in distribution.files or []
        if file.name == name
    ]
    # `pip install --target` moves the executable after it has recorded the path.
    for path in [*installed, Path(__file__).parent.parent / "bin" / name]:
        if path.is_file():
            return path.resolve()
    raise Error("the onnxscope executable is missing; install the wheel again")


def path_argument(path: FilePath) -> str:
    text = os.fspath(path)
    return f".{os.sep}{text}" if text.startswith("-") else text


def serialized(model: bytes | Serializable) -> bytes:
    if isinstance(model, (bytes, bytearray, memoryview)):
        return bytes(model)
    if not hasattr(model, "SerializeToString"):
        raise Error(f"a model is a path, bytes or an onnx.ModelProto, not {type(model).__name__}")
    try:
        return model.SerializeToString()
    except Exception as error:
        raise Error(f"the model cannot be serialized ({error}); above 2 GB, save it and pass its path") from error


def run(command: str, model: Model, options: Sequence[str]) -> Answer:
    if isinstance(model, (str, os.PathLike)):
        source, standard_input = path_argument(model), b""
    else:
        source, standard_input = "-", serialized(model)
    arguments = [str(find_executable()), command, source, "--json", "--quiet", *options]
    try:
        process = subprocess.run(arguments, input=standard_input, capture_output=True, check=False)
    except (OSError, ValueError) as error:
        raise Error(f"cannot run {arguments[0]}: {error}") from error
    diagnostics = process.stderr.decode(errors="replace").strip().removeprefix("error: ")
    if source == "-":
        diagnostics = diagnostics.removeprefix("-: ")
    if process.returncode not in (0, GATE_FAILED) or not process.stdout:
        raise Error(diagnostics or f"onnxscope ended with the exit code {process.returncode}")
    return Answer(json.loads(process.stdout), process.returncode == 0, diagnostics)
