"""Compares `onnxscope check --target cpu` with the installed ONNX Runtime. docs/development.md has the method."""

import argparse
import json
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from multiprocessing.connection import Connection
from pathlib import Path

import onnx
import onnxruntime
from mutations import Case, make_case

SECONDS_PER_RUN = 10
MODELS_PER_CALL = 200
# No model says what its inputs will hold, so these failures are not counted.
FAULTS_OF_DATA = re.compile(r"out of (data )?bounds|invalid indice|division by zero|modulo by zero", re.IGNORECASE)


def load_and_run(case: Case, answer: Connection) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    stage = "load"
    try:
        session = onnxruntime.InferenceSession(case.model().SerializeToString(), options, ["CPUExecutionProvider"])
        stage = "run"
        session.run_with_ort_values(
            None, {k: onnxruntime.OrtValue.ortvalue_from_numpy(v) for k, v in case.feeds().items()}
        )
        answer.send(("pass", ""))
    except Exception as error:
        answer.send((stage, " ".join(str(error).split())))


def ask_runtime(case: Case) -> tuple[str, str]:
    """Where it fails (load, run, crash or pass), and the message. A malformed node can end the process."""
    reader, writer = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=load_and_run, args=(case, writer))
    process.start()
    writer.close()
    try:
        outcome: tuple[str, str] = reader.recv() if reader.poll(SECONDS_PER_RUN) else ("crash", "timeout")
    except EOFError:
        outcome = ("crash", "the process ended")
    process.kill()
    process.join()
    return outcome


def record(seed: int, folder: Path) -> tuple[Path, str, str]:
    """Writes the model and the runtime's answer, unless the folder has them already."""
    path = folder / f"{seed}.onnx"
    answer = path.with_suffix(".json")
    if not answer.exists():
        case = make_case(seed)
        outcome = ask_runtime(case)
        if outcome[0] in ("run", "crash"):
            # The cause may be the value of an input. As a constant, that value is in the model.
            case.constants |= set(case.node.input[1:]) & set(case.values)
            outcome = ask_runtime(case)
        onnx.save(case.model(), path)
        answer.write_text(json.dumps(outcome))
    stage, message = json.loads(answer.read_text())
    return path, stage, message


def ask_onnxscope(binary: Path, paths: list[Path]) -> dict[Path, tuple[str, str]]:
    """The verdict and the first finding. A model that cannot be read fails."""
    version = ".".join(onnxruntime.__version__.split(".")[:2])
    done = subprocess.run([binary, "check", *paths, "--target", f"cpu@{version}", "--json"], capture_output=True)
    if done.returncode not in (0, 1, 2):
        sys.exit(f"onnxscope crashed on one of {paths[0]} to {paths[-1]}")
    report = json.loads(done.stdout or '{"results": []}')
    verdicts = dict.fromkeys(paths, ("fail", "it cannot be read"))
    for result in report.get("results", [report]):
        messages = [finding["message"] for finding in result["findings"] if finding["status"] != "supported"]
        verdicts[Path(result["model"])] = (result["verdict"], messages[0] if messages else "")
    return verdicts


def grade(stage: str, message: str, verdict: str) -> str:
    if verdict == ("pass" if stage == "pass" else "fail"):
        return "right"
    if stage == "run" and FAULTS_OF_DATA.search(message):
        return "set apart"
    return {"pass": "false pass", "fail": "false fail", "uncertain": "uncertain"}[verdict]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--graphs", type=int, default=2000)
    parser.add_argument("--keep", type=Path, help="a folder for the models and the runtime's answers, which are reused")
    parser.add_argument("--max-false-passes", type=float, default=100, metavar="PERCENT")
    options = parser.parse_args()
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    onnxruntime.set_default_logger_severity(4)
    warnings.simplefilter("ignore")

    grades: Counter[str] = Counter()
    seeds = range(options.first, options.first + options.graphs)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        for start in range(0, len(seeds), MODELS_PER_CALL):
            runs = [record(seed, folder) for seed in seeds[start : start + MODELS_PER_CALL]]
            verdicts = ask_onnxscope(options.binary, [path for path, _, _ in runs])
            for path, stage, message in runs:
                verdict, finding = verdicts[path]
                mark = grade(stage, message, verdict)
                grades[mark] += 1
                if mark not in ("right", "set apart"):
                    operator = onnx.load(path).graph.node[0].op_type
                    print(mark, operator, path.stem, stage, finding, message, sep="\t")
    print(dict(grades))
    return int(100 * grades["false pass"] > options.max_false_passes * options.graphs)


if __name__ == "__main__":
    sys.exit(main())
