"""Makes the wheel from an installed release, and then adds to that release what its archive needs."""

import argparse
from pathlib import Path

import licences
from graphviz import GraphvizBundle
from python_wheel import TAGS, make_wheel

CHECKOUT = Path(__file__).resolve().parents[2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("platform", choices=TAGS)
    parser.add_argument("version")
    parser.add_argument("prefix", type=Path)
    options = parser.parse_args()

    licence_folder = options.prefix / "share/doc/onnxscope/licences"
    licences.add_linked_libraries(licence_folder, CHECKOUT, options.platform)
    (executable,) = (options.prefix / "bin").iterdir()
    make_wheel(CHECKOUT, options.platform, options.version, executable, licence_folder)

    if options.platform == "linux-x86_64":
        bundle = GraphvizBundle(CHECKOUT / ".env/build", options.prefix / "lib/onnxscope")
        bundle.add_files()
        bundle.add_licences(licence_folder)


if __name__ == "__main__":
    main()
