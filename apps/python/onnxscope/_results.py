"""The results as dataclasses. Each also has the command's whole JSON document, in `json`."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Union

from ._error import Error

# A number, a formula of the input dims, or None if it is not known.
Size = Union[int, str, None]
Status = Literal["supported", "folded", "host", "uncertain", "fallback", "rejected"]
Verdict = Literal["pass", "uncertain", "fail"]

MAX_FINDINGS_LISTED = 20


@dataclass(frozen=True)
class Tensor:
    dtype: str | None
    shape: list[Size] | None


@dataclass(frozen=True)
class Constraint:
    holds: str
    node: str | None
    kind: str
    why: str


@dataclass(frozen=True)
class Inference:
    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]
    constraints: list[Constraint]
    warnings: list[str]
    tensors: dict[str, Tensor] = field(repr=False)
    json: dict[str, Any] = field(repr=False)


@dataclass(frozen=True)
class Costs:
    macs: Size
    params: int
    other_ops: Size
    weight_bytes: int
    bytes_read: Size
    bytes_written: Size


@dataclass(frozen=True)
class NodeCosts:
    name: str
    op: str
    macs: Size
    params: int
    other_ops: Size
    weight_bytes: int
    bytes_read: Size
    bytes_written: Size
    macs_share: float | None
    params_share: float | None
    input_shapes: list[list[Size] | None]
    output_shapes: list[list[Size] | None]


@dataclass(frozen=True)
class Profile:
    total: Costs
    peak_bytes: Size
    nodes: list[NodeCosts] = field(repr=False)
    json: dict[str, Any] = field(repr=False)


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Literal["error", "warning", "note"]
    status: Status
    node: str | None
    evidence: str
    message: str
    remedy: str
    fixable: bool
    in_baseline: bool


@dataclass(frozen=True)
class NodePlacement:
    name: str
    op: str
    status: Status
    partition: int | None


@dataclass(frozen=True)
class Gated:
    """`passed` is the command's exit code, so an uncertain verdict passes unless `strict` is given."""

    target: str | None
    verdict: Verdict | None
    passed: bool
    findings: list[Finding] = field(repr=False)

    def raise_for_verdict(self) -> None:
        """Raises `Error`, with the findings and their remedies, unless the gate is passed."""
        __tracebackhide__ = True  # pytest then shows the caller's line
        if self.passed:
            return
        severity = "error" if self.verdict == "fail" else "warning"
        causes = [finding for finding in self.findings if finding.severity == severity and not finding.in_baseline]
        listed = causes[:MAX_FINDINGS_LISTED]
        lines = [f"the verdict on {self.target} is '{self.verdict}'"]
        for rule, remedy in {finding.rule: finding.remedy for finding in listed}.items():
            lines += [f"  {each.node or 'the model'}: {each.message} [{rule}]" for each in listed if each.rule == rule]
            lines.append(f"    remedy: {remedy}")
        if len(causes) > len(listed):
            lines.append(f"  and {len(causes) - len(listed)} more")
        raise Error("\n".join(lines))


@dataclass(frozen=True)
class Check(Gated):
    partitions: int
    macs_on_target: float | None
    nodes: list[NodePlacement] = field(repr=False)
    json: dict[str, Any] = field(repr=False)


@dataclass(frozen=True)
class Change:
    id: str
    subject: str
    description: str


@dataclass(frozen=True)
class Skipped:
    node: str
    why: str


@dataclass(frozen=True)
class Fix(Gated):
    """The new model is in the file `output`, or in `model` if no file was named."""

    output: Path | None
    conditions: list[str]
    model: bytes | None = field(repr=False)
    changes: list[Change] = field(repr=False)
    skipped: list[Skipped] = field(repr=False)
    json: dict[str, Any] = field(repr=False)
