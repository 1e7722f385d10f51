"""Tells what an ONNX model will do before you run it. Each function runs the `onnxscope` command of the same name."""

from ._commands import check, fix, infer, profile
from ._error import Error
from ._executable import find_executable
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

__all__ = [
    "Change",
    "Check",
    "Constraint",
    "Costs",
    "Error",
    "Finding",
    "Fix",
    "Inference",
    "NodeCosts",
    "NodePlacement",
    "Profile",
    "Skipped",
    "Tensor",
    "check",
    "find_executable",
    "fix",
    "infer",
    "profile",
]
