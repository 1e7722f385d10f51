"""The keyword arguments, and the command line's options that they stand for."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypedDict, Union

from ._error import Error
from ._executable import FilePath

# "1x3xHxW", or a sequence in which None leaves a dim as it is.
Shape = Union[str, Sequence[Union[int, str, None]]]
# By input name. A model with one input needs no name.
Shapes = Union[Shape, Mapping[str, Shape]]
Names = Union[str, Sequence[str]]


class SizeOptions(TypedDict, total=False):
    shapes: Shapes | None
    min_shapes: Shapes | None
    max_shapes: Shapes | None
    dims: Mapping[str, int | str] | None
    values: Mapping[str, float | Sequence[float]] | None
    assume: Names | None


class TargetOptions(SizeOptions, total=False):
    device: str | None
    precision: str | None
    storage: str | None
    runtime_version: str | None
    standalone: bool
    plugins: Names | None
    allow_fallback: bool
    strict: bool
    min_on_target: float | None
    max_partitions: int | None


class CheckOptions(TargetOptions, total=False):
    baseline: FilePath | None


class FixOptions(TargetOptions, total=False):
    inputs: Names | None
    outputs: Names | None
    opset: int | None
    embed_weights: bool
    strip_qdq: FilePath | None
    verify: bool
    tolerance: float | None
    onnxruntime: FilePath | None


def list_text(entries: Any) -> str:
    if isinstance(entries, str) or not isinstance(entries, Iterable):
        return str(entries)
    return "[" + ",".join("-1" if entry is None else str(entry) for entry in entries) + "]"


def shape_texts(shapes: Shapes) -> list[str]:
    if isinstance(shapes, Mapping):
        return [f"{name}:{list_text(shape)}" for name, shape in shapes.items()]
    return [list_text(shapes)]


def assignments(values: Mapping[str, Any]) -> list[str]:
    return [f"{name}={list_text(value)}" for name, value in values.items()]


def each(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def percentage(share: float) -> list[str]:
    return [f"{share * 100:.10g}%"]


def single(value: object) -> list[str]:
    return [os.fspath(value) if isinstance(value, os.PathLike) else str(value)]


# Any other keyword is its option's name, with one value or none.
SPECIAL_OPTIONS: dict[str, tuple[str, Callable[[Any], list[str]]]] = {
    "shapes": ("shape", shape_texts),
    "min_shapes": ("min-shape", shape_texts),
    "max_shapes": ("max-shape", shape_texts),
    "dims": ("dim", assignments),
    "values": ("value", assignments),
    "assume": ("assume", each),
    "plugins": ("plugin", each),
    "inputs": ("inputs", each),
    "outputs": ("outputs", each),
    "min_on_target": ("min-on-target", percentage),
}


def command_line(options: Mapping[str, Any], allowed: type) -> list[str]:
    arguments: list[str] = []
    for keyword, value in options.items():
        if keyword not in allowed.__annotations__:
            raise Error(f"there is no option '{keyword}'; choose from: {', '.join(allowed.__annotations__)}")
        name, texts = SPECIAL_OPTIONS.get(keyword, (keyword.replace("_", "-"), single))
        if value is True:
            arguments.append(f"--{name}")
        elif value is not None and value is not False:
            arguments += [f"--{name}={text}" for text in texts(value)]
    return arguments
