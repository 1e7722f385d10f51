"""Gathers the licences of the libraries in a package."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Package = dict[str, Any]

HEADER_LIBRARIES = ["cli11", "fmt", "nlohmann_json", "onnxruntime-cpp", "spdlog", "tomlplusplus", "unordered_dense"]
GCC_RUNTIME = ["libgcc", "libstdcxx"]
MINGW_RUNTIME = ["mingw-w64-ucrt-x86_64-crt-git", "mingw-w64-ucrt-x86_64-winpthreads-git"]


def packages_of(environment: Path) -> dict[str, Package]:
    records = [json.loads(record.read_text()) for record in sorted((environment / "conda-meta").glob("*.json"))]
    return {record["name"]: record for record in records}


def texts_of(package: Package) -> list[Path]:
    extracted = Path(package["extracted_package_dir"])
    if not extracted.is_dir():
        raise SystemExit(f"the licence in {extracted} is gone; delete .env, and run this again")
    texts = [*(extracted / "info" / "licenses").rglob("*"), *(extracted / "share" / "licenses").rglob("*")]
    return [text for text in texts if text.is_file()]


def add(folder: Path, name: str, description: str, texts: Iterable[Path]) -> None:
    if (folder / name).exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    for text in texts:
        (folder / name).mkdir(exist_ok=True)
        shutil.copy(text, folder / name)
    with (folder / "INDEX").open("a") as index:
        index.write(f"{name} {description}\n")


def add_package(folder: Path, package: Package) -> None:
    description = f"{package['version']}: {package['license']}; conda-forge has its sources"
    add(folder, package["name"], description, texts_of(package))


def add_linked_libraries(folder: Path, checkout: Path, platform: str) -> None:
    """Those that are compiled into the executable."""
    for source in sorted((checkout / "build/release/sources/licences").iterdir()):
        name, version = source.name.split()
        add(folder, name, f"{version}: compiled from its sources", source.iterdir())
    wanted = {"build": [*HEADER_LIBRARIES, *GCC_RUNTIME]}
    if platform.startswith("windows"):
        wanted[platform] = MINGW_RUNTIME
    for environment, names in wanted.items():
        packages = packages_of(checkout / ".env" / environment)
        for name in names:
            if not texts_of(packages[name]):
                raise SystemExit(f"the package {name} has no licence text")
            add_package(folder, packages[name])
