"""Checks that a platform's executable answers as the development build does, on each model."""

import argparse
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
REFERENCE = [CHECKOUT / "build/onnxscope"]
COMMANDS = ["infer", "profile", "check --target all"]
FIX_TARGETS = ["dla", "hlsl", "dml"]


def answer(program, command, *arguments):
    process = subprocess.run([*program, *command.split(), *arguments, "--json"], capture_output=True)
    if process.returncode not in (0, 1):
        sys.exit(f"{command} {arguments} failed: {process.stderr.decode()}")
    return process.returncode, process.stdout


def fixed(program, model, target):
    """The exit codes of `fix` and of a check of its result, and that result."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fixed.onnx")
        exit_code, _ = answer(program, f"fix --target {target}", model, "-o", path)
        return exit_code, answer(REFERENCE, f"check --target {target}", path)[0], path.read_bytes()


def differences(program, model):
    found = [command for command in COMMANDS if answer(program, command, model) != answer(REFERENCE, command, model)]
    found += [f"fix --target {t}" for t in FIX_TARGETS if fixed(program, model, t) != fixed(REFERENCE, model, t)]
    return [f"{model}: {command}" for command in found]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("platform")
    parser.add_argument("executable")
    parser.add_argument("models", nargs="+")
    options = parser.parse_args()
    program = [CHECKOUT / "scripts/emulate", options.platform, options.executable]
    with ThreadPoolExecutor(2) as pool:
        found = [
            line for lines in pool.map(lambda model: differences(program, model), options.models) for line in lines
        ]
    print(*found, f"{options.platform}: {len(found)} answers differ, on {len(options.models)} models", sep="\n")
    sys.exit(bool(found))


if __name__ == "__main__":
    main()
