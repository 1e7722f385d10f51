"""Compares the worst status that `onnxscope check` gives a model with what the runtime did."""

import argparse
import csv
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

from tool import ToolError, ask, in_parallel

OUTCOMES = ["pass", "fallback", "rejected"]
BACKEND_PREFIX = "backend:"


def worst_status(binary, model, target):
    try:
        result = ask(binary, "check", model, "--target", target)
    except ToolError as error:
        is_unreadable_model = error.exit_code == 2 and model.exists() and "target" not in error.stderr
        return "rejected" if is_unreadable_model else "failed"
    statuses = {entry["status"] for entry in result["nodes"] + result["findings"]}
    return next((status for status in ("rejected", "fallback", "uncertain") if status in statuses), "pass")


def grade(said, expected):
    allowed = expected.split("|")
    if said in allowed:
        return "right"
    if said not in OUTCOMES:
        return said
    return "too hopeful" if OUTCOMES.index(said) < OUTCOMES.index(allowed[0]) else "too gloomy"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the onnxscope executable")
    parser.add_argument("table", type=Path, help="a TSV file of model, target, expected and why")
    parser.add_argument("--backend", type=Path, default=Path("build/backend"), help="the output of backend.py")
    parser.add_argument("--only", default="", metavar="REGEX", help="matched against 'TARGET MODEL'")
    parser.add_argument("--show", type=int, default=3, metavar="N", help="misses to print for each target")
    parser.add_argument("--misses", type=int, default=0, metavar="N", help="how many verdicts may differ")
    options = parser.parse_args()

    def check(row):
        folder = options.backend if row["model"].startswith(BACKEND_PREFIX) else options.table.parent
        return worst_status(options.binary, folder / row["model"].removeprefix(BACKEND_PREFIX), row["target"])

    table = csv.DictReader(options.table.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    rows = [row for row in table if re.search(options.only, f"{row['target']} {row['model']}")]
    if not rows:
        parser.error("no rows match")
    counts = defaultdict(Counter)
    for row, said in zip(rows, in_parallel(check, rows), strict=True):
        count = counts[row["target"].split("@")[0]]
        mark = grade(said, row["expected"])
        count[mark] += 1
        if mark != "right" and count.total() - count["right"] <= options.show:
            print(f"{mark}: {row['target']} {row['model']}: said {said}, is {row['expected']}. {row['why']}")
    for target, count in counts.items():
        print(f"{target}: {count['right']}/{count.total()} right {dict(count)}")
    return int(sum(count.total() - count["right"] for count in counts.values()) > options.misses)


if __name__ == "__main__":
    sys.exit(main())
