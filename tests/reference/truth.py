"""Compares onnxscope's formulas with the shapes and MACs that a run produced.

Each judge yields (subject, grade, detail). A grade is exact, open (left unknown) or wrong (contradicted).
"""

import gzip
import json
import re
from functools import cache

FUNCTIONS = {"__builtins__": {}, "min": min, "max": max, "broadcast": lambda a, b: b if a == 1 else a}
GRAMMAR = re.compile(r"(?:[A-Za-z0-9_ +\-*%(),<>=!]|//)+")
# torchvision publishes GMACs with three decimals.
PUBLISHED_MAC_TOLERANCE = 1e6


def load_truth(model):
    return json.loads(gzip.decompress(model.with_suffix(".truth.json.gz").read_bytes()))


@cache
def compiled(text):
    if not GRAMMAR.fullmatch(text):
        raise SyntaxError(f"{text!r} is outside the expression grammar")
    return compile(text, "<dim>", "eval")


def evaluate(dim, values):
    """None if the dim is unknown, or has a symbol that `values` lacks."""
    if not isinstance(dim, str):
        return dim
    try:
        return eval(compiled(dim), FUNCTIONS, values)
    except NameError:
        return None


def bind_symbols(tensors, shapes):
    """Gives each symbol the size of the first dim that is that symbol alone."""
    values = {}
    for name, sizes in shapes.items():
        for dim, size in zip(tensors.get(name, {}).get("shape") or [], sizes, strict=False):
            if isinstance(dim, str) and dim.isidentifier():
                values.setdefault(dim, size)
    return values


def contradicts(dims, sizes, values):
    if len(dims) != len(sizes):
        return True
    return any(evaluate(dim, values) not in (None, size) for dim, size in zip(dims, sizes, strict=True))


def judge_claims(result, values):
    """Constraints and the bounds of symbols must hold in a run that worked."""
    for constraint in result["constraints"]:
        if evaluate(constraint["holds"], values) is False:
            yield constraint["holds"], "wrong", f"is false in a run that worked, at {values}"
    for name, symbol in result["symbols"].items():
        if name not in values:
            continue
        low, high = evaluate(symbol.get("min"), values), evaluate(symbol.get("max"), values)
        if (low is not None and values[name] < low) or (high is not None and values[name] > high):
            yield name, "wrong", f"ran as {values[name]}, outside {symbol}"


def judge_shapes(result, truth, run, *, symbolic):
    tensors = result["tensors"]
    fed = {name: shapes[run] for name, shapes in truth["inputs"].items()}
    produced = {name: tensor["shapes"][run] for name, tensor in truth["tensors"].items()}
    inputs = bind_symbols(tensors, fed) if symbolic else {}
    if 0 in inputs.values():
        return  # formulas hold for input dims of 1 and more
    values = bind_symbols(tensors, produced) | inputs
    yield from judge_claims(result, values)
    data_dependent = set(truth["data_dependent"])
    for name, sizes in produced.items():
        said = tensors.get(name, {})
        dtype, dims = said.get("dtype"), said.get("shape")
        true_dtype = truth["tensors"][name]["dtype"]
        detail = f"said {dtype} {dims}, ran as {true_dtype} {sizes} at {inputs or fed}"
        if dtype not in (None, true_dtype) or (dims is not None and contradicts(dims, sizes, values)):
            yield name, "wrong", detail
        elif name not in data_dependent:
            is_exact = dtype and dims is not None and all(evaluate(dim, inputs) is not None for dim in dims)
            yield name, "exact" if is_exact else "open", detail


def judge_count(subject, said, expected, tolerance=0):
    grade = "open"
    if isinstance(said, int):
        grade = "exact" if abs(said - expected) <= tolerance else "wrong"
    return subject, grade, f"said {said}, should be {expected:.0f}"


def judge_macs(result, truth, run):
    macs = {node["outputs"][0]: node["macs"] for node in result["nodes"] if node["outputs"]}
    for name, counts in truth["macs"].items():
        if isinstance(macs.get(name), int) or name not in truth["data_dependent"]:
            yield judge_count(name, macs.get(name), counts[run])
    published, total = truth.get("published", {}), result["total"]
    if "total_params" in published:
        yield judge_count("(total params)", total["params"], published["total_params"])
    if "total_macs" in published and published["total_macs"][run] is not None:
        yield judge_count("(total MACs)", total["macs"], published["total_macs"][run])
    if "torchvision_gmacs" in published and run == 0:
        yield judge_count("(total MACs)", total["macs"], published["torchvision_gmacs"] * 1e9, PUBLISHED_MAC_TOLERANCE)
