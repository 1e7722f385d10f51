"""Prints a provider's later_kernels.tsv: the types of its kernel table that older releases lack."""

import argparse
import csv
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import onnx
from judge import Judge
from probes import ask, has_kernel, schemas, smallest_probe, usual_type

TABLES = Path(__file__).parent / "../../lib/targets/ort"
FROM_NPM = [
    "1.17.3",
    "1.18.0",
    "1.19.2",
    "1.20.1",
    "1.21.1",
    "1.22.0",
    "1.23.2",
    "1.24.3",
    "1.25.1",
    "1.26.0",
    "1.27.0",
    "1.29.0",
]
# Those that the registries have, with the oldest first.
OLDER_RELEASES = {
    "cpu": ["1.10.0", "1.11.0", "1.12.1", "1.13.1", "1.14.0", "1.15.1", "1.16.3", *FROM_NPM],
    "cuda": ["1.22.0", "1.26.0"],
    "dml": FROM_NPM,
}

Entry = tuple[str, str, str, str, str]  # the domain, the operator, the first opset, the label and the type


def by_label(cell: str) -> dict[str, list[str]]:
    entries = (entry.split("=") for entry in cell.split(";") if "=" in entry)
    return {label: values.split(",") for label, values in entries}


def probe_model(row: dict[str, str], label: str, type_name: str) -> onnx.ModelProto:
    opset = max(int(row["opset_min"]), 7 if row["domain"] == "ai.onnx" else 1)
    schema = [schema for schema in schemas()[row["domain"], row["op"]] if schema.since_version <= opset].pop()
    probe = smallest_probe(schema, opset)
    arguments = by_label(row["type_args"])
    for name, types in by_label(row["type_constraints"]).items():
        if name == label or any(argument in probe.types for argument in arguments.get(name, [])):
            probe = probe.with_type(arguments[name], type_name if name == label else usual_type(types))
    return probe.model()


def probes(provider: str) -> Iterator[tuple[Entry, onnx.ModelProto]]:
    for row in csv.DictReader((TABLES / provider / "kernels.tsv").read_text().splitlines(), delimiter="\t"):
        for label, types in by_label(row["type_constraints"]).items():
            for name in types:
                with suppress(LookupError, TypeError, ValueError):
                    yield (row["domain"], row["op"], row["opset_min"], label, name), probe_model(row, label, name)


def last_release_without(provider: str) -> dict[Entry, str]:
    """Once a release has a kernel, the later ones are not asked for it."""
    # A probe that the table's own release does not take says nothing about the older ones.
    with Judge(provider) as judge:
        open_entries = {entry: model for entry, model in probes(provider) if has_kernel(ask(judge, model), provider)}
    releases: dict[Entry, str] = {}
    for release in OLDER_RELEASES[provider]:
        with Judge(provider, release) as judge:
            answers = {entry: has_kernel(ask(judge, model), provider) for entry, model in open_entries.items()}
        if set(answers.values()) == {None}:
            sys.exit(f"{provider} {release} loads none of the probes")
        releases |= {entry: release.rpartition(".")[0] for entry, answer in answers.items() if answer is False}
        open_entries = {entry: model for entry, model in open_entries.items() if not answers[entry]}
    return releases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("provider", choices=OLDER_RELEASES)
    rows = defaultdict(list)
    for (*kernel, type_name), release in sorted(last_release_without(parser.parse_args().provider).items()):
        rows[*kernel, release].append(type_name)
    print("domain", "op", "opset_min", "label", "missing_until", "types", sep="\t")
    for key, types in sorted(rows.items()):
        print(*key, ",".join(types), sep="\t")


if __name__ == "__main__":
    main()
