"""Copies Graphviz out of its environment, with the libraries that it needs, so that it runs in any folder."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import licences

GRAPHVIZ_PLUGINS = ["core", "dot_layout", "pango"]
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


class GraphvizBundle:
    def __init__(self, environment: Path, folder: Path) -> None:
        self.environment = environment.resolve()
        self.folder = folder.resolve()
        self.sources: set[Path] = set()

    def copy(self, source: Path, name: str) -> Path:
        target = self.folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        # conda has written the environment's path into some files. What replaces it must be as long.
        own_path = bytes(self.environment)
        target.write_bytes(source.read_bytes().replace(own_path, b"/absent".ljust(len(own_path), b"/")))
        shutil.copymode(source, target)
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

    def add_files(self) -> None:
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

    def add_licences(self, folder: Path) -> None:
        used = {source.relative_to(self.environment).as_posix() for source in self.sources}
        for name, package in licences.packages_of(self.environment).items():
            # The licence of libfreetype6 is in another package.
            if name == "freetype" or not used.isdisjoint(package["files"]):
                licences.add_package(folder, package)
