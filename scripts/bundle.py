"""Adds to an installed onnxscope the libraries and the Graphviz that it needs, with their licences."""

import argparse
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

GRAPHVIZ_PLUGINS = ["core", "dot_layout", "pango"]
# Two whose headers are compiled in, and the one that has the licence of libfreetype6.
ALWAYS_CREDITED = ["cli11", "nlohmann_json", "freetype"]
# Graphviz finds its fonts' settings at a path that is fixed when its environment is made.
DOT_LAUNCHER = """#!/bin/sh
here=$(dirname "$0")
FONTCONFIG_FILE=$here/fonts.conf GVBINDIR=$here/graphviz exec "$here/bin/dot" "$@"
"""
FONTS = """<fontconfig>
  <dir prefix="relative">fonts</dir>
  <dir>/usr/share/fonts</dir>
  <cachedir prefix="xdg">fontconfig</cachedir>
  <alias><family>Helvetica</family><prefer><family>DejaVu Sans</family></prefer></alias>
</fontconfig>
"""


class Bundle:
    def __init__(self, environment: Path, prefix: Path) -> None:
        self.environment = environment.resolve()
        self.prefix = prefix.resolve()
        self.folder = self.prefix / "lib" / "onnxscope"
        self.sources: set[Path] = set()

    def copy(self, source: Path, name: str) -> Path:
        target = self.folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)
        self.sources.add(source.resolve())
        return target

    def add_libraries_of(self, original: Path, copy: Path) -> None:
        listing = subprocess.check_output(["ldd", original], text=True)
        for name, found in re.findall(r"(\S+) => (/.*) \(0x", listing):
            if Path(found).resolve().is_relative_to(self.environment) and not (self.folder / name).exists():
                self.point_at_libraries(self.copy(Path(found), name))
        self.point_at_libraries(copy)

    def point_at_libraries(self, binary: Path) -> None:
        search_path = f"$ORIGIN/{os.path.relpath(self.folder, binary.parent)}"
        subprocess.check_call([self.environment / "bin" / "patchelf", "--set-rpath", search_path, binary])

    def add_graphviz(self) -> None:
        dot = (self.environment / "bin" / "dot").resolve()
        self.add_libraries_of(dot, self.copy(dot, "bin/dot"))
        for plugin in GRAPHVIZ_PLUGINS:
            library = min((self.environment / "lib" / "graphviz").glob(f"libgvplugin_{plugin}.so.*"))
            self.add_libraries_of(library, self.copy(library, f"graphviz/{library.name}"))
        self.copy(self.environment / "fonts" / "DejaVuSans.ttf", "fonts/DejaVuSans.ttf")
        (self.folder / "fonts.conf").write_text(FONTS)
        launcher = self.folder / "dot"
        launcher.write_text(DOT_LAUNCHER)
        launcher.chmod(0o755)
        subprocess.check_call([launcher, "-c"])

    def add_licences(self) -> None:
        licences = self.prefix / "share" / "doc" / "onnxscope" / "licences"
        licences.mkdir(parents=True)
        used = {source.relative_to(self.environment).as_posix() for source in self.sources}
        index = []
        for record in sorted((self.environment / "conda-meta").glob("*.json")):
            package = json.loads(record.read_text())
            if package["name"] not in ALWAYS_CREDITED and used.isdisjoint(package["files"]):
                continue
            index.append(f"{package['name']} {package['version']}: {package['license']}\n")
            for text in self.licence_texts(package["extracted_package_dir"], package["files"]):
                (licences / package["name"]).mkdir(exist_ok=True)
                shutil.copy(text, licences / package["name"])
        (licences / "INDEX").write_text(
            "These are the builds of conda-forge, which has their sources.\n\n" + "".join(index)
        )

    def licence_texts(self, extracted: str, files: list[str]) -> list[Path]:
        if not Path(extracted).is_dir():
            raise SystemExit(f"the licence in {extracted} is gone; delete .env/build, and run this again")
        installed = [self.environment / file for file in files if file.startswith("share/licenses/")]
        return [text for text in [*Path(extracted, "info", "licenses").rglob("*"), *installed] if text.is_file()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=Path)
    parser.add_argument("prefix", type=Path)
    options = parser.parse_args()
    bundle = Bundle(options.environment, options.prefix)
    for binary in (bundle.prefix / "bin" / "onnxscope", bundle.prefix / "lib" / "libonnxscope.so.0"):
        bundle.add_libraries_of(binary, binary)
    bundle.add_graphviz()
    bundle.add_licences()


if __name__ == "__main__":
    main()
