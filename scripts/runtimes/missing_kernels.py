"""Prints the names of the models in a folder for which the installed ONNX Runtime has no CPU kernel."""

import sys
from pathlib import Path

import onnxruntime


def lacks_kernel(model: Path, options: onnxruntime.SessionOptions) -> bool:
    operator = model.stem.split("-")[0]
    try:
        onnxruntime.InferenceSession(str(model), options, ["CPUExecutionProvider"])
    except Exception as error:
        return f"find an implementation for {operator}(" in str(error) or f"find kernel for {operator}(" in str(error)
    return False


def main() -> None:
    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(4)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    for model in Path(sys.argv[1]).iterdir():
        if lacks_kernel(model, options):
            print(model.stem)


if __name__ == "__main__":
    main()
