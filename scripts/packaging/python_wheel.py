"""Makes the wheel: the Python package, with the executable as a script that pip puts on the PATH."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

TAGS = {
    "linux-x86_64": "manylinux_2_28_x86_64",
    "linux-aarch64": "manylinux_2_28_aarch64",
    "windows-x86_64": "win_amd64",
}
METADATA = """Metadata-Version: 2.1
Name: onnxscope
Version: {version}
Summary: Tells what an ONNX model will do before you run it: shapes, costs, and where each node runs
Requires-Python: >=3.9
Classifier: Typing :: Typed
Description-Content-Type: text/markdown

{description}"""
WHEEL = """Wheel-Version: 1.0
Generator: onnxscope
Root-Is-Purelib: false
Tag: py3-none-{tag}
"""


def make_wheel(checkout: Path, platform: str, version: str, executable: Path, licences: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        shutil.copytree(checkout / "apps/python/onnxscope", root / "onnxscope", ignore=lambda *_: ["__pycache__"])
        scripts = root / f"onnxscope-{version}.data" / "scripts"
        scripts.mkdir(parents=True)
        shutil.copy(executable, scripts)

        information = root / f"onnxscope-{version}.dist-info"
        shutil.copytree(licences, information / "licenses")
        description = (checkout / "docs/python.md").read_text()
        (information / "METADATA").write_text(METADATA.format(version=version, description=description))
        (information / "WHEEL").write_text(WHEEL.format(tag=TAGS[platform]))
        subprocess.check_call([sys.executable, "-m", "wheel", "pack", root, "--dest-dir", checkout / "build"])
