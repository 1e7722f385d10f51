"""Prints a provider's kernels.tsv, by offering it each operator at each of its versions with each type."""

import argparse
from contextlib import suppress
from typing import Any

from judge import NEWEST, Judge
from probes import Probe, ask, has_kernel, schemas, smallest_probe, tensor_types

DOMAINS = ("ai.onnx", "ai.onnx.ml", "com.microsoft", "com.microsoft.nchwc")
NEWEST_OPSET = 26
# The runtime loads nothing older.
OLDEST_OPSET = 7
FIRST_TRIES = ("float", "float16", "int64", "int32", "uint8", "int8", "bool", "uint32")


def arguments_by_label(schema: Any) -> dict[str, list[str]]:
    labels: dict[str, list[str]] = {}
    for side, parameters in ("i", schema.inputs), ("o", schema.outputs):
        for position, parameter in enumerate(parameters):
            if parameter.typeStr.isidentifier():
                labels.setdefault(parameter.typeStr, []).append(f"{side}{position}")
    return labels


def parameter_of(schema: Any, argument: str) -> Any:
    return (schema.inputs if argument[0] == "i" else schema.outputs)[int(argument[1:])]


class Prober:
    def __init__(self, judge: Judge, provider: str) -> None:
        self.judge = judge
        self.provider = provider

    def is_taken(self, probe: Probe) -> bool:
        with suppress(LookupError, TypeError):
            return bool(has_kernel(ask(self.judge, probe.model()), self.provider))
        return False

    def first_taken(self, schema: Any, opset: int) -> Probe | None:
        with suppress(LookupError):
            return next(filter(self.is_taken, (smallest_probe(schema, opset, name) for name in FIRST_TRIES)), None)
        return None

    def types_taken(self, base: Probe, arguments: list[str]) -> list[str]:
        allowed = tensor_types(parameter_of(base.schema, arguments[0]))
        return [name for name in allowed if self.is_taken(base.with_type(arguments, name))]

    def is_on_host(self, base: Probe, argument: str, type_name: str) -> bool:
        """Such an argument needs no copy when it is shared with a node on the CPU."""
        probe = base.with_type([argument], base.types.get(argument, type_name))
        # Older opsets have no Cast to and from strings.
        probe.opset = max(probe.opset, 9) if not probe.schema.domain else probe.opset
        answer = ask(self.judge, probe.model(shared_with_cpu=argument))
        return bool(has_kernel(answer, self.provider)) and argument not in answer.copied_tensors

    def cells(self, base: Probe) -> list[str]:
        schema = base.schema
        labels = arguments_by_label(schema)
        taken = {label: self.types_taken(base, arguments) for label, arguments in labels.items()}
        labels = {label: arguments for label, arguments in labels.items() if taken[label]}
        on_host: dict[str, list[str]] = {"i": [], "o": []}
        for side, parameters in ("i", schema.inputs), ("o", schema.outputs):
            for position, parameter in enumerate(parameters):
                same_label = (base.types[a] for a in labels.get(parameter.typeStr, []) if a in base.types)
                names = [*same_label, *taken.get(parameter.typeStr, []), *tensor_types(parameter)]
                if names and self.is_on_host(base, f"{side}{position}", names[0]):
                    on_host[side].append(str(position))
        return [
            ";".join(f"{label}={','.join(taken[label])}" for label in labels),
            ";".join(f"{label}={','.join(arguments)}" for label, arguments in labels.items()),
            ",".join(on_host["i"]),
            ",".join(on_host["o"]),
        ]

    def rows(self, versions: list[Any]) -> list[list[Any]]:
        """The first opset, the last and the cells. Neighbouring versions with equal cells share a row."""
        rows: list[list[Any]] = []
        versions = [schema for schema in versions if schema.since_version <= NEWEST_OPSET]
        for schema, later in zip(versions, [*versions[1:], None], strict=False):
            first, last = schema.since_version, later.since_version - 1 if later else "open"
            opset = first if schema.domain else max(first, OLDEST_OPSET)
            base = self.first_taken(schema, opset) if later is None or opset < later.since_version else None
            if base is None:
                continue
            cells = self.cells(base)
            if rows and rows[-1][1] == first - 1 and rows[-1][2:] == cells:
                rows[-1][1] = last
            else:
                rows.append([first, last, *cells])
        return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("provider", choices=NEWEST)
    options = parser.parse_args()
    print("domain\top\topset_min\topset_max\ttype_constraints\ttype_args\tcpu_inputs\tcpu_outputs")
    with Judge(options.provider) as judge:
        prober = Prober(judge, options.provider)
        for (domain, name), versions in schemas().items():
            for row in prober.rows(versions) if domain in DOMAINS else []:
                print(domain, name, *(cell or "-" for cell in row), sep="\t")


if __name__ == "__main__":
    main()
