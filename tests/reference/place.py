"""Compares the status that `onnxscope check` gives each node with its label."""

import argparse
import json
import sys
from pathlib import Path

from tool import read_cases, run


def misses(binary, folder, case):
    done = run(binary, "check", folder / case["model"], "--json", *case["args"].split())
    if done.returncode != case["exit"]:
        yield f"the exit code is {done.returncode}, not {case['exit']}"
    result = json.loads(done.stdout)
    statuses = {node["name"]: node["status"] for node in result["nodes"]}
    for name, allowed in case["nodes"].items():
        if statuses.get(name) not in allowed.split("|"):
            yield f"{name} is {statuses.get(name)}, not {allowed}"
    if "partitions" in case and result["partitions"] != case["partitions"]:
        yield f"there are {result['partitions']} partitions, not {case['partitions']}"
    if "says" in case and not any(case["says"] in finding["message"] for finding in result["findings"]):
        yield f"no finding says {case['says']!r}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the onnxscope executable")
    parser.add_argument("cases", type=Path, help="a cases.jsonl")
    options = parser.parse_args()
    cases = read_cases(options.cases)
    right = 0
    for case in cases:
        found = list(misses(options.binary, options.cases.parent, case))
        right += not found
        for miss in found[:3]:
            print(f"{case['model']} {case['args']}: {miss}")
    print(f"{right}/{len(cases)} placements are right")
    return int(right < len(cases))


if __name__ == "__main__":
    sys.exit(main())
