"""Scores shapes, MACs, refused sizes and loading on the CPU against recorded runs."""

import argparse
import sys
from collections import Counter
from pathlib import Path

from tool import ToolError, ask, in_parallel, run, shape_options
from truth import bind_symbols, evaluate, judge_macs, judge_shapes, load_truth

GRADES = ["exact", "open", "wrong", "failed"]


def runs_of(truth):
    """Yields each recorded run's number, and the options that give its input shapes."""
    inputs = truth["inputs"]
    for index in range(truth.get("runs") or len(next(iter(inputs.values())))):
        yield index, shape_options({name: shapes[index] for name, shapes in inputs.items() if shapes[index]})


def symbolic(binary, model, truth):
    result = ask(binary, "infer", model, allowed=[0])
    for index, _ in runs_of(truth):
        yield from judge_shapes(result, truth, index, symbolic=True)


def concrete(binary, model, truth):
    for index, sizes in runs_of(truth):
        yield from judge_shapes(ask(binary, "infer", model, *sizes, allowed=[0]), truth, index, symbolic=False)


def macs(binary, model, truth):
    for index, sizes in runs_of(truth):
        yield from judge_macs(ask(binary, "profile", model, *sizes, allowed=[0]), truth, index)


def refused(binary, model, truth):
    """At sizes that the runtime refuses, a constraint must be false and infer must exit with 1."""
    result = ask(binary, "infer", model, allowed=[0])
    for shapes in truth["refused"]:
        values = bind_symbols(result["tensors"], shapes)
        is_stated = any(evaluate(constraint["holds"], values) is False for constraint in result["constraints"])
        yield f"constraints at {values}", "exact" if is_stated else "open", "none is false"
        exit_code = run(binary, "infer", model, *shape_options(shapes)).returncode
        yield f"exit code at {values}", "exact" if exit_code == 1 else "open", "is not 1"


def cpu(binary, model, truth):
    error = truth["cpu"]["error"]
    verdict = ask(binary, "check", model, "--target", f"cpu@{truth['cpu']['version']}")["verdict"]
    grade = "exact" if (verdict == "pass") == (error is None) else "wrong"
    yield "(verdict)", "open" if verdict == "uncertain" else grade, f"said {verdict}; ONNX Runtime: {error or 'loads'}"


# Each mode's scorer, and the keys of the truth that it can use.
MODES = {
    "symbolic": (symbolic, ["tensors"]),
    "concrete": (concrete, ["tensors"]),
    "macs": (macs, ["macs", "published"]),
    "refused": (refused, ["refused"]),
    "cpu": (cpu, ["cpu"]),
}


def worst_grades(judgements):
    """Each subject's worst grade over all runs, with its detail."""
    grades = {}
    try:
        for subject, grade, detail in judgements:
            if subject not in grades or GRADES.index(grade) > GRADES.index(grades[subject][0]):
                grades[subject] = grade, detail
    except ToolError as error:
        grades["(model)"] = "failed", str(error)
    return grades


def report(models, results):
    """Returns the number of models that are exact throughout, and the number of faults."""
    total = Counter()
    exact_models = 0
    for model, grades in zip(models, results, strict=True):
        counts = Counter(grade for grade, _ in grades.values())
        total += counts
        if set(counts) <= {"exact"}:
            exact_models += 1
            continue
        subject, (grade, detail) = max(grades.items(), key=lambda item: GRADES.index(item[1][0]))
        print(f"{model.stem}: {dict(counts)}\n    {grade} {subject}: {detail[:400]}")
    print(f"{exact_models}/{len(models)} models are exact; {total['wrong']} wrong, {total['failed']} failed")
    return exact_models, total["wrong"] + total["failed"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the onnxscope executable")
    parser.add_argument("mode", choices=MODES)
    parser.add_argument("folder", type=Path, help="models, each with its NAME.truth.json.gz")
    parser.add_argument("--misses", type=int, default=0, help="how many models may be less than exact")
    parser.add_argument("--wrong", type=int, default=0, help="how many answers may be wrong")
    options = parser.parse_args()

    scorer, keys = MODES[options.mode]
    truths = {model: load_truth(model) for model in sorted(options.folder.glob("*.onnx"))}
    models = [model for model, truth in truths.items() if any(truth.get(key) for key in keys)]
    if not models:
        parser.error(f"{options.folder} has no models for this mode")
    results = in_parallel(lambda model: worst_grades(scorer(options.binary, model, truths[model])), models)
    exact_models, faults = report(models, results)
    return int(faults > options.wrong or len(models) - exact_models > options.misses)


if __name__ == "__main__":
    sys.exit(main())
