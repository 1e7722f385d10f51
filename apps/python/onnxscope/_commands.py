"""The commands as functions."""

from __future__ import annotations

import dataclasses
import importlib.util
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ._error import Error
from ._executable import FilePath, Model, path_argument, run
from ._options import CheckOptions, FixOptions, SizeOptions, command_line
from ._results import (
    Change,
    Check,
    Constraint,
    Costs,
    Finding,
    Fix,
    Inference,
    NodeCosts,
    NodePlacement,
    Profile,
    Skipped,
    Tensor,
)

if TYPE_CHECKING:
    from _typeshed import DataclassInstance
    from typing_extensions import Unpack

Record = TypeVar("Record", bound="DataclassInstance")


def record(kind: type[Record], entry: dict[str, Any]) -> Record:
    return kind(**{field.name: entry[field.name] for field in dataclasses.fields(kind)})


def records(kind: type[Record], entries: list[dict[str, Any]]) -> list[Record]:
    return [record(kind, entry) for entry in entries]


def infer(model: Model, **options: Unpack[SizeOptions]) -> Inference:
    """Every tensor's shape, as numbers or formulas. Raises `Error` if the model cannot run at the given sizes."""
    answer = run("infer", model, command_line(options, SizeOptions))
    if not answer.gate_passed:
        raise Error(answer.diagnostics)
    document = answer.document
    tensors = {name: record(Tensor, entry) for name, entry in document["tensors"].items()}
    # An output that is an initializer is not among the tensors.
    unknown = Tensor(dtype=None, shape=None)
    return Inference(
        inputs={name: tensors[name] for name in document["inputs"]},
        outputs={name: tensors.get(name, unknown) for name in document["outputs"]},
        constraints=records(Constraint, document["constraints"]),
        warnings=document["warnings"],
        tensors=tensors,
        json=document,
    )


def profile(model: Model, **options: Unpack[SizeOptions]) -> Profile:
    """Parameters, MACs and memory. `pandas.DataFrame(profile(model).nodes)` has one row for each node."""
    document = run("profile", model, command_line(options, SizeOptions)).document
    return Profile(
        total=record(Costs, document["total"]),
        peak_bytes=document["memory"]["peak_bytes"],
        nodes=records(NodeCosts, document["nodes"]),
        json=document,
    )


def check(model: Model, target: FilePath, **options: Unpack[CheckOptions]) -> Check:
    """Where each node runs on one target, which is a name such as "dla" or a target file."""
    answer = run("check", model, [f"--target={os.fspath(target)}", *command_line(options, CheckOptions)])
    document = answer.document
    if "results" in document:
        raise Error(f"'{target}' names several targets; call check once for each")
    return Check(
        target=document["target"]["name"],
        verdict=document["verdict"],
        passed=answer.gate_passed,
        findings=records(Finding, document["findings"]),
        partitions=document["partitions"],
        macs_on_target=document["on_target"]["macs"],
        nodes=records(NodePlacement, document["nodes"]),
        json=document,
    )


def fix(
    model: Model, output: FilePath | None = None, *, target: FilePath | None = None, **options: Unpack[FixOptions]
) -> Fix:
    """Cleans the model and rewrites it for the target. Without `output`, the result holds its bytes, weights included.

    With `verify`, raises `Error` and writes nothing if the results differ.
    """
    if output is not None:
        return fix_into_file(model, output, target, options)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.onnx"
        result = fix_into_file(model, path, target, {**options, "embed_weights": True})
        return dataclasses.replace(result, output=None, model=path.read_bytes())


def fix_into_file(model: Model, output: FilePath, target: FilePath | None, options: FixOptions) -> Fix:
    if options.get("verify") and not options.get("onnxruntime"):
        options = {**options, "onnxruntime": own_onnxruntime()}
    arguments = [f"--output={path_argument(output)}", *command_line(options, FixOptions)]
    if target is not None:
        arguments.append(f"--target={os.fspath(target)}")
    answer = run("fix", model, arguments)
    document = answer.document
    if document.get("verification") and not document["verification"]["passed"]:
        raise Error("\n".join(["the results differ, so nothing was written", *differences(document["verification"])]))
    after = document["after"]
    return Fix(
        target=after["target"]["name"] if target is not None else None,
        verdict=after.get("verdict"),
        passed=answer.gate_passed,
        findings=records(Finding, document.get("findings", [])),
        output=Path(output),
        conditions=document["conditions"],
        model=None,
        changes=records(Change, document["changes"]),
        skipped=records(Skipped, document["skipped"]),
        json=document,
    )


def differences(verification: dict[str, Any]) -> Iterator[str]:
    for attempt in verification["runs"]:
        if attempt["error"] is not None:
            yield f"  at {attempt['sizes']}: {attempt['error']}"
        for output in attempt["outputs"]:
            if not output["passed"]:
                yield f"  at {attempt['sizes']}: {output['name']} differs by {output['absolute'] or 'infinity'}"


def own_onnxruntime() -> Path | None:
    """The folder of this interpreter's ONNX Runtime, which need not be that of the Python on the PATH."""
    package = importlib.util.find_spec("onnxruntime")
    return Path(package.origin).parent / "capi" if package is not None and package.origin else None
