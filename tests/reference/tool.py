"""Runs onnxscope for the scorers."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor


class ToolError(Exception):
    """onnxscope ended with an exit code that the caller did not allow."""

    def __init__(self, done):
        self.exit_code = done.returncode
        self.stderr = done.stderr.decode(errors="replace").strip()
        super().__init__(f"exit {done.returncode}: {self.stderr[-250:]}")


def run(binary, *arguments, allowed=(0, 1)):
    done = subprocess.run([binary, *map(str, arguments)], capture_output=True, timeout=120, check=False)
    if done.returncode not in allowed:
        raise ToolError(done)
    return done


def ask(binary, *arguments, allowed=(0, 1)):
    """The parsed JSON output of a command."""
    return json.loads(run(binary, *arguments, "--json", allowed=allowed).stdout)


def shape_options(shapes):
    return [f"--shape={name}:{'x'.join(map(str, sizes))}" for name, sizes in shapes.items()]


def read_cases(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def in_parallel(function, items):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, items))
